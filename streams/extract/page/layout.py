"""The visible text of a page, and where each part of it lies relative to the heading.

A run is the text of one text node. Runs are numbered in page order, and distances are counted in runs.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import IntFlag, auto
from functools import cache, lru_cache
from itertools import accumulate, chain, compress, count, islice
from math import sqrt
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace
from propcache.api import cached_property
from selectolax.lexbor import LexborNode

from streams.extract import wording
from streams.extract.page.parsed import Page, ancestors, names_of
from streams.extract.page.text import BLOCKS, HIDING_CLASS, HIDING_STYLE, MAX_NAME, name_in, similarity, words
from streams.values.wordlists import either

MAX_RUNS = 20_000
MAX_RUN = 2000

_MAX_HEADING_RUN = 3000


class Zone(IntFlag):
    """The kind of area that a text is in, judged by the elements around it."""

    FRAME = auto()
    """Header, menus, footer, cart and dialogues: the same on every page."""
    RECOMMENDED = auto()
    CAROUSEL = auto()
    LISTED = auto()
    HIDDEN = auto()
    STRUCK = auto()
    LINKED = auto()
    """Inside a link to another page."""

    # A flag's own operators take microseconds, and these run for every element.
    __or__ = cache(IntFlag.__or__)
    __and__ = cache(IntFlag.__and__)


NOWHERE = Zone(0)
ELSEWHERE = Zone.FRAME | Zone.RECOMMENDED | Zone.LINKED
AMONG_OTHERS = Zone.CAROUSEL | Zone.LISTED

_ZONE_OF_TAG = {
    **dict.fromkeys(("header", "nav", "footer", "dialog"), Zone.FRAME),
    **dict.fromkeys(("del", "s", "strike"), Zone.STRUCK),
    "noscript": Zone.HIDDEN,
}
_OLD = either(
    "old, was, list, compare(?:[_-]at)?, original, previous, prev, former, before, pseudo, alt(?:er)?"
)
_NAMES_OF_ZONE = {
    Zone.FRAME: r"""
        (?:site|page|main)[_-]*(?:header|footer), (?<= )(?:header|footer|navbar)(?= ), top-?bar, announcement,
        mini-?(?:cart|basket), cart-?(?:drawer|preview|dropdown|widget), offcanvas-?cart, cookie, newsletter,
        mega-?menu, crumb, (?<= )modal(?= )
        """,
    Zone.RECOMMENDED: r"""
        related, recomm?end, up-?sell, cross[_-]?sell, x-?sell, similar, accessor, zubeh,
        also[_-]?(?:bought|purch|like), recently, last-?(?:seen|viewed), sponsored, empfehl, complementary,
        bought-?together, successor, nachfolge, replacement-?(?:product|item|model)
        """,
    Zone.CAROUSEL: r"carousel, slider, swiper, slick",
    Zone.LISTED: r"product[_-]*(?:card|tile|teaser|grid|list), listing(?![_-]page)",
    Zone.STRUCK: rf"""
        strike, line-?through, crossed, barr[eé]d?(?![a-z]), tachado, non-?sale, streich, durchgestrichen,
        (?<![a-z])(?:uvp|rrp|msrp)(?![a-z]),
        (?:(?<![a-z])|(?<=product))(?<!with-)(?<!has-){_OLD}[_-]*(?:price|preis)(?![_-]*wrap),
        (?:price|preis)[_-]*(?:is-)?{_OLD}(?![a-z])
        """,
}
_ZONE_NAMES = re.compile(
    "|".join(f"(?P<{zone.name}>{either(names)})" for zone, names in _NAMES_OF_ZONE.items())
)
_TITLE_NAMES = re.compile(r"title|titel|name|head(?:ing|line)")
_PRICE = re.compile(r"[€$£] ?[\d.,]+|[\d.,]+ ?(?:€|EUR)[ *]*")
_LINE_MAKERS = BLOCKS - {"td", "th", "dt", "dd"}
_BUY_NAMES = re.compile(
    r"add[_-]*(?:to|2)[_-]*(?:cart|basket|bag)|tobasket|in_?cart|btn-buy|buybox--button|inwarenkorb"
)


class Place(Struct, frozen=True, gc=False):
    zone: Zone
    level: int
    """How many elements up from the heading lies the first that holds this place too."""
    line: int
    """The identity of the nearest block around it."""
    path: int
    """A hash of the tags and classes that lead here: the members of a list share theirs."""


_OUTSIDE = Place(NOWHERE, 0, 0, 0)


class Layout:
    def __init__(self, page: Page, h1s: dict[str, LexborNode], names: Sequence[str]) -> None:
        """`names` are what the page's title and markup call its subject."""
        self.page = page
        body = page.tree.body
        self.nodes, self.runs = _runs_in(body) if body else ([], [])
        self.text = "\n".join(self.runs)
        self.starts = [0, *accumulate([len(run) + 1 for run in self.runs])]
        self._places: dict[int, Place] = {}
        self.heading = self._find_heading(h1s, [name for name in names if name])
        self.title = name_in(self.heading) if self.heading else ""
        self.start = (self.run_of(self.heading) if self.heading else None) or 0
        # The ancestors of the heading are the main content, whatever their class names say.
        holders = [self.heading, *ancestors(self.heading, 1000)] if self.heading else []
        self._holders = {holder.mem_id for holder in holders}
        self._places = {
            holder.mem_id: Place(NOWHERE, level, holder.mem_id, level)
            for level, holder in enumerate([*holders, body] if body else holders)
        }

    def run_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def run_of(self, element: LexborNode) -> int | None:
        """The first run inside the element or, for an empty one, near it."""
        for holder in [element, *ancestors(element, 3)]:
            for node in islice(holder.traverse(include_text=True, skip_empty=True), 200):
                if (run := self.run_of_node.get(node.mem_id)) is not None:
                    return run
        return None

    @cached_property
    def run_of_node(self) -> dict[int, int]:
        return dict(zip(map(attrgetter("mem_id"), self.nodes), count()))

    def holds_heading(self, element: LexborNode) -> bool:
        return element.mem_id in self._holders

    def set_aside(self, element: LexborNode) -> None:
        """Marks an element as a teaser for another page."""
        if not self.holds_heading(element):
            place = self.place_of(element)
            self._places[element.mem_id] = replace(place, zone=place.zone | Zone.LINKED)

    def place(self, run: int) -> Place:
        return self.place_of(self.nodes[run].parent)

    def place_of(self, element: LexborNode | None) -> Place:
        unplaced = []
        while element is not None and element.mem_id not in self._places and element.is_element_node:
            unplaced.append(element)
            element = element.parent
        place = _OUTSIDE if element is None else self._places.get(element.mem_id, _OUTSIDE)
        for inner in reversed(unplaced):
            place = self._places[inner.mem_id] = self._inside(place, inner)
        return place

    def _inside(self, outer: Place, element: LexborNode) -> Place:
        tag, attributes = element.tag or "", element.attributes
        zone, role = _zone_and_role(
            tag, (attributes.get("class") or "")[:300], (attributes.get("id") or "")[:100]
        )
        if "hidden" in attributes:
            zone |= Zone.HIDDEN
        if style := attributes.get("style"):
            zone |= _zone_of_style(style.lower())
        if tag == "a" and self.page.leads_away(attributes.get("href")):
            zone |= Zone.LINKED
        return Place(
            outer.zone | zone if zone else outer.zone,
            outer.level,
            element.mem_id if tag in _LINE_MAKERS else outer.line,
            hash((outer.path, role)),
        )

    def starts_line(self, run: int) -> bool:
        if not 0 < run < len(self.runs) or self.place(run).line != self.place(run - 1).line:
            return True
        for node in [self.nodes[run], *ancestors(self.nodes[run], 2)]:
            before = node.prev
            if before is not None and before.is_empty_text_node:
                before = before.prev
            if before is not None:
                return before.tag == "br"
        return False

    def line_around(self, run: int, reach: int = 3) -> str:
        """The line that a run is in, in lower case, with at most `reach` runs to either side."""
        first, last = run, run + 1
        while first > max(run - reach, self.start + 1) and not self.starts_line(first):
            first -= 1
        while last <= run + reach and not self.starts_line(last):
            last += 1
        return " ".join(self.runs[first:last]).lower()

    def is_own(self, run: int) -> bool:
        """Whether a run is about this page's subject, and not in a menu, a teaser or a list."""
        return not self.place(run).zone & (ELSEWHERE | AMONG_OTHERS)

    def own_runs(self, before: int, after: int) -> Iterator[int]:
        """The runs near the heading: those after it first, then those before it, nearest first."""
        later = range(self.start, min(self.start + after, len(self.runs)))
        return chain(later, range(self.start - 1, max(self.start - before, -1), -1))

    @cached_property
    def recommendations_start(self) -> int:
        """The first headline after the heading that announces other products."""
        for run in range(self.start + 1, min(self.start + 300, len(self.runs))):
            announces = len(self.runs[run]) < 90 and wording.RECOMMENDATIONS.match(self.runs[run].lower())
            if announces and any(
                parent.tag in {"h2", "h3", "h4"} for parent in ancestors(self.nodes[run], 2)
            ):
                return run
        return len(self.runs)

    @cached_property
    def buy_buttons(self) -> list[tuple[int, LexborNode]]:
        """The controls that put something into the cart, with their runs; not those of recommendations."""
        found = []
        for element in self.page.elements["button"][:1000] + self.page.elements["input"][:1000]:
            attributes = element.attributes
            if element.tag == "button":
                label = " ".join(element.text(separator=" ")[:2000].split())
            elif (attributes.get("type") or "").lower() in {"submit", "image", "button"}:
                label = attributes.get("value") or attributes.get("alt") or ""
            else:
                continue
            names = " ".join(filter(None, map(attributes.get, ("class", "id", "name", "src"))))
            label = label or attributes.get("title") or attributes.get("aria-label") or ""
            if wording.BUY.search(label[:60].lower()) or _BUY_NAMES.search(names[:400].lower()):
                found.append(element)
        if not found:
            near = (run for run in self.own_runs(10, 150) if len(self.runs[run]) < 40)
            found = [
                self.nodes[run].parent or self.nodes[run]
                for run in near
                if wording.BUY.search(self.runs[run].lower())
            ]
        own = (e for e in found[:200] if not self.place_of(e).zone & (Zone.FRAME | Zone.RECOMMENDED))
        return sorted(
            ((run, e) for e in own if (run := self.run_of(e)) is not None), key=lambda button: button[0]
        )

    @cached_property
    def buy_button(self) -> tuple[int, LexborNode] | None:
        """The first after the heading. A buy box in a column of its own may come before it."""
        after = (button for button in self.buy_buttons if button[0] >= self.start)
        before = (button for button in reversed(self.buy_buttons) if button[0] >= self.start - 40)
        return next(after, None) or next(before, None)

    def _find_heading(self, h1s: dict[str, LexborNode], names: list[str]) -> LexborNode | None:
        """The h1 that is most like the names; without a fitting h1, the text that spells one of them."""
        likeness = {text: sum(similarity(text, name) for name in names) for text in h1s}
        best = max(h1s, key=likeness.__getitem__, default=None)
        if best is not None and likeness[best] > 0:
            return h1s[best]
        wanted = [set(words(name)) for name in names]
        known = set().union(*wanted)
        runs = (run for run, text in enumerate(self.runs[:_MAX_HEADING_RUN]) if len(text) <= MAX_NAME)
        fits = (
            (self._fit_as_heading(run, wanted), -run)
            for run in runs
            if not known.isdisjoint(words(self.runs[run]))
        )
        fit, run = max(fits, default=(0, 0))
        if fit >= (1 if best else 0.3):
            return self.nodes[-run].parent
        return h1s[best] if best else self._first_headline()

    def _fit_as_heading(self, run: int, names: list[set[str]]) -> float:
        """Titles add the brand and slogans to a name, so most of the run must be in one, not the reverse."""
        own = set(words(self.runs[run]))
        shared, name = max(((len(own & name), len(name)) for name in names), default=(0, 0))
        if not shared or shared < 0.6 * len(own) or (shared == 1 and name > 2):
            return 0
        around = ancestors(self.nodes[run], 2)
        is_headline = any(e.tag in {"h2", "h3"} or _TITLE_NAMES.search(names_of(e)) for e in around)
        zone = self.place(run).zone
        penalty = 0.35 * bool(zone & ~Zone.LINKED) + 0.5 * (Zone.LINKED in zone)
        return shared / len(own) * sqrt(shared / name) + 0.2 * is_headline - penalty

    def _first_headline(self) -> LexborNode | None:
        """The first h2, unless it follows a price and so only heads a section."""
        for run, text in enumerate(self.runs[:_MAX_HEADING_RUN]):
            headline = next((e for e in ancestors(self.nodes[run], 2) if e.tag == "h2"), None)
            if (headline or _PRICE.fullmatch(text)) and not self.place(run).zone & ELSEWHERE:
                return headline
        return None


