"""Keeps from the HTML parser what would cost it more than linear time.

The HTML standard makes a parser search all open elements for most tags, reopen every unclosed formatting
element in each paragraph, and compare each attribute with those before it. A quick look clears nearly all
real pages. The others are rewritten without the tags that pass a limit, and keep their text and links.
"""

import re
from collections import Counter

from streams.extract.wordlists import listed

MAX_PAGE = 16_000_000
MAX_TAGS = 300_000
MAX_DEPTH = 256
MAX_ATTRIBUTES = 256
MAX_OPEN_FORMATTING = 12

_HARMLESS_TAGS = 25_000
_HARMLESS_REOPENINGS = 1_000_000
_HARMLESS_TAG_LENGTH = 8192

_FORMATTING = listed("b big code em font i nobr s small strike strong tt u")
_INLINE = _FORMATTING | {"a", "span", "label", "sup", "sub"}
_VOID = listed("area base br col embed frame hr img input link meta param source track wbr")
_SELF_ENDING = listed("a dd dt li option p td th tr")
_WALLS = listed("applet caption marquee object select table template")

# Of tags without attributes the parser reopens only three, and most others are closed at once.
_LINGERING_FORMATTING = re.compile(
    rf"""<(?=[bcefinstuBCEFINSTU])((?i:{"|".join(sorted(_FORMATTING))}))[\s/]"""
    r"""(?!(?:[^<>"']++|"[^"<>]*+")*+>[^<]*+</\1>)"""
)
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_CROWDED_TAG = re.compile(rf"<[a-zA-Z][^\s/>]*+(?:{_ATTRIBUTE}){{{MAX_ATTRIBUTES}}}")
_TOKEN = re.compile(
    rf"""<!--.*?(?:-->|\Z)
    | (?P<tag><(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+)
      (?P<excess>(?:{_ATTRIBUTE})*+)(?P<close>[\s/]*+>?)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE | re.ASCII,
)
_END_OF_RAW_TEXT = {name: re.compile(rf"</{name}|\Z", re.IGNORECASE) for name in ("script", "style")}


def within_limits(html: str) -> str:
    html = html[:MAX_PAGE]
    return html if _is_harmless(html) else _pruned(html)


def _is_harmless(html: str) -> bool:
    tags = html.count("<")
    return (
        tags <= _HARMLESS_TAGS
        and tags * len(_LINGERING_FORMATTING.findall(html)) <= _HARMLESS_REOPENINGS
        and not _has_crowded_tag(html)
    )


def _has_crowded_tag(html: str) -> bool:
    """Looks only at the tags that reach across a whole block of the page."""
    checked = 0
    for block in range(_HARMLESS_TAG_LENGTH, len(html), _HARMLESS_TAG_LENGTH):
        if html.find("<", block, block + _HARMLESS_TAG_LENGTH) < 0:
            start = html.rfind("<", checked, block)
            if start >= 0 and _CROWDED_TAG.match(html, start):
                return True
            checked = block
    return False


class _OpenElements:
    """A cautious model of the parser's stack: in doubt, an element stays open."""

    def __init__(self) -> None:
        self._stack: list[str] = []
        self._open: Counter[str] = Counter()
        self._formatting: list[str] = []

    def start(self, name: str) -> bool:
        """Whether there is room for the element."""
        if name in _SELF_ENDING and self._stack and self._stack[-1] == name:
            return True
        if len(self._stack) >= MAX_DEPTH + (name == "a") or (name in {"html", "body"} and self._open[name]):
            return False
        if name in _FORMATTING:
            if len(self._formatting) >= MAX_OPEN_FORMATTING:
                return False
            self._formatting.append(name)
        self._stack.append(name)
        self._open[name] += 1
        return True

    def end(self, name: str) -> None:
        if name in self._formatting:
            self._formatting.remove(name)
        if not self._open[name] or name in {"html", "body"}:
            return
        for depth in range(len(self._stack) - 1, -1, -1):
            inner = self._stack[depth]
            if inner == name:
                while len(self._stack) > depth:
                    self._open[self._stack.pop()] -= 1
                return
            if inner in _WALLS or (name in _INLINE and inner not in _INLINE):
                return


def _pruned(html: str) -> str:
    elements = _OpenElements()
    kept: list[str] = []
    copied = position = 0
    for _ in range(MAX_TAGS):
        token = _TOKEN.search(html, position)
        if token is None:
            return "".join([*kept, html[copied:]])
        position = token.end()
        name, is_end, excess, close = token.group("name", "end", "excess", "close")
        if name is None:
            continue
        name = name.lower()
        replacement = token["tag"] + close if excess else None
        if is_end:
            elements.end(name)
        elif name in _END_OF_RAW_TEXT:
            end = _END_OF_RAW_TEXT[name].search(html, position)
            position = end.start() if end else position
        elif name not in _VOID and not elements.start(name):
            replacement = " "
        if replacement is not None:
            kept += html[copied : token.start()], replacement
            copied = token.end()
    return "".join([*kept, html[copied:position]])
