"""Turns text into words and stems, for German and English at once.

A query does not say which language it is in, so one set of rules serves both. It runs here and not in the
back ends, so that all back ends find the same. A change to `words` or `stem` needs a new `INDEX_FORMAT`.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

from streams.values.wordlists import REMEMBERED_WORDS

MAX_WORD_LENGTH = 48

_INVISIBLE = re.compile("['’´`™®©\u00ad\u200b-\u200d]")
WORD = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_UMLAUTS = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "æ": "ae", "ø": "oe", "œ": "oe", ",": "."}
)
# Not the "ue" of "Sauer", "Feuer" or "Quelle". A pattern that starts with a letter is searched more quickly.
_SPELLED_UMLAUT = re.compile(r"e(?:(?<=[ao]e)|(?<=(?<![aeq])ue))")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = word_set("""
    am an auf aus bei das dem den der des die ein eine einem einen einer eines fuer fur im in mit oder und vom
    von zu zum zur a and for of or the to with
""")

# Words that only look inflected. Without this, "Leder" would find "LED" and "Reis" a "Reise".
_UNINFLECTED = word_set("""
    bluse bohrer buche buchse drucker eisen fernseher gelee halter kasse kleber kocher kohle kuchen laufer
    leinen leuchter lufter matte messer ordner plane platte poster pumps reise roller rolle sauger schale
    schaler schalter schlager schleifer schrauber stander stecker tablette toaster trager trainer turn wecker
    weste
""")
_IRREGULAR = {
    "alben": "album",
    "alter": "alt",
    "bader": "bad",
    "children": "child",
    "eier": "ei",
    "feet": "foot",
    "guter": "gut",
    "kakte": "kaktu",
    "kniv": "knif",
    "materiali": "material",
    "mice": "mou",
    "neuer": "neu",
    "ole": "ol",
    "pizz": "pizza",
    "rader": "rad",
    "rotem": "rot",
    "roter": "rot",
    "scarv": "scarf",
    "shelv": "shelf",
    "skier": "ski",
}


def lower_case(text: str) -> str:
    """In lower case, without apostrophes and invisible characters."""
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).lower()


def typed_words(text: str) -> list[str]:
    """The words in lower case. Digits are words of their own, so that "500g" is "500 g"."""
    found: list[str] = WORD.findall(lower_case(text))
    is_cut = max(map(len, found), default=0) > MAX_WORD_LENGTH
    return [word[:MAX_WORD_LENGTH] for word in found] if is_cut else found


@lru_cache(maxsize=REMEMBERED_WORDS)
def spell_out(word: str) -> str:
    """Writes umlauts with an e, and drops accents."""
    spelled = word.translate(_UMLAUTS)
    if spelled.isascii():
        return spelled
    return "".join(c for c in unicodedata.normalize("NFD", spelled) if not unicodedata.combining(c))


def words(text: str) -> list[str]:
    """The words in lower case and spelled out."""
    return list(chain.from_iterable(map(_words_of_chunk, text.split())))


@lru_cache(maxsize=50_000)
def _words_of_chunk(chunk: str) -> tuple[str, ...]:
    return tuple(map(spell_out, typed_words(chunk)))


def fold(text: str) -> str:
    """The same for every spelling of a name: "De'Longhi" and "DELONGHI", "Müller" and "Mueller"."""
    return "".join(words(text))


def without_umlauts(word: str) -> str:
    return _SPELLED_UMLAUT.sub("", word)


@lru_cache(maxsize=REMEMBERED_WORDS)
def stem(word: str) -> str:
    """Takes the endings of case and number, and the umlaut of a plural, off a spelled-out word.

    A number gets one spelling: "10.000" is 10000, and "0.50" is 0.5.
    """
    if "." in word:
        return word.replace(".", "") if _THOUSANDS.fullmatch(word) else word.rstrip("0").rstrip(".")
    rest = without_umlauts(word)
    while rest not in _UNINFLECTED:
        if rest in _IRREGULAR:
            return _IRREGULAR[rest]
        if len(rest) > 5 and rest.endswith(("er", "em")):
            rest = rest[:-2]
        elif len(rest) > 3 and rest.endswith(("e", "s", "en", "ln", "rn")):
            rest = rest[:-1]
        else:
            break
    return f"{rest[:-1]}i" if len(rest) > 3 and rest.endswith("y") else rest


def stem_set(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))
