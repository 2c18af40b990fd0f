"""Reads what a product's name says: its words, amounts, codes, colour, size and condition."""

import re
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from propcache.api import cached_property

from streams.match import vocabulary
from streams.match.codes import Code, read_codes, with_colours
from streams.records import Condition
from streams.values.measures import measures, number_term, plain
from streams.values.units import PIECES
from streams.values.words import spell_out, stem

_APOSTROPHE = re.compile("(?<=[a-z])(?:['’`]| ?\u0301)(?=[a-z])")
_NON_ASCII_LETTER = re.compile(r"[^\W\x00-\x7f]")
_PLUS = re.compile(r"\+(?<=[a-z\d]\+)(?![a-z\d])")
_PACK_WORD = re.compile(rf"\b({'|'.join(vocabulary.PACK_WORDS)})[ -]?pack(?:ung)?\b")
_LEADING_COUNT = re.compile(r"\A\W*(\d{1,3}) ?[x×] (?=[a-z])")
_APERTURE = re.compile(r"f(?<!\wf)[/ ]?(\d\.\d(?:-\d\.\d)?|(?<=/)\d(?:-\d\.\d)?)(?!\d)")
_MULTIPACK = re.compile(r"er\b|pack|set")
_NEXT_PART = re.compile(" [-|] ")
_TIMES = re.compile("[x×*]")
_GAP = ";"
"""Stands where an amount was, so that the words around it are no neighbours."""
_TOKEN = re.compile(rf"[^\W\d_]+|\d+(?:[.,]\d+)*|{_GAP}")
_DECIMAL = re.compile(r"\d+[.,]\d\d?")
_DOUBLE_LETTER = re.compile(r"([a-z])(?=\1)")
_SAME_SOUND = str.maketrans("cy", "ki")
_UNSAID = vocabulary.FILLERS | vocabulary.SIZE_LABELS | {_GAP}


class Name:
    """Advertising is left out. What the index does not need is worked out on first use."""

    def __init__(self, written: str) -> None:
        text, self.condition = _without_condition(_spelled(written))
        self._whole = text = _in_one_spelling(text)
        self._amounts = [
            each for each in measures(text) if each.unit or _TIMES.search(text, each.start, each.end)
        ]
        for measure in reversed(self._amounts):
            text = f"{text[: measure.start]}{_GAP}{text[measure.end :]}"
        self._text = text
        self._tokens = _TOKEN.findall(text)
        self.written = [token for token in self._tokens if token not in _UNSAID]
        """Its words and plain numbers with their endings."""
        self.words = tuple(map(_word, self.written))
        """Stems and plain numbers in their order. A colour has its English name."""
        self.word_set = frozenset(self.words)
        self.letters = "".join(self.written)
        """All words in a row."""
        self.measures = tuple(each for each in self._amounts if each.unit != PIECES)
        self._counts = [each for each in self._amounts if each.unit == PIECES]
        # "Case for iPad - BX332" has a subject, a purpose, and then its own code.
        self._subject, *rest = vocabulary.FITS.split(text, maxsplit=1)
        self._purpose, *end = _NEXT_PART.split("".join(rest), maxsplit=1)
        self.codes = read_codes(f" {_GAP} ".join((self._subject, *end)))

    @cached_property
    def subject(self) -> frozenset[str]:
        """The words before those that say what it is for."""
        return words_of(self._subject)

    @cached_property
    def purpose(self) -> frozenset[str]:
        return words_of(self._purpose)

    @cached_property
    def purpose_codes(self) -> tuple[Code, ...]:
        return read_codes(self._purpose)

    @cached_property
    def coloured_codes(self) -> tuple[Code, ...]:
        return tuple(with_colours(code, self.colours) for code in self.codes) if self.colours else self.codes

    @cached_property
    def amount_digits(self) -> list[str]:
        """Equal for equal amounts in any metric unit, and with the unit left out."""
        amounts = {amount for measure in self.measures for amount in measure.amounts}
        return sorted(f"{amount:f}".replace(".", "").strip("0") for amount in amounts)

    @cached_property
    def contents(self) -> set[str]:
        """Its weights and volumes."""
        return {each.term for each in self.measures if each.unit in {"g", "ml"}}

    @cached_property
    def packs(self) -> int:
        """How many it holds of what is also sold singly, as "6x0,5l" and "2er Pack" say."""
        worded = (each for each in self._counts if _MULTIPACK.search(self._whole, each.start, each.end))
        return max([1, *(each.packs for each in self._amounts), *(int(each.amounts[0]) for each in worded)])

    @cached_property
    def pieces(self) -> int | None:
        """How many in all, if it says: 1,440 for "120 Stück, 12er Pack", but 6 for "6er Pack, 6x0,5l"."""
        totals = {int(each.amounts[0]) * each.packs for each in self._counts if each.packs > 1}
        counts = {int(each.amounts[0]) for each in self._counts} - {1, self.packs}
        if totals or counts:
            return max(totals) if totals else max(counts) * self.packs
        return self.packs if self._counts or self.packs > 1 else None

    @cached_property
    def colours(self) -> frozenset[str]:
        return frozenset(colour for token in self.written for colour in _colours(token))

    @cached_property
    def flavours(self) -> frozenset[str]:
        return frozenset(flavour for token in self.written for flavour in _flavours(token))

    @cached_property
    def sizes(self) -> frozenset[str]:
        labelled = (size for label, size in pairwise(self._tokens) if label in vocabulary.SIZE_LABELS)
        sizes = {_word(size) for size in labelled if size[0].isdigit() or size in vocabulary.SIZES}
        return vocabulary.SIZES.intersection(re.split("[ ,()]", self._text)) | sizes

    @cached_property
    def numbered(self) -> dict[str, str]:
        """Each whole number under the word before it, as in "iPhone 15" and "S24"."""
        return {
            _word(word): number
            for word, number in pairwise(self._tokens)
            if number.isdigit() and word.isalpha() and word not in vocabulary.FILLERS and word not in "xw"
        }

    @cached_property
    def editions(self) -> frozenset[tuple[str, str]]:
        """Words such as "pro", each after the word that it follows."""
        if vocabulary.EDITIONS.isdisjoint(self._tokens):
            return frozenset()
        tokens = _TOKEN.findall(vocabulary.NO_EDITION.sub(_GAP, self._text))
        return frozenset((_word(a), _word(b)) for a, b in pairwise(tokens) if b in vocabulary.EDITIONS)

    @cached_property
    def accessory_words(self) -> frozenset[str]:
        itself = vocabulary.COMES_WITH.split(self._subject, maxsplit=1)[0]
        return words_of(" ".join(vocabulary.ACCESSORY.findall(itself)))

    @cached_property
    def is_case(self) -> bool:
        """Whether it is a case of drinks, even if it does not say of how many."""
        return not vocabulary.CASES.isdisjoint(self.written) and any("ml" in each for each in self.contents)

    @cached_property
    def is_bundle(self) -> bool:
        return bool(vocabulary.BUNDLE.search(self._whole))

    @cached_property
    def trigrams(self) -> frozenset[str]:
        return trigrams("".join(self.words))


