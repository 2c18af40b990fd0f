"""A page, parsed once, with the parts that several readers need."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from email.utils import parsedate

from ada_url import join_url
from msgspec import Struct
from propcache.api import cached_property
from selectolax.lexbor import LexborNode
from w3lib.encoding import html_to_unicode, http_content_type_encoding

from streams.extract.page.limits import parse
from streams.extract.page.syntaxes import opengraph_properties
from streams.extract.page.text import tidy
from streams.values.money import KNOWN_UNTIL
from streams.values.wordlists import CachedPattern

Headers = Sequence[tuple[str, str]]

_MAX_URL = 8000
_MAX_METAS = 2000
_MAX_SELECTS = 20
_PICTURES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif")
# Most links need no more than the origin put in front: no escaping, and no dot segment.
_PLAIN_PATH = CachedPattern(
    r"(?a)(?!//)(?:/(?!\.|%2[eE])[\w.~!$&()*+,;=:@%-]{0,200}+){1,20}+(?:\?[\w.~!$&()*+,;=:@%/?-]{0,1000}+)?"
)
_AROUND_THE_CONTENT = {"body", "html", "-document"}
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})(?:[-_]([a-z]{2}))?\b", re.IGNORECASE)
_LOCALE_IN_PATH = re.compile(r"/(?:de|en|es|fr|it|nl|pt)[-_]([a-z]{2})(?:/|$)", re.IGNORECASE)
_GENERIC_DOMAINS = {"AI", "CC", "CO", "EU", "FM", "GG", "IO", "LY", "ME", "TO", "TV", "WS"}


class Script(Struct, frozen=True):
    type: str
    src: str
    text: str
    id: str


class Select(Struct, frozen=True):
    """A drop-down list, which is taken out of the tree."""

    name: str
    html: str
    parent: LexborNode | None


class Page:
    def __init__(self, body: bytes, url: str | None, headers: Headers = ()) -> None:
        self.headers = headers
        # A page that breaks off in a number would give a wrong price.
        self.html = in_utf8(body, next(iter(self.header("content-type")), None)).rstrip(b"0123456789.,")
        self.tree, elements = parse(self.html)
        # A query for a tag would walk the whole tree again.
        self.elements = _by_tag(elements)
        self.scripts = list(map(_script, self.elements["script"]))
        titles = (title for title in self.elements["title"] if not is_within(title, "svg"))
        self.title = next((tidy(title.text()) for title in titles), "")
        self.selected_options = [
            (attribute(option, "value"), tidy(option.text()))
            for select in self.elements["select"][:_MAX_SELECTS]
            if (option := select.css_first("option[selected]"))
        ]
        self.selects = [
            Select(attribute(select, "name"), select.html or "", select.parent)
            for select in self.elements["select"][:_MAX_SELECTS]
        ]
        # From here on, all text in the tree is text that people read on the page.
        for tag in ("script", "select", "style", "svg", "textarea"):
            for element in self.elements.pop(tag, ()):
                element.decompose(recursive=False)
        self.url = url or self._own_address()
        declared_base = next(filter(None, (attribute(base, "href") for base in self.elements["base"])), "")
        self._base = _absolute(self.url, declared_base) or self.url
        self._origin = (_absolute(self._base, "/") or "")[:-1]
        self._folder = (_absolute(self._base, ".") or "").removeprefix(self._origin)

    @cached_property
    def annotated(self) -> list[LexborNode]:
        """The elements with Microdata, or with an RDFa type."""
        return self.tree.css(":is([itemprop], [itemscope], [itemtype], [typeof])")

    def header(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key == name]

    @cached_property
    def metas(self) -> dict[str, list[str]]:
        """The contents of the meta tags, by lower-case OpenGraph property, name or http-equiv."""
        tags = self.elements["meta"][:_MAX_METAS]
        pairs = opengraph_properties("".join(tag.html or "" for tag in tags if "property" in tag.attrs))
        for attributes in (tag.attributes for tag in tags):
            keys = filter(None, map(attributes.get, ("name", "http-equiv")))
            pairs += [(key, attributes.get("content") or "") for key in keys]
        metas = defaultdict(list)
        for key, content in pairs:
            if content.strip():
                metas[key.strip().lower()].append(content.strip())
        return dict(metas)

    def meta(self, *names: str) -> str:
        return next((self.metas[name][0] for name in names if name in self.metas), "")

    def related(self, *relations: str) -> list[str]:
        """The targets of the `<link>` tags with one of these relations, as written."""
        return [href for rel, href in self._relations if href and not rel.isdisjoint(relations)]

    @cached_property
    def _relations(self) -> list[tuple[set[str], str]]:
        return [
            (set(attribute(link, "rel").lower().split()), attribute(link, "href"))
            for link in self.elements["link"]
        ]

    def resolve(self, reference: str | None) -> str | None:
        """The absolute http(s) URL, if the reference makes one."""
        # The length is checked this early because the pattern below keeps the texts that it was asked about.
        if not reference or len(reference) > _MAX_URL:
            return None
        if ":" in reference:
            path = reference.removeprefix(self._origin)
        else:
            path = reference if reference[0] in "/?" else self._folder + reference
        if self._origin and _PLAIN_PATH.fullmatch(path):
            return self._origin + path
        return None if reference.startswith("javascript:") else _absolute(self._base, reference)

    @cached_property
    def addresses(self) -> set[str]:
        """The path and query of the page's URL, its canonical URL and its `og:url`."""
        own, *declared = map(self.resolve, [self.url, *self.related("canonical")[:1], self.meta("og:url")])
        # Some shops declare every page to be their root.
        return {address(url) for url in declared if url} - {"/"} | ({address(own)} if own else set())

    def is_here(self, reference: str | None) -> bool:
        url = self.resolve(reference)
        return url is not None and address(url) in self.addresses

    def leads_away(self, reference: str | None) -> bool:
        """Whether a link opens another page, and not this one, a variant of it or a picture."""
        path = (reference or "").partition("#")[0].partition("?")[0].strip()
        url = None if not path or is_picture(path) else self.resolve(reference)
        if url is None:
            return False
        # Shops that route by query string have one path for all pages.
        target = address(url) if path.endswith(".php") else address(url).partition("?")[0]
        return not any(target in (own, own.partition("?")[0]) for own in self.addresses)

    @cached_property
    def country(self) -> str | None:
        """Where the shop sells: by its domain, else by its declared locale, else by a locale in its URL."""
        if by_domain := country_of_host(self.host):
            return by_domain
        in_url = _LOCALE_IN_PATH.match(address(self.url or ""))
        shared = _LANGUAGE.match(self.meta("og:locale"))
        # WordPress declares en_US by default, so the language must be the page's.
        in_opengraph = shared[2] if shared and shared[1].lower() == self.locale[0] else None
        return (self.locale[1] or (in_url and in_url[1]) or in_opengraph or "").upper() or None

    @cached_property
    def date(self) -> date:
        """The day on which the shop sent the page."""
        parts = parsedate(next(iter(self.header("date")), ""))
        with suppress(ValueError, OverflowError):
            return date(*parts[:3]) if parts else KNOWN_UNTIL
        return KNOWN_UNTIL

    @cached_property
    def locale(self) -> tuple[str | None, str | None]:
        """The language and the country that the page declares."""
        root = self.tree.root
        declared = [attribute(root, name) for name in ("lang", "xml:lang")] if root else []
        declared += [self.meta("content-language", "og:locale", "language"), *self.header("content-language")]
        found = next(filter(None, map(_LANGUAGE.match, declared)), None)
        return (found[1].lower(), found[2] and found[2].upper()) if found else (None, None)

    @cached_property
    def host(self) -> str:
        url = _absolute(None, self.url or "")
        return url.split("/")[2].removeprefix("www.") if url else ""

    @cached_property
    def body_classes(self) -> set[str]:
        return set(attribute(self.tree.body, "class").lower().split()) if self.tree.body else set()

    def _own_address(self) -> str | None:
        claims = [*self.related("canonical"), self.meta("og:url")]
        return next(filter(None, (_absolute(None, claim) for claim in claims)), None)


