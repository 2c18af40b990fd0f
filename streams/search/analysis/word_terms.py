"""Turns a record's name, brand, categories and description into the terms that queries are matched with."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise

from streams.records import Kind, Product, Record
from streams.search.analysis.compounds import is_listed, parts, short_endings, split_points
from streams.search.clauses import Field
from streams.values.measures import Measure, measures, model_codes, plain
from streams.values.units import PIECES
from streams.values.wordlists import REMEMBERED_WORDS
from streams.values.words import STOP_WORDS, stem, stem_set, words

_MAX_NAME_LENGTH = 500
_MAX_BRAND_LENGTH = 120
_MAX_TEXT_LENGTH = 3000
_MAX_WORDS_BETWEEN_SIZES = 3

_HYPHENATED = re.compile(r"\b\w++(?:[-‐‑]\w++)++")
_AFTER_SUBJECT = re.compile(
    r"(?<=\S)\W+(für|fuer|f\.|passend|kompatibel|for|fits|compatible|mit|inkl|inklusive|ohne|with|incl)(?!\w)",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
# Numbers that are near each other, and enough text after them to hold a unit.
_NUMBERS_IN_TEXT = re.compile(r"\d(?:\D{0,10}+\d)*+\D{0,15}")
_FEATURES = re.compile(r", |[|(+]")
_MIXED = re.compile(r"[&,/+]| und | and ")
_ACCESSORY_HEADS = stem_set("""
    abdeckung adapter aufsatz bezug dichtung displayschutz entkalker etui filter folie halter halterung huelle
    kabel ladegeraet netzteil panzerglas pflegeset reinigungstabletten schutzglas senkel staender tasche
    zubehoer
""")
# Whole words only: a suitcase is not a case.
_ACCESSORY_WORDS = stem_set("accessory cable case charger cover holder mount protector reiniger sleeve strap")
# A Deospray is a Deo, and Kaffeebohnen are Kaffee, while a Schuhcreme is no Schuh.
_SUBSTANCE_IN_A_FORM = re.compile(
    r"""(deo|deodorant|parf(?:u|ue)m|seife|shampoo|\w+mittel|\w+reiniger|entkalker|duenger|kleber|leim|lack
        |farbe|kaffee|espresso|tee|matcha|kakao|milch|salz|zucker|pfeffer|chili|zimt|protein|eiweiss|magnesium)[ns]?
    (?:spray|stick|stift|roller|roll|creme|gel|lotion|schaum|balsam|zerstaeuber|pulver|granulat|konzentrat
        |bohne|kapsel|pad|tab|tablette|beutel|stueck|wuerfel|koerner|flocke|mischung)(?:n|en|s)?""",
    re.VERBOSE,
)
_MADE_FOR = frozenset({"für", "fuer", "f.", "passend", "kompatibel", "for", "fits", "compatible"})


def word_terms(record: Record, categories: Sequence[str]) -> dict[Field, list[str]]:
    product = record.product or Product()
    titles = {title[:_MAX_NAME_LENGTH] for title in (record.heading, product.name, *record.keywords) if title}
    name = [word for title in titles for word in _words_and_joined(title)]
    brand = words((product.brand or "")[:_MAX_BRAND_LENGTH])
    subject, own_category = (
        _subject_and_category(titles, categories[-1] if categories else "") if record.product else (name, [])
    )
    codes = words(" ".join(filter(None, (product.sku, product.mpn, product.gtin)))[:_MAX_NAME_LENGTH])
    terms = {
        Field.SUBJECT: [stem(word) for word in subject],
        Field.SUBJECT_HEAD: [head for word in subject for head in _what_it_is(word)],
        Field.BRAND_WORD: [*map(stem, brand), stem("".join(brand))],
        Field.OWN_CATEGORY: _with_heads(own_category),
        Field.NAME: _with_heads(name),
        Field.MODIFIER: [modifier for word in name for modifier in parts(word).modifiers],
        Field.ENDING: [ending for word in name for ending in short_endings(word)],
        Field.PATH: [],
        Field.MIXED_CATEGORY: [],
        Field.TEXT: text_terms(_other_text(record, product)) + list(map(stem, codes)),
        Field.SPELLING: name + brand,
        Field.MODEL: [],
    }
    for category in categories:
        add_category(terms, category)
    for title in titles:
        if _DIGIT.search(title):
            terms[Field.NAME] += _number_terms(title)
            terms[Field.MODEL] += model_codes(plain(title))
        terms[Field.SPELLING] += word_pairs(words(title))
    return terms


def add_category(terms: dict[Field, list[str]], name: str) -> None:
    terms[Field.MIXED_CATEGORY if _MIXED.search(name) else Field.PATH] += _category_terms(name)


@lru_cache(maxsize=REMEMBERED_WORDS)
def _what_it_is(word: str) -> tuple[str, ...]:
    in_a_form = _SUBSTANCE_IN_A_FORM.fullmatch(word)
    return *parts(word).heads, *(_stem_and_heads(in_a_form[1]) if in_a_form else ())


def word_pairs(spelled: Sequence[str]) -> list[str]:
    """Each number and each very short word with its neighbours, such as "vitamin_a" and "fonix_15"."""
    return [
        f"{stem(first)}_{stem(second)}"
        for first, second in pairwise(spelled)
        if min(len(first), len(second)) <= 2 or not (first + second).isalpha()
    ]


def number_pairs(spelled: Sequence[str]) -> list[str]:
    """Keeps the order of sizes: "62/45/8" gives "62_45" and "45_8", and "B 140 x L 200" gives "140_200"."""
    places = [place for place, word in enumerate(spelled) if word[:1].isdigit()]
    return [
        f"{stem(spelled[first])}_{stem(spelled[second])}"
        for first, second in pairwise(places)
        if second - first <= _MAX_WORDS_BETWEEN_SIZES + 1
    ]


def measure_term(measure: Measure) -> str:
    """The same for every spelling of an amount: "6*500ml" for "6 x 0,5 l"."""
    return measure.term if measure.packs == 1 else f"{measure.packs}*{measure.term}"


def text_terms(text: str) -> list[str]:
    """Piece by piece, because descriptions repeat their words and amounts, and pieces can be cached."""
    numbers = map(_number_terms, _NUMBERS_IN_TEXT.findall(text))
    return [*chain.from_iterable(map(_chunk_terms, set(text.split()))), *chain.from_iterable(numbers)]


@lru_cache(maxsize=REMEMBERED_WORDS)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    return tuple(_with_heads(word for word in words(chunk) if word not in STOP_WORDS))


@lru_cache(maxsize=10_000)
def _number_terms(text: str) -> tuple[str, ...]:
    terms = number_pairs(words(text))
    for measure in measures(plain(text)):
        if measure.unit:
            terms.append(measure.term)
        if measure.packs > 1:
            terms += measure_term(measure), f"{measure.packs}{PIECES}"
    return tuple(terms)


@lru_cache(maxsize=20_000)
def _category_terms(category: str) -> tuple[str, ...]:
    spelled = _words_and_joined(category)
    return *_with_heads(spelled), *(modifier for word in spelled for modifier in parts(word).modifiers)


def _subject_and_category(titles: Iterable[str], category: str) -> tuple[list[str], list[str]]:
    """The words of a product's name, and of its category, that say what it is."""
    pieces = [_AFTER_SUBJECT.split(title) for title in titles]
    cores = [piece[0] for piece in pieces]
    made_for = {
        stem(word)
        for piece in pieces
        for link, rest in zip(piece[1::2], piece[2::2], strict=True)
        if link.lower() in _MADE_FOR
        for word in words(rest)
    }
    # A product in "Töpfe & Pfannen" may be either, and a "Kanne für Kaffeemaschinen" is not a machine.
    listed_in = () if _MIXED.search(category) else _words_and_joined(category)
    category_words = [word for word in listed_in if stem(word) not in made_for]
    named = [word for core in cores for word in _words_and_joined(_FEATURES.split(core)[0])]
    # An "iPhone 15 Hülle" is a Hülle, also where it is listed among the phones.
    accessories = list(filter(_is_accessory, named))
    if accessories or stem("zubehoer") in _with_heads(category_words):
        category_words = list(filter(_is_accessory, category_words))
    return accessories or [word for core in cores for word in _without_modifiers(core)], category_words


