"""Mends one typo in each word that finds nothing."""

from collections import Counter

from streams.records import Record
from streams.search.clauses import AnyTerm, Best, Clause, Every, Field
from streams.search.compounds import is_listed
from streams.search.document import document_of
from streams.search.index import SearchIndex
from streams.search.ranking import SCORES, match_words, query_words
from streams.search.words import spell_out, stem, typed_words

_LETTERS = "abcdefghijklmnopqrstuvwxyzäöüß"
_FIELDS = (Field.NAME, Field.BRAND_WORD, Field.PATH, Field.MODIFIER, Field.TEXT)
_MIN_WORD_LENGTH = 4
_MAX_TYPOS = 3
_WITNESSES = 10


def corrected(index: SearchIndex, text: str) -> str | None:
    """The query as it was probably meant, judged by the best pages that any correction finds."""
    typed = query_words(text)
    unknown = [
        word for word in typed if _may_be_mistyped(word) and not index.top(match_words([word]), 0).total
    ]
    if not 0 < len(unknown) <= _MAX_TYPOS:
        return None
    neighbours = {word: _one_edit_away(word) for word in unknown}
    required = tuple(
        _any_of(neighbours[word]) if word in neighbours else match_words([word]) for word in typed
    )
    witnesses = index.top(Every(required), _WITNESSES).records
    if not witnesses:
        return None
    return " ".join(_likeliest(neighbours[word], witnesses) if word in neighbours else word for word in typed)


def _may_be_mistyped(word: str) -> bool:
    """A proper word that no shop sells is no typo: "Rock" is not a slip for "Sock"."""
    return len(word) >= _MIN_WORD_LENGTH and word.isalpha() and not is_listed(spell_out(word))


def _one_edit_away(word: str) -> dict[str, str]:
    """Each such word, and its stem."""
    splits = [(word[:cut], word[cut:]) for cut in range(len(word) + 1)]
    edits = [front + back[1:] for front, back in splits]
    edits += [front + back[1] + back[0] + back[2:] for front, back in splits if len(back) > 1]
    edits += [
        front + letter + back[skip:] for front, back in splits for letter in _LETTERS for skip in (0, 1)
    ]
    # Uncached, or a few typos would push every real word out of the cache.
    return {edit: stem.__wrapped__(spell_out.__wrapped__(edit)) for edit in edits}


def _any_of(neighbours: dict[str, str]) -> Clause:
    stems = tuple(set(neighbours.values()))
    return Best(tuple(AnyTerm(field, stems, SCORES[field]) for field in _FIELDS))


def _likeliest(neighbours: dict[str, str], witnesses: list[Record]) -> str:
    evidence: Counter[str] = Counter()
    written: set[str] = set()
    for record in witnesses:
        terms = document_of(record).terms
        evidence.update(
            {term: int(SCORES[field]) for field in reversed(_FIELDS) for term in terms.get(field, ())}
        )
        written.update(typed_words(f"{record.heading} {record.product.brand if record.product else ''}"))
    return max(neighbours, key=lambda edit: (evidence[neighbours[edit]], edit in written, -len(edit)))
