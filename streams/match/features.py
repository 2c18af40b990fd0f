"""Turns an offer, or an article of a catalogue, into what matching compares."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from streams.match import vocabulary
from streams.match.codes import Code, read_codes
from streams.match.measures import PIECES, Measure, measures, number_term, plain
from streams.records import Condition, Product, Record, Variant
from streams.search.words import fold, spell_out, stem

_LONGEST_NAME = 300
_LONGEST_BRAND = 60

_APOSTROPHE = re.compile("(?<=[a-z])(?:['’`]| ?\u0301)(?=[a-z])")
_NON_ASCII_LETTER = re.compile(r"[^\W\x00-\x7f]")
_PLUS = re.compile(r"(?<=[a-z\d])\+(?![a-z\d])")
_PACK_WORD = re.compile(rf"\b({'|'.join(vocabulary.PACK_WORDS)})[ -]?pack(?:ung)?\b")
_LEADING_COUNT = re.compile(r"^\W*(\d{1,3}) ?[x×] (?=[a-z])")
_APERTURE = re.compile(r"\bf[/ ]?(\d\.\d(?:-\d\.\d)?|(?<=/)\d(?:-\d\.\d)?)(?!\d)")
_MULTIPACK = re.compile(r"er\b|pack|set")
_TOKEN = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*|;")
_DECIMAL = re.compile(r"\d+[.,]\d\d?")
_DOUBLE_LETTER = re.compile(r"([a-z])\1+")
_SAME_SOUND = str.maketrans("cy", "ki")


class Name(NamedTuple):
    """What a product's name says, without advertising."""

    words: tuple[str, ...]
    """Stems and plain numbers in their order. A colour has its English name."""
    word_set: frozenset[str]
    compounds: dict[str, tuple[str, ...]]
    """What neighbouring words would be if they were written as one, and those words."""
    letters: str
    """All words in a row, as written."""
    measures: tuple[Measure, ...]
    pieces: int | None
    """How many pieces or packs."""
    is_multipack: bool
    """Whether the count is of packs that are also sold singly, as in "6x0,5l" or "2er Pack"."""
    codes: tuple[Code, ...]
    fits: tuple[Code, ...]
    """The codes of what the product is for."""
    subject: frozenset[str]
    """The words before those that say what it is for."""
    purpose: frozenset[str]
    colours: frozenset[str]
    sizes: frozenset[str]
    numbered: dict[str, str]
    """Each whole number under the word before it, as in "iphone 15"."""
    editions: frozenset[tuple[str, str]]
    """Words such as "pro", each after the word that it follows."""
    is_accessory: bool
    is_bundle: bool
    condition: Condition | None


class Features(NamedTuple):
    name: Name
    brand: str
    """Without case, spaces and punctuation; empty if unknown."""
    brand_words: frozenset[str]
    gtins: frozenset[str]
    """Without leading zeros."""
    part_number: str
    sku: str
    condition: Condition
    price: Decimal | None
    currency: str | None


def record_features(record: Record, variant: Variant | None = None) -> Features:
    """Those of one variant, or of the whole offer, which has the GTINs of all its variants."""
    product = record.product or Product()
    name = product.name or record.heading
    if variant and variant.name:
        name = variant.name if name.lower() in variant.name.lower() else f"{name} {variant.name}"
    return features(
        name,
        brand=product.brand,
        gtins=(variant.gtin,) if variant else (product.gtin, *(each.gtin for each in product.variants)),
        mpn=product.mpn,
        sku=(variant or product).sku,
        condition=product.condition,
        price=(variant and variant.price) or product.price,
        currency=product.currency,
    )


def features(
    name: str | None,
    *,
    brand: str | None = None,
    gtins: tuple[str | None, ...] = (),
    mpn: str | None = None,
    sku: str | None = None,
    condition: Condition | None = None,
    price: Decimal | None = None,
    currency: str | None = None,
) -> Features:
    read = read_name((name or "")[:_LONGEST_NAME])
    brand_key, brand_words = _read_brand((brand or "")[:_LONGEST_BRAND])
    known_gtins = frozenset(gtin.lstrip("0") for gtin in gtins if gtin)
    part_number = _identifier(mpn)
    return Features(
        read,
        brand_key,
        brand_words,
        known_gtins,
        "" if part_number in known_gtins else part_number,
        _identifier(sku),
        # Shop software marks everything as new unless it is told otherwise.
        read.condition or condition or Condition.NEW,
        price or None,
        currency,
    )


def amount_digits(name: Name) -> list[str]:
    """Equal for equal amounts in any unit of one scale, and with the unit left out."""
    amounts = {amount for measure in name.measures for amount in measure.amounts}
    return sorted(f"{amount:f}".replace(".", "").strip("0") for amount in amounts)


def _identifier(text: str | None) -> str:
    """Empty for placeholders such as "0", "n/a" and "does not apply"."""
    code = re.sub(r"[\W_]", "", (text or "")[:_LONGEST_BRAND].lower()).lstrip("0")
    return code if len(code) >= 3 and not code.isalpha() else ""


@lru_cache(maxsize=5_000)
def _read_brand(brand: str) -> tuple[str, frozenset[str]]:
    words = [word for word in _TOKEN.findall(_spelled(plain(brand))) if word not in vocabulary.FILLERS]
    key = fold("".join(words))
    return ("", frozenset()) if key in vocabulary.NO_BRANDS else (key, frozenset(map(_word, words)))


def _spelled(text: str) -> str:
    text = _APOSTROPHE.sub("", text)
    return text if text.isascii() else _NON_ASCII_LETTER.sub(lambda letter: spell_out(letter[0]), text)


