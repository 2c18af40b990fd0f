"""How probable it is that two offers are one product: a logistic model over a few signals.

`benchmarks/matching fit` writes the weights. No signal uses statistics of the index, so a pair's score
does not change as other offers arrive.
"""

import math
from functools import lru_cache
from pathlib import Path

import msgspec

from streams.match.codes import Likeness
from streams.match.pairs import Pair

Weights = dict[str, float]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS = msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Weights)


def score(pair: Pair, weights: Weights = WEIGHTS) -> float:
    return 1 / (1 + math.exp(-sum(weights[name] * value for name, value in signals(pair).items())))


def signals(pair: Pair) -> dict[str, float]:
    a, b = pair.a.name, pair.b.name
    only_a, only_b = pair.unshared_words
    shares = [1 - len(only) / (len(name.word_set) or 1) for name, only in ((a, only_a), (b, only_b))]
    numbers_apart = [any(word[0].isdigit() for word in only) for only in (only_a, only_b)]
    codes = pair.codes
    return {
        "bias": 1,
        "letters": letter_similarity(pair),
        "words_of_the_shorter": max(shares),
        "words_of_the_longer": min(shares),
        "shared_code": min(len(codes.shared), 8) / 8,
        "code_within_code": not codes.shared and codes.nearest is Likeness.PART,
        "other_suffix": codes.nearest is Likeness.OTHER_SUFFIX,
        "other_codes": codes.both_have_others and codes.nearest < Likeness.OTHER_SUFFIX,
        "shared_number": any(word[0].isdigit() and len(word) > 2 for word in pair.shared_words),
        "other_numbers": all(numbers_apart),
        "shared_measure": len(pair.unshared_measures[0]) < len(a.measures),
        "other_measure": bool(pair.differing_units),
        "one_is_a_pack": (a.pieces or 1) != (b.pieces or 1),
        "shared_colour": not a.colours.isdisjoint(b.colours),
        "same_brand": pair.same_brand,
    }


def letter_similarity(pair: Pair) -> float:
    """The cosine of the two names' sets of three letters."""
    a, b = _trigrams(pair.a.name.letters), _trigrams(pair.b.name.letters)
    return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else 0


@lru_cache(maxsize=2_000)
def _trigrams(letters: str) -> frozenset[str]:
    return frozenset(letters[start : start + 3] for start in range(len(letters) - 2))
