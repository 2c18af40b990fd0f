"""The terms under which the index holds an offer for matching.

Two offers can be a sure match only if they share a key. Words serve to find likely matches. A change to
what these functions return needs a new `INDEX_FORMAT`.
"""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from streams.match.codes import LONG_CODE, is_model, without_suffix
from streams.match.features import Features, record_features
from streams.records import Record

MAX_HOLDERS = 500
MAX_HOLDERS_OF_A_SHORT_CODE = 20

# Endings, and the letters that two spellings of a word most often differ in.
_UNSTABLE_LETTERS = str.maketrans("cy", "ki", "ehnrs")


class IndexTerms(NamedTuple):
    terms: list[str]
    keys: list[str]


def index_terms(record: Record) -> IndexTerms:
    features = record_features(record)
    own = sorted(keys(features))
    terms = [*map(reference_key, references(record)), *own, *word_terms(features)]
    if not has_one_gtin(record):
        terms += map(open_key, own)
    return IndexTerms(terms, own)


def has_one_gtin(record: Record) -> bool:
    """Whether it has a GTIN and no variants. Two such offers match by that GTIN or not at all."""
    return bool(record.product and record.product.gtin and not record.product.variants)


def open_key(key: str) -> str:
    """Held, beside the key itself, by the offers that are not tied to one GTIN."""
    return f"o{key}"


def is_identifier(key: str) -> bool:
    """Whether it is a GTIN or a reference."""
    return key.startswith(("g:", "r:"))


def references(record: Record) -> tuple[str, ...]:
    """What the operator's word on an offer is kept under. The id outlasts the URL."""
    return tuple(filter(None, (record.url, record.offer_id)))


def reference_key(reference: str) -> str:
    return f"r:{reference}"


def keys(features: Features) -> set[str]:
    found = {f"g:{gtin}" for gtin in features.gtins}
    codes = [
        spelling
        for code in features.name.codes
        for spelling in code.spellings
        if spelling.endswith(code.core) or not is_model(code.core)
    ]
    for code in map(without_suffix, filter(is_model, (*codes, features.part_number))):
        found |= _code_keys(code, features)
    if features.brand:
        found |= {f"p:{features.brand}:{code}" for code in (features.part_number, features.sku) if code}
    if words := features.name.word_set:
        # One shop puts the brand into the name, and another only into the markup.
        found |= {_name_key(features, some) for some in {words, _with_brand(features)}}
    return found


def max_holders(key: str) -> int:
    """A key that more offers have is a placeholder or a common word, and identifies nothing."""
    return MAX_HOLDERS_OF_A_SHORT_CODE if key.startswith("s:") else MAX_HOLDERS


def word_terms(features: Features) -> set[str]:
    name = features.name
    words = {word for word in name.word_set | features.brand_words if len(word) > 1}
    return words | {code.core for code in name.codes} | {measure.term for measure in name.measures}


def _code_keys(code: str, features: Features) -> set[str]:
    """Many makers use a short code, so it also comes with the brand, or the name's first word for one."""
    if len(code) >= LONG_CODE:
        return {f"m:{code}"}
    brands = features.brand_words or features.name.words[:1]
    return {f"s:{code}", *(f"m:{code}:{brand}" for brand in brands)}


def _with_brand(features: Features) -> frozenset[str]:
    name = features.name
    return name.word_set if features.brand in name.letters else name.word_set | features.brand_words


def _name_key(features: Features, words: Iterable[str]) -> str:
    """Equal for names with the same letters and amounts, however the letters are divided into words."""
    letters = "".join(sorted("".join(words).translate(_UNSTABLE_LETTERS)))
    return f"n:{zlib.crc32(f'{letters}{features.name.amount_digits}'.encode()):x}"