@lru_cache(maxsize=20_000)
def read_name(written: str) -> Name:
    text = _spelled(plain(written))
    text, refurbished = vocabulary.REFURBISHED.subn("", text)
    text, used = vocabulary.USED.subn("", text)
    text = vocabulary.ADVERTISING.sub("", _PLUS.sub(" plus", text))
    text = _APERTURE.sub(r"\1 blende", text)
    text = _PACK_WORD.sub(lambda found: f"{vocabulary.PACK_WORDS[found[1]]}er pack", text)
    text = " ".join(_LEADING_COUNT.sub(r"\1er pack ", text).split())
    found = [each for each in measures(text) if each.unit or re.search("[x×*]", text[each.start : each.end])]
    count, is_multipack = _count(text, found)
    is_bundle = bool(vocabulary.BUNDLE.search(text))
    for measure in reversed(found):
        text = f"{text[: measure.start]};{text[measure.end :]}"
    own, subject, purpose = _split_purpose(text)
    tokens = _TOKEN.findall(text)
    kept = [token for token in tokens if token not in _UNSAID]
    words = tuple(map(_word, kept))
    return Name(
        words=words,
        word_set=frozenset(words),
        compounds=dict(_compounds(kept, words)),
        letters="".join(kept),
        measures=tuple(each for each in found if each.unit != PIECES),
        pieces=count,
        is_multipack=is_multipack,
        codes=read_codes(own),
        fits=read_codes(purpose) if purpose else (),
        subject=frozenset(map(_word, _TOKEN.findall(subject)) if purpose else words) - _UNSAID,
        purpose=frozenset(map(_word, _TOKEN.findall(purpose))) - _UNSAID,
        colours=frozenset(colour for token in kept for colour in _colours(token)),
        sizes=frozenset(_sizes(text, tokens)),
        numbered={_word(word): number for word, number in pairwise(tokens) if _is_numbered(word, number)},
        editions=frozenset(
            (_word(word), _word(edition))
            for word, edition in pairwise(_TOKEN.findall(vocabulary.NO_EDITION.sub(";", text)))
            if edition in vocabulary.EDITIONS
        ),
        is_accessory=bool(vocabulary.ACCESSORY.search(vocabulary.COMES_WITH.split(subject, maxsplit=1)[0])),
        is_bundle=is_bundle,
        condition=Condition.REFURBISHED if refurbished else Condition.USED if used else None,
    )


_UNSAID = vocabulary.FILLERS | vocabulary.SIZE_LABELS | {";"}


def _split_purpose(text: str) -> tuple[str, str, str]:
    """Of "case for ipad - bx332": all but the purpose, what stands before the purpose, and the purpose."""
    subject, *rest = vocabulary.FITS.split(text, maxsplit=1)
    purpose, *end = re.split(" [-|] ", "".join(rest), maxsplit=1)
    return " ; ".join((subject, *end)), subject, purpose


def _count(text: str, found: list[Measure]) -> tuple[int | None, bool]:
    pieces = [each for each in found if each.unit == PIECES]
    packs = max((each.packs for each in found), default=1)
    if not pieces and packs == 1:
        return None, False
    # "6er Pack, 6x0,5l" says the count twice, while "2x20 Stück" has forty pieces.
    count = max((int(each.amounts[0]) * each.packs for each in pieces), default=packs)
    if count != packs and all(each.packs == 1 for each in pieces):
        count *= packs
    is_worded = any(_MULTIPACK.search(text[each.start : each.end]) for each in pieces)
    return count, count > 1 and (packs > 1 or is_worded)


@lru_cache(maxsize=100_000)
def _word(token: str) -> str:
    """The same for "Joghurt" and "Jogurt", "Cola" and "Kola", "Bohne" and "Bohnen", "rot" and "red"."""
    if token[0].isdigit():
        is_decimal = _DECIMAL.fullmatch(token)
        return number_term(Decimal(token.replace(",", "."))) if is_decimal else re.sub("[.,]", "", token)
    colour = vocabulary.COLOUR.fullmatch(token)
    # Anthracite is grey, but a shop may sell both.
    if colour and not colour[1] and colour[2] in vocabulary.PLAIN_COLOURS:
        return vocabulary.COLOURS[colour[2]]
    if len(token) <= 3 or token in vocabulary.SIZES:
        return token
    respelled = token.replace("ph", "f").replace("gh", "g").translate(_SAME_SOUND)
    return _DOUBLE_LETTER.sub(r"\1", stem(respelled))


def _compounds(tokens: list[str], words: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for length in (2, 3):
        for start in range(len(tokens) - length + 1):
            parts = tokens[start : start + length]
            # The E of "Vitamin E" would pass for an ending.
            if (joined := "".join(parts)).isalpha() and len(parts[-1]) > 2:
                yield _word.__wrapped__(joined), words[start : start + length]
            elif joined.isalpha():
                yield joined, words[start : start + length]


@lru_cache(maxsize=100_000)
def _colours(token: str) -> tuple[str, ...]:
    found = vocabulary.COLOUR.fullmatch(token)
    if not found:
        return ()
    shade = (found[1],) if found[1] in {"hell", "dunkel"} else ()
    return vocabulary.COLOURS[found[2]], *shade


def _sizes(text: str, tokens: list[str]) -> Iterator[str]:
    labelled = (size for label, size in pairwise(tokens) if label in vocabulary.SIZE_LABELS)
    yield from (_word(size) for size in labelled if size[0].isdigit() or size in vocabulary.SIZES)
    yield from vocabulary.SIZES.intersection(re.split(r"[ ,()]", text))


def _is_numbered(word: str, number: str) -> bool:
    return number.isdigit() and len(word) > 2 and word.isalpha() and word not in vocabulary.FILLERS
