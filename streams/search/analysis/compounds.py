"""Finds the parts of German compounds, with the word list in `lexicon.txt`.

The last part, the head, says what a thing is: a Laufschuh is a Schuh. The other parts, the modifiers, only
describe it: a Schuhcreme is not a Schuh. So heads and modifiers are indexed in different fields.
"""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from streams.values.wordlists import REMEMBERED_WORDS
from streams.values.words import stem, stem_set, without_umlauts, word_set, words

SHORT_HEAD_LENGTHS = (3, 4)

_LINKING_LETTERS = ("s", "n", "en", "e", "es", "er")
_ENDINGS = (*_LINKING_LETTERS, "ern", "em")
_VOWEL = re.compile("[aeiouy]")
_ONSET = re.compile(
    "(?:sch[lmnrw]?|s[pt]r?|pf[lr]?|[bfgkpc][lr]|[dt]r|[cpstw]h|kn|qu|zw|s[klmnw]|[^aeiou])?[aeiouy]"
)
_ONE_SOUND = word_set("ch ck sc ph ei ie au eu ae oe ue ee aa oo")
# These end many words that are no compounds, such as optisch and Monitoring. They need a listed modifier.
_AMBIGUOUS_HEADS = stem_set(
    "angel arm ball ei eis gel hut lack ohr rad reis ring rolle rose set ski sport tisch ton watte"
)


class Parts(NamedTuple):
    """Stems. Those of "Kinderfahrrad" are the heads fahrrad and rad, and modifiers such as kind and fahr."""

    heads: tuple[str, ...]
    modifiers: tuple[str, ...]


@cache
def _listed() -> frozenset[str]:
    lines = Path(__file__).with_name("lexicon.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(words(" ".join(line for line in lines if not line.startswith("#"))))


@cache
def _modifiers() -> dict[str, str]:
    """Each word as it is written before another one (Schule, Schul-, Liebes-), and the word itself."""
    listed = sorted(_listed())
    shortened = {word[:-1]: word for word in listed if word.endswith("e") and len(word) > 4}
    linked = {word + link: word for word in listed for link in _LINKING_LETTERS if len(word) > 2}
    return linked | shortened | {word: word for word in listed}


@cache
def _inflected() -> frozenset[str]:
    return frozenset(word + ending for word in _listed() for ending in ("", *_ENDINGS))


@lru_cache(maxsize=REMEMBERED_WORDS)
def is_listed(word: str) -> bool:
    """Whether this is a word of the list, with or without an ending and the umlaut of a plural."""
    return word in _inflected() or without_umlauts(word) in _inflected()


def _is_modifier(word: str) -> bool:
    return word in _modifiers() or (len(word) > 4 and is_listed(word))


def _could_be_words(front: str, back: str) -> bool:
    return bool(_VOWEL.search(front) and _ONSET.match(back)) and front[-1] + back[0] not in _ONE_SOUND


@lru_cache(maxsize=50_000)
def _modifier_split_points(front: str) -> tuple[int, ...] | None:
    """The split points of a modifier that consists of listed words only, or else None."""
    if _is_modifier(front):
        return ()
    for cut in range(3, len(front) - 2):
        if front[cut:] in _modifiers() and (before := _modifier_split_points(front[:cut])) is not None:
            return (*before, cut)
    return None


@lru_cache(maxsize=REMEMBERED_WORDS)
def split_points(word: str) -> tuple[int, ...]:
    """Where a spelled-out word splits into parts. Without a listed head, the positions are guesses."""
    if len(word) < 5 or not word.isascii() or not word.isalpha() or is_listed(word):
        return ()
    before_heads = [cut for cut in range(2, len(word) - 1) if is_listed(word[cut:])]
    for cut in before_heads:
        if (before := _modifier_split_points(word[:cut])) is not None:
            return (*before, cut)
    for cut in before_heads:
        front, head = word[:cut], word[cut:]
        if cut < 3 or stem(head) in _AMBIGUOUS_HEADS:
            return ()
        if _could_be_words(front, head) or head.startswith("oel"):
            return (*split_points(front), cut)
    return _guess_split_points(word)


def _guess_split_points(word: str) -> tuple[int, ...]:
    possible = [cut for cut in range(4, len(word) - 3) if _could_be_words(word[:cut], word[cut:])]
    after_listed = [cut for cut in possible if _modifier_split_points(word[:cut]) is not None]
    return tuple(after_listed or (cut for cut in possible if len(word) - cut >= 5))


@lru_cache(maxsize=REMEMBERED_WORDS)
def short_endings(word: str) -> tuple[str, ...]:
    """The ends of a word that may be a head, but are neither listed nor long enough to be guessed."""
    if not word.isalpha() or is_listed(word):
        return ()
    points = (len(word) - length for length in SHORT_HEAD_LENGTHS)
    return tuple(word[point:] for point in points if point >= 4 and point not in split_points(word))


def modifier_stem(front: str) -> str:
    return stem(_modifiers().get(front, front))


@lru_cache(maxsize=REMEMBERED_WORDS)
def parts(word: str) -> Parts:
    ends = split_points(word)
    between = [
        word[start:end] for start in ends for end in ends if start < end and word[start:end] in _modifiers()
    ]
    return Parts(
        heads=tuple(stem(word[cut:]) for cut in ends),
        modifiers=tuple(map(modifier_stem, [*(word[:cut] for cut in ends), *between])),
    )