def country_of_host(host: str) -> str | None:
    suffix = host.partition(":")[0].rpartition(".")[2].upper()
    if len(suffix) == 2 and suffix.isalpha() and suffix not in _GENERIC_DOMAINS:
        return "GB" if suffix == "UK" else suffix
    return None


def attribute(element: LexborNode, name: str) -> str:
    return (element.attrs.get(name) or "").strip()


def names_of(element: LexborNode) -> str:
    """The element's classes and id, in lower case."""
    return f"{element.attrs.get('class') or ''} {element.id or ''}"[:400].lower()


def ancestors(node: LexborNode, limit: int) -> list[LexborNode]:
    """The nearest `limit` elements around a node, innermost first, without the body."""
    found: list[LexborNode] = []
    parent = node.parent
    for _ in range(limit):
        if parent is None or parent.tag in _AROUND_THE_CONTENT:
            break
        found.append(parent)
        parent = parent.parent
    return found


def is_picture(reference: str) -> bool:
    return reference.partition("?")[0].lower().endswith(_PICTURES)


def is_within(node: LexborNode, tag: str) -> bool:
    return any(parent.tag == tag for parent in ancestors(node, 4))


def address(url: str) -> str:
    """The path and query of an absolute URL, without a closing slash."""
    path, mark, query = url.partition("#")[0].partition("//")[2].partition("/")[2].partition("?")
    return f"/{path.rstrip('/')}{mark}{query}"


def _by_tag(elements: list[LexborNode]) -> defaultdict[str | None, list[LexborNode]]:
    """Groups by the tag's number first, since asking an element for its tag's name makes a new string."""
    by_number = defaultdict(list)
    for element in elements:
        by_number[element.tag_id].append(element)
    return defaultdict(list, {same[0].tag: same for same in by_number.values()})


def _script(element: LexborNode) -> Script:
    attributes = element.attributes
    kind, source = attributes.get("type") or "", attributes.get("src") or ""
    return Script(kind.strip().lower(), source.strip(), element.text(), attributes.get("id") or "")


def in_utf8(body: bytes, content_type: str | None) -> bytes:
    # The parser reads UTF-8, so most pages need no decoding. A byte order mark outranks the header.
    if http_content_type_encoding(content_type) == "utf-8" and body[:1].isascii():
        return body
    # On a page that breaks off just here, w3lib 2.6 panics, past any `except Exception`.
    closed = body + b">" if body[-5:].lower() == b"<meta" else body
    return html_to_unicode(content_type, closed)[1].encode(errors="replace")


def _absolute(base: str | None, reference: str) -> str | None:
    if len(reference) > _MAX_URL:
        return None
    try:
        url = join_url(base or reference, reference)
    except ValueError:
        return None
    return url if url.startswith(("https://", "http://")) and len(url) <= _MAX_URL else None
