"""Turns the words of a query into a clause. This file holds the ranking."""

from collections.abc import Sequence
from itertools import pairwise

from streams.records import Kind
from streams.search.clauses import AnyTerm, Best, Clause, Every, Field, Prefix
from streams.search.compounds import is_listed, modifier_stem, split_points
from streams.search.document import code_key
from streams.search.words import STOP_WORDS, spell_out, stem, typed_words, without_umlauts

MAX_QUERY_LENGTH = 1000
MAX_WORDS = 20

# What a word is worth, by where it stands. The gap between a subject and the rest of a name is wide enough
# for a product that is sold out to stay above its accessories.
SCORES = {
    Field.SUBJECT: 11.0,
    Field.SUBJECT_HEAD: 10.0,
    Field.BRAND_WORD: 9.0,
    Field.OWN_CATEGORY: 7.0,
    Field.NAME: 5.0,
    Field.MODIFIER: 4.0,
    Field.PATH: 3.0,
    Field.TEXT: 2.0,
}
_SAME_SPELLING = 0.5
_ALSO_IN_CATEGORY = 1.5
_CODE = 1000.0
_MAX_CUTS = 3

EVERYTHING = Best(tuple(AnyTerm(Field.KIND, (kind,), 10 if kind is Kind.PRODUCT else 1) for kind in Kind))


def query_words(text: str) -> list[str]:
    """As typed, but in lower case and without the little words, unless there are no others."""
    typed = typed_words(text[:MAX_QUERY_LENGTH])
    return ([word for word in typed if spell_out(word) not in STOP_WORDS] or typed)[:MAX_WORDS]


def match_text(text: str) -> Clause:
    if not text.strip():
        return EVERYTHING
    code = AnyTerm(Field.CODE, (code_key(text[:MAX_QUERY_LENGTH]),), _CODE)
    found = query_words(text)
    return Best((code, match_words(found))) if found else code


def match_words(typed: Sequence[str]) -> Every:
    """Every word must be found, alone or joined to its neighbour: "Hand Schuhe" finds "Handschuhe"."""
    spelled = [spell_out(word) for word in typed]
    options = [_ways_to_match(word) for word in spelled]
    for place, pair in enumerate(pairwise(spelled)):
        if (joined := "".join(pair)).isalpha():
            for neighbour in options[place : place + 2]:
                neighbour += _in_fields(
                    stem(joined), Field.SUBJECT, Field.BRAND_WORD, Field.OWN_CATEGORY, Field.NAME
                )
    extras = [AnyTerm(Field.SPELLING, (word,), _SAME_SPELLING) for word in spelled]
    extras += [AnyTerm(Field.OWN_CATEGORY, (stem(word),), _ALSO_IN_CATEGORY) for word in spelled]
    return Every(tuple(Best(tuple(ways)) for ways in options), tuple(extras))


def match_beginning(start: str) -> Clause:
    """Names and brands with a word that begins so. Only a whole word has an ending to lose."""
    plain = without_umlauts(start)
    ways = (
        Prefix(Field.SUBJECT, plain, 2),
        Prefix(Field.SPELLING, start, 1.8),
        Prefix(Field.NAME, plain, 0.5),
    )
    return Best((*ways, AnyTerm(Field.NAME, (stem(start),), 0.5)) if is_listed(start) else ways)


def _ways_to_match(word: str) -> list[Clause]:
    """Whole, or as two words: "Kinderfahrrad" finds "Fahrrad für Kinder".

    Both parts must be there, and not merely in the description, or "Kaffeemaschine" would find a washing
    machine that removes coffee stains.
    """
    ways = _in_fields(stem(word), *SCORES)
    for cut in split_points(word)[:_MAX_CUTS]:
        about = _in_fields(modifier_stem(word[:cut]), Field.NAME, Field.MODIFIER, Field.PATH, share=0.2)
        head = _in_fields(
            stem(word[cut:]), Field.SUBJECT, Field.SUBJECT_HEAD, Field.OWN_CATEGORY, Field.NAME, share=0.7
        )
        ways.append(Every((Best(tuple(about)), Best(tuple(head)))))
    return ways


def _in_fields(term: str, *fields: Field, share: float = 1) -> list[Clause]:
    return [AnyTerm(field, (term,), SCORES[field] * share) for field in fields]