def _runs_in(body: LexborNode) -> tuple[list[LexborNode], list[str]]:
    """The text nodes that hold more than space, and their tidied texts."""
    texts = filter(attrgetter("is_text_node"), body.traverse(include_text=True, skip_empty=True))
    nodes = list(islice(texts, 2 * MAX_RUNS))
    runs = [" ".join((node.text_content or "")[: MAX_RUN * 4].split())[:MAX_RUN] for node in nodes]
    return list(compress(nodes, runs))[:MAX_RUNS], list(filter(None, runs))[:MAX_RUNS]


def _zone_of_style(style: str) -> Zone:
    hidden = Zone.HIDDEN if HIDING_STYLE.search(style) else NOWHERE
    return hidden | Zone.STRUCK if "line-through" in style else hidden


# The pages of a shop share their class names.
@lru_cache(maxsize=8192)
def _zone_and_role(tag: str, classes: str, identifier: str) -> tuple[Zone, int]:
    """The role is the same for like members of a list."""
    names = f" {tag if '-' in tag else ''} {classes} {identifier} ".lower()
    zone = Zone(sum({Zone[found.lastgroup or ""] for found in _ZONE_NAMES.finditer(names)}))
    role = hash((tag, classes.strip().partition(" ")[0].rstrip("0123456789")))
    if ("hid" in names or "none" in names) and HIDING_CLASS.match(names):
        zone |= Zone.HIDDEN
    return zone | _ZONE_OF_TAG.get(tag, NOWHERE), role
