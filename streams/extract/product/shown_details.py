"""Reads article numbers, the brand, pictures and descriptions from the visible page."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

from propcache.api import cached_property
from selectolax.lexbor import LexborNode

from streams.extract import wording
from streams.extract.page.layout import AMONG_OTHERS, ELSEWHERE, Layout
from streams.extract.page.parsed import address, ancestors, attribute
from streams.extract.page.text import MAX_DESCRIPTION, plain, text_of, tidy
from streams.extract.product.claims import meaningful
from streams.extract.product.pictures import shown_pictures
from streams.values.gtin import gtin_from

_MAX_CANDIDATES = 5
_LABELS = {
    "gtin": wording.GTIN_LABEL,
    "mpn": wording.MPN_LABEL,
    "sku": wording.SKU_LABEL,
    "code": wording.CODE_LABEL,
    "brand": wording.BRAND_LABEL,
}
_LABEL = "|".join(f"(?P<{field}>{label})" for field, label in _LABELS.items())
_LABELLED = re.compile(rf"(?<![^ (])(?:{_LABEL})(?![^\W\d])(?P<colon>[ .:#：]*+)", re.IGNORECASE)
_CODE = re.compile(r"(?=[\w./-]*\d)[^\W_][\w./-]{0,39}(?<![./-])")
_CODE_IN_WORDS = re.compile(r"[A-Z\d][A-Z\d./_-]*(?: [A-Z\d./_-]+){0,3}")
_WORD_AND_NUMBER = re.compile(r"[^\W\d]{1,15}(?: [^\W\d]{1,15})? [A-Z]*\d[A-Z\d./-]{0,15}(?: [A-Z\d-]{1,8})?")
_SKU_NAMES = re.compile(
    r"(?<![a-z])sku(?![a-z])|(?:product|article|artikel|item|order)[_-]*(?:number|nummer|nr|code|reference)|artnr"
)
_DESCRIPTIONS = ":is([class*=descr i], [id*=descr i], [class*=beschreib i], [id*=beschreib i])"


class ShownDetails:
    def __init__(self, layout: Layout, title: str) -> None:
        self._title = title
        self._layout = layout
        self._page = layout.page

    def has_number(self) -> bool:
        return not {"sku", "code", "gtin"}.isdisjoint(self._labelled)

    def after_label(self, field: str) -> str | None:
        return self._labelled.get(field)

    @cached_property
    def _labelled(self) -> dict[str, str]:
        """The first value after each kind of label, in the same run or the next."""
        values: dict[str, str] = {}
        runs, end = self._layout.runs, self._layout.recommendations_start
        for run in self._layout.own_runs(12, 400):
            if run <= end and len(runs[run]) <= 120 and _labels_in(runs[run]):
                for field, value in self._pairs_in(run):
                    if field not in values and (clean := _clean(field, value)) and self._layout.is_own(run):
                        values[field] = clean
        return values

    def _pairs_in(self, run: int) -> Iterator[tuple[str, str]]:
        text, *following = self._layout.runs[run : run + 3]
        for found in _labels_in(text):
            field = next(field for field in _LABELS if found[field])
            rest, lead = text[found.end() :], text[: found.start()].rstrip()
            has_colon = ":" in found["colon"]
            # In "Alte Artikelnummer:" the word before the label changes its meaning.
            starts_phrase = not lead or lead[-1] in "|(,;" or (has_colon and not lead[-1].isalpha())
            if starts_phrase and (has_colon or not rest or field != "brand"):
                later = (tidy(later).lstrip(":# ") for later in following)
                yield field, tidy(rest) or next(filter(None, later), "")

    def named_sku(self) -> str | None:
        """From an element or a form field that is named for it."""
        layout = self._layout
        for run in layout.own_runs(12, 150):
            if _CODE.fullmatch(code := layout.runs[run].lstrip("#")) and len(code) > 2:
                named = map(_all_names_of, ancestors(layout.nodes[run], 2))
                if any(map(_SKU_NAMES.search, named)) and self._layout.is_own(run):
                    return code
        fields = (field for field in self._form_fields if _SKU_NAMES.search(attribute(field, "name").lower()))
        return next((value for field in fields if _CODE.fullmatch(value := attribute(field, "value"))), None)

    def posted_sku(self) -> str | None:
        """A long code that both the URL and a form carry is the number by which the shop sells it."""
        posted = (attribute(field, "value") for field in self._page.elements["input"][:500])
        return next((value for value in posted if value in self._codes_in_url), None)

    def quoted_sku(self) -> str | None:
        """A code in the URL that the page also shows, under any label, outside the name."""
        layout = self._layout
        for run in layout.own_runs(12, 600) if self._codes_in_url else ():
            code = layout.runs[run].rpartition(" ")[2].strip("#\u200e")
            is_apart = len(layout.runs[run]) < len(code) + 25 and code not in layout.title
            if code in self._codes_in_url and is_apart and self._layout.is_own(run):
                return code
        return None

    @cached_property
    def _codes_in_url(self) -> set[str]:
        path = unquote(address(self._page.url or "").partition("?")[0])
        return {part for part in re.split(r"[^A-Za-z0-9]+", path) if len(part) >= 6 and _CODE.fullmatch(part)}

    @cached_property
    def _form_fields(self) -> list[LexborNode]:
        button = self._layout.buy_button
        forms = [form for form in ancestors(button[1], 12) if form.tag == "form"] if button else []
        return forms[0].css("input[type=hidden]")[:100] if forms else []

    @cached_property
    def pictures(self) -> list[str]:
        return list(islice(shown_pictures(self._layout, self._title), _MAX_CANDIDATES))

    def description(self) -> str | None:
        return next(iter(self.descriptions), None)

    @cached_property
    def descriptions(self) -> list[str]:
        elements = (
            element
            for element in self._page.tree.css(_DESCRIPTIONS)[:30]
            if not self._layout.holds_heading(element)
            and not self._layout.place_of(element).zone & (ELSEWHERE | AMONG_OTHERS)
        )
        texts = (text_of(element, MAX_DESCRIPTION) for element in islice(elements, _MAX_CANDIDATES))
        return [text for text in texts if len(text) >= 20]

    def summary(self) -> str | None:
        """In place of a description: the meta tag, or the first paragraph after the heading."""
        return plain(self._page.meta("description"), MAX_DESCRIPTION) or next(self._paragraphs(), None)

    def _paragraphs(self) -> Iterator[str]:
        layout = self._layout
        for run in range(layout.start + 1, min(layout.start + 40, layout.recommendations_start)):
            parent, text = layout.nodes[run].parent, layout.runs[run]
            if (
                parent
                and len(text) >= 40
                and not wording.SHIPPING.search(text.lower())
                and self._layout.is_own(run)
            ):
                yield text_of(parent, MAX_DESCRIPTION) if parent.tag == "p" else tidy(text, MAX_DESCRIPTION)


@lru_cache(maxsize=4096)
def _labels_in(text: str) -> list[re.Match[str]]:
    if ":" in text or "|" in text or "(" in text:
        return list(_LABELLED.finditer(text))
    return [found] if (found := _LABELLED.match(text)) else []


def _all_names_of(element: LexborNode) -> str:
    """Where classes are generated, the meaningful names are in attributes that are meant for tests."""
    return " ".join(value[:200] for value in element.attributes.values() if value).lower()


def _clean(field: str, value: str) -> str | None:
    if field == "brand":
        return (
            meaningful(value)
            if len(value) <= 40 and not value.endswith(":") and not _LABELLED.match(value)
            else None
        )
    first = re.split(r"[ |,;)]", value)[0].rstrip(".")
    if field == "gtin":
        return gtin_from(value) or gtin_from(first)
    if len(value) <= 30 and _CODE_IN_WORDS.fullmatch(value) and not _LABELLED.match(value.rpartition(" ")[2]):
        return meaningful(value) if len(value) > 2 or value.isdigit() else None
    if field == "sku" and _WORD_AND_NUMBER.fullmatch(value) and not _LABELLED.match(value):
        return value
    return meaningful(first) if _CODE.fullmatch(first) else None