def _without_modifiers(text: str) -> list[str]:
    """Leaves out the "Kaffee" of "Kaffee-Maschine", which is a modifier as it is in "Kaffeemaschine"."""
    runs = map(words, _HYPHENATED.findall(text))
    modifiers = {word for run in runs if run and is_listed(run[-1]) for word in run[:-1]}
    return [word for word in _words_and_joined(text) if word not in modifiers]


@lru_cache(maxsize=1000)
def _words_and_joined(text: str) -> tuple[str, ...]:
    """The words, and hyphenated ones also joined: a "T-Shirt" is a "TShirt"."""
    pairs = (pair for joined in _HYPHENATED.findall(text) for pair in pairwise(words(joined)))
    return *words(text), *filter(str.isalpha, map("".join, pairs))


def _with_heads(some_words: Iterable[str]) -> list[str]:
    return list(chain.from_iterable(map(_stem_and_heads, some_words)))


@lru_cache(maxsize=REMEMBERED_WORDS)
def _stem_and_heads(word: str) -> tuple[str, ...]:
    return stem(word), *(stem(word[point:]) for point in split_points(word))


@lru_cache(maxsize=REMEMBERED_WORDS)
def _is_accessory(word: str) -> bool:
    return (
        word.startswith("ersatz")
        or stem(word) in _ACCESSORY_WORDS
        or not _ACCESSORY_HEADS.isdisjoint(_stem_and_heads(word))
    )


def _other_text(record: Record, product: Product) -> str:
    businesses = [business for business in (record.business, *record.stores) if business]
    pieces = [
        (product.description or "")[:_MAX_TEXT_LENGTH],
        *(variant.name for variant in product.variants),
        *(piece for business in businesses for piece in (business.name, business.postal_code, business.city)),
        record.shop if record.kind is Kind.SHOP else None,
    ]
    return " ".join(filter(None, pieces))[: 2 * _MAX_TEXT_LENGTH]