read_name = lru_cache(maxsize=10_000)(Name)
_flavours = lru_cache(maxsize=50_000)(vocabulary.FLAVOURS.findall)


def tokens_of(written: str) -> list[str]:
    """Its words and numbers in lower case, with ae for ä, and without words such as "and"."""
    return [token for token in _TOKEN.findall(_spelled(written)) if token not in _UNSAID]


def words_of(written: str) -> frozenset[str]:
    """Spelled as in `Name.words`."""
    return frozenset(map(_word, tokens_of(written)))


@lru_cache(maxsize=20_000)
def trigrams(letters: str) -> frozenset[str]:
    return frozenset([letters[start : start + 3] for start in range(len(letters) - 2)] or [letters])


def _spelled(written: str) -> str:
    text = _APOSTROPHE.sub("", plain(written))
    return text if text.isascii() else _NON_ASCII_LETTER.sub(lambda letter: spell_out(letter[0]), text)


def _without_condition(text: str) -> tuple[str, Condition | None]:
    text, refurbished = vocabulary.REFURBISHED.subn("", text)
    text, used = vocabulary.USED.subn("", text)
    return text, Condition.REFURBISHED if refurbished else Condition.USED if used else None


def _in_one_spelling(text: str) -> str:
    """Drops advertising, and rewrites "S24+", "f/2.8", "Doppelpack" and "2x Seife" for `measures` to read."""
    text = vocabulary.ADVERTISING.sub("", _PLUS.sub(" plus", text))
    text = _APERTURE.sub(r"\1 blende", text)
    if "pack" in text:
        text = _PACK_WORD.sub(lambda found: f"{vocabulary.PACK_WORDS[found[1]]}er pack", text)
    text = vocabulary.CASE_OF.sub(lambda found: f" {found[1] or found[2]}er pack ", text)
    text = vocabulary.COUNTED.sub(r"\1 st \2", text)
    return " ".join(_LEADING_COUNT.sub(r"\1er pack ", text).split())


@lru_cache(maxsize=50_000)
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
    return _DOUBLE_LETTER.sub("", stem(token.replace("ph", "f").replace("gh", "g").translate(_SAME_SOUND)))


@lru_cache(maxsize=50_000)
def _colours(token: str) -> tuple[str, ...]:
    found = vocabulary.COLOUR.fullmatch(token)
    if not found:
        return ()
    shade = (found[1],) if found[1] in {"hell", "dunkel"} else ()
    return vocabulary.COLOURS[found[2]], *shade
