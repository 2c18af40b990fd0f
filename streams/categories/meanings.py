"""What a word can stand for: itself, its synonyms, broader kinds of goods, and the parts of a compound."""

import re
from collections.abc import Container, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from streams.values.wordlists import REMEMBERED_WORDS
from streams.values.words import STOP_WORDS, stem, stem_set, without_umlauts, word_set, words

Meanings = dict[str, float]
"""Base forms, each with how surely the word stands for it, up to 1."""

_ENDINGS = ("", "e", "n", "en", "s", "es", "er", "ern")
_EMPTY = stem_set("""
    alle alles andere artikel bedarf co diverse mehr mittel produkt sonstige sortiment ware weitere welt
    all item more other product supplies
""")
"""They add nothing to a name, or to a compound that ends in them."""

_DEPARTMENTS = word_set(
    "aquaristik auto baby buch fahrrad haustier hund katze kleintier motorrad pferd spielzeug vogel"
)
"""Shops divide these by what a thing is made of, shows or is about."""

_SHORTEST_FRONT, _SHORTEST_HEAD = 4, 4
"""For a split with one unknown part: "Beispiele" are no games."""
_CHANCE_ENDS = word_set("beer eier reis")
"""As in Himbeer, alkoholfreier and Sonderpreis."""

_FLAVOURS = word_set("obst gemuese nuss")


class Weights(NamedTuple):
    broader: float
    head: float
    modifier: float
    listed: float
    """What the parts of a listed word count, since it need not be what they say."""


class _Kinds(NamedTuple):
    main_word: dict[str, str]
    """For each listed word, the first of its synonyms."""
    broader: dict[str, list[str]]


@cache
def _kinds() -> _Kinds:
    text = re.sub(r"#.*|\n(?= )", "", Path(__file__).with_name("kinds.txt").read_text("utf-8"))
    entries = [list(map(words, line.split(":"))) for line in text.splitlines() if line]
    kinds = _Kinds({word: same[0] for same, _ in entries for word in same}, {})
    for same, narrower in entries:
        for word in narrower:
            kinds.broader.setdefault(kinds.main_word.setdefault(word, word), []).append(same[0])
    return kinds


def telling_words(text: str) -> list[str]:
    found = words(re.sub(r"(?i)\b(make|t|blu)[- ](?=up|shirt|ray)", r"\1", text))
    return [
        word
        for word in dict.fromkeys(found)
        if len(word) > 1 and word.isalpha() and word not in STOP_WORDS and stem(word) not in _EMPTY
    ]


@lru_cache(maxsize=REMEMBERED_WORDS)
def base_form(word: str) -> str:
    """Umlauts go last, so that "Küchen" is not "Kuchen"."""
    listed, word = _kinds().main_word, re.sub("(?<=l)ien$", "", word)
    forms = (each.removesuffix(ending) for each in (word, without_umlauts(word)) for ending in _ENDINGS)
    return next((listed[form] for form in forms if form in listed), None) or stem(word)


def is_listed(word: str) -> bool:
    return base_form(word) in _kinds().main_word


def is_department(label: str) -> bool:
    plain = (meanings(word, (), Weights(0, 0, 0, 0)).keys() for word in telling_words(label))
    return all(found & _DEPARTMENTS for found in plain)


def is_flavour(word: str) -> bool:
    """In a product's name, a fruit or a vegetable is more often that than the thing itself."""
    return not _FLAVOURS.isdisjoint(meanings(word, (), Weights(broader=1, head=1, modifier=0, listed=0)))


def meanings(word: str, known: Container[str], weights: Weights) -> Meanings:
    """A compound is split where a part is listed, or is one of the `known` base forms."""
    found: Meanings = {}
    share = weights.listed if is_listed(word) else 1
    waiting = [(base_form(word), 1.0), *((part, share * each) for part, each in _parts(word, known, weights))]
    while waiting:
        form, weight = waiting.pop()
        if weight > found.get(form, 0):
            found[form] = weight
            waiting += ((kind, weight * weights.broader) for kind in _kinds().broader.get(form, ()))
    return found


def _parts(word: str, known: Container[str], weights: Weights) -> Iterator[tuple[str, float]]:
    def first_known(*spellings: str) -> str | None:
        forms = map(base_form, spellings)
        return next((form for form in forms if form in known or form in _kinds().main_word), None)

    heads = {cut: first_known(word[cut:]) for cut in range(3, len(word) - 2)}
    # A modifier may have lost its ending, as in Schulheft and Waschmittel.
    modifiers = {cut: first_known(word[:cut], f"{word[:cut]}e", f"{word[:cut]}en") for cut in heads}
    for cut, modifier in modifiers.items():
        if modifier and stem(word[cut:]) in _EMPTY:
            yield modifier, 1.0
            return
    # A short part is often there by chance, unless the other one is a word too.
    cuts = range(_SHORTEST_FRONT, len(word) - _SHORTEST_HEAD + 1)
    long_enough = [cut for cut in cuts if word[cut:] not in _CHANCE_ENDS]
    ends = (form for cut, form in heads.items() if form and (cut in long_enough or modifiers[cut]))
    if head := next(ends, None):
        yield head, weights.head
    fronts = (form for cut, form in reversed(modifiers.items()) if form and (cut > 3 or heads[cut]))
    if modifier := next(fronts, None):
        yield modifier, weights.modifier
