"""The trail from the shop's root to a page."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from streams.extract.markup import Markup, Source, Thing
from streams.extract.page import Page, attribute, names_of
from streams.extract.text import tidy
from streams.records import Breadcrumb

MAX_CRUMBS = 20

_MAX_NODES = 3000
_MAX_CONTAINERS = 12
_CONTAINERS = (
    ":is([class*=crumb i], [id*=crumb i], [aria-label*=crumb i], [data-testid*=crumb i], [itemprop=breadcrumb], "
    "[class*=brotkr i], [id*=brotkr i], [id*=navtrail i], [class*=ariane i], [class*=pathway i])"
)
_ARROWS = ">»›→|\\<«‹•·❯▸►▶⟩〉＞➤"
_SEPARATORS = _ARROWS + "/-–—: "
_ARROW = re.compile(rf"(?:^| )[{re.escape(_ARROWS)}]+(?: |$)|[»›]")
_ARROW_OR_SLASH = re.compile(rf"{_ARROW.pattern}| / ")
_PREAMBLE = re.compile(
    r"(?:you are (?:here|in)|sie (?:sind|befinden sich) hier|du bist hier|vous êtes ici|jesteś (?:tutaj|w)|"
    r"(?:usted )?estás? (?:aquí|en)|você está (?:aqui|em)|sei (?:qui|in)|u bent hier|je bent hier)\b ?:?",
    re.IGNORECASE,
)
_BACK = re.compile(
    r"(?:zurück|back|retour|terug|tilbage|volver|indietro)(?: (?:zur|to) .*)?|übersicht", re.IGNORECASE
)
_NOT_A_STEP = re.compile(r"dropdown-menu|sub-?menu|flyout|(?:^|[ _-])(?:separator|divider|delimiter)(?: |$)")


def breadcrumbs_of(page: Page, markup: Markup) -> tuple[Breadcrumb, ...]:
    lists = markup.of_type({"breadcrumblist"})[:_MAX_CONTAINERS]
    for source in (Source.JSON_LD, Source.MICRODATA):
        trails = (_listed_trail(page, thing) for thing in lists if thing.source is source)
        if trail := max(trails, key=len, default=()):
            return trail
    marked = [_step(page, thing) for thing in markup.of_type({"breadcrumb"})[:MAX_CRUMBS]]
    return max(_shown_trail(page, lists), _cleaned(marked), key=len)


def _listed_trail(page: Page, breadcrumb_list: Thing) -> tuple[Breadcrumb, ...]:
    items = breadcrumb_list.things("itemlistelement")[: 2 * MAX_CRUMBS]
    if all(item.value("position").isdecimal() for item in items):
        items.sort(key=lambda item: int(item.value("position")[:9]))
    trail = _cleaned([_step(page, item) for item in items])
    if breadcrumb_list.element is None:
        return trail
    # Themes leave the first or the last step out of their markup.
    shown = trail_in(page, breadcrumb_list.element)
    return (
        shown
        if len(shown) > len(trail) and {step.name for step in trail} <= {step.name for step in shown}
        else trail
    )


def _step(page: Page, thing: Thing) -> Breadcrumb:
    item = thing.thing("item")
    name = thing.text("name", "title") or item.text("name")
    targets = [item.id, item.value("url"), *thing.values("item", "url")]
    target = next((target for target in targets if target and " " not in target.strip()), None)
    return Breadcrumb(name, page.resolve(target))


def _shown_trail(page: Page, lists: list[Thing]) -> tuple[Breadcrumb, ...]:
    containers = [thing.element for thing in lists if thing.element] + page.tree.css(_CONTAINERS)
    single: tuple[Breadcrumb, ...] = ()
    for container in containers[:_MAX_CONTAINERS]:
        if container.tag in {"body", "html", "main"} or (
            container.css_first("h1") and container.css_first("img")
        ):
            continue
        trail = trail_in(page, container)
        if 1 < len(trail) < MAX_CRUMBS:
            return trail
        single = single or (trail if len(trail) == 1 else ())
    return single


@dataclass
class _Piece:
    text: str
    href: str | None = None


def trail_in(page: Page, container: LexborNode) -> tuple[Breadcrumb, ...]:
    """The steps that an element shows: its links, and the texts between its separators."""
    pieces = _pieces(container)
    has_links = any(piece.href is not None for piece in pieces)
    steps = []
    for piece in pieces:
        text = tidy(piece.text, 1000)
        if piece.href is not None:
            if not _BACK.fullmatch(text.strip(_SEPARATORS)):
                steps.append(
                    Breadcrumb(text, None if piece.href.startswith("#") else page.resolve(piece.href))
                )
        elif steps or not text.endswith(":"):
            # Among links, a slash is more often part of the product's name.
            separator = _ARROW if has_links else _ARROW_OR_SLASH
            steps += [Breadcrumb(name) for name in separator.split(_PREAMBLE.sub("", text)) if name.strip()]
    return _cleaned(steps)


def _pieces(container: LexborNode) -> list[_Piece]:
    pieces = [_Piece("")]
    pending: list[tuple[LexborNode | None, int]] = [(container, 0)]
    for _ in range(_MAX_NODES):
        if not pending:
            break
        node, list_depth = pending.pop()
        if node is None:
            pieces.append(_Piece(""))
        elif node.is_text_node:
            pieces[-1].text += node.text_content or ""
        elif node.tag == "a":
            pieces += _Piece(_link_text(node), attribute(node, "href")), _Piece("")
        elif node.is_element_node and _may_hold_steps(node, list_depth):
            boundary = (
                [] if node.tag in {"b", "em", "i", "mark", "sub", "sup"} and node.first_child else [(None, 0)]
            )
            children = [(child, list_depth + (node.tag == "li")) for child in node.iter(include_text=True)]
            pending += [*boundary, *reversed(children), *boundary]
    return pieces


def _may_hold_steps(element: LexborNode, list_depth: int) -> bool:
    if element.tag in {"select", "form", "noscript"}:
        return False
    if list_depth and element.tag in {"ul", "ol"} and sum(child.tag == "li" for child in element.iter()) > 1:
        return False
    names = names_of(element)
    return not _NOT_A_STEP.search(names) or ("menu" not in names and element.css_first("a") is not None)


def _link_text(anchor: LexborNode) -> str:
    image = anchor.css_first("img")
    text = tidy(anchor.text())
    return text or attribute(anchor, "title") or (attribute(image, "alt") if image else "")


def _cleaned(steps: list[Breadcrumb]) -> tuple[Breadcrumb, ...]:
    trail: list[Breadcrumb] = []
    for step in steps:
        name = tidy(step.name.strip(_SEPARATORS))
        if any(map(str.isalnum, name)) and (not trail or trail[-1] != Breadcrumb(name, step.url)):
            trail.append(Breadcrumb(name, step.url))
    return tuple(trail[:MAX_CRUMBS])
