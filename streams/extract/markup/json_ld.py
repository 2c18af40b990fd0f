import html
import json
import re
from functools import partial

from json_repair import repair_json

from streams.extract.markup.thing import MAX_THINGS, Source, Thing, term
from streams.extract.page import Page

MAX_NESTING = 40
MAX_REPAIRED = 100_000
"""Characters of broken JSON a page: repair is slow."""

_WRAPPING = re.compile(r"(?:/\*\s*+|//\s*+)?(?:<!\[CDATA\[|\]\]>|<!--|-->)(?:\s*+\*/)?")
# Numbers stay as written: a price must not pass through a float.
_loads = partial(json.loads, parse_float=str, parse_int=str)


def json_ld_things(page: Page) -> tuple[list[Thing], bool]:
    """The things of all blocks with their references resolved, and whether any block is not valid JSON."""
    graph = _Graph()
    is_broken = False
    allowance = MAX_REPAIRED
    for script in page.scripts:
        if "ld+json" in script.type and script.text.strip():
            try:
                data = _loads(script.text)
            except (ValueError, RecursionError):
                is_broken = True
                may_repair = len(script.text) <= allowance
                allowance -= len(script.text) * may_repair
                data = _salvaged(script.text, may_repair=may_repair)
            graph.read(data, None, "", 0)
    return graph.things, is_broken


def _salvaged(text: str, *, may_repair: bool) -> object:
    text = _WRAPPING.sub("", text)
    if '"' not in text:
        text = html.unescape(text)
    try:
        return _loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    # The last value of a block that was cut off may be half a price.
    whole = text[: max(text.rfind("}"), text.rfind(",")) + 1]
    try:
        return _loads(repair_json(whole, skip_json_loads=True)) if may_repair else None
    except (ValueError, RecursionError):
        return None


class _Graph:
    def __init__(self) -> None:
        self.things: list[Thing] = []
        self._by_id: dict[str, Thing] = {}

    def read(self, data: object, holder: Thing | None, role: str, depth: int) -> None:
        if isinstance(data, str):
            if holder is not None and (value := data.strip()):
                holder.add(role, value)
        elif isinstance(data, bool):
            self.read(str(data).lower(), holder, role, depth)
        elif depth > MAX_NESTING or len(self.things) >= MAX_THINGS:
            return
        elif isinstance(data, list):
            for member in data:
                self.read(member, holder, role, depth + 1)
        elif isinstance(data, dict):
            wrapped = data.get("@value") or data.get("@list") or data.get("@set")
            if wrapped:
                self.read(wrapped, holder, role, depth + 1)
            else:
                self._read_object(data, holder, role, depth)

    def _read_object(self, data: dict[str, object], holder: Thing | None, role: str, depth: int) -> None:
        declared = data.get("@type") or data.get("type")
        names = declared[:10] if isinstance(declared, list) else [declared]
        thing = self._thing_for(data, tuple(term(name) for name in names if isinstance(name, str)))
        if holder is not None:
            holder.add(role, thing)
            # To be referred to is not to be a part: a review names its product, but does not hold it.
            if not thing.properties and data.keys() - {"@id", "@type"}:
                thing.holder, thing.role = holder, role
        for key, value in data.items():
            if key == "@graph":
                self.read(value, None, "", depth + 1)
            elif not key.startswith("@"):
                self.read(value, thing, term(key), depth + 1)

    def _thing_for(self, data: dict[str, object], types: tuple[str, ...]) -> Thing:
        """Objects with the same id are one thing, unless the shop gives different things the same id."""
        identifier = data.get("@id")
        identifier = identifier.strip() if isinstance(identifier, str) else ""
        thing = self._by_id.get(identifier)
        if thing is None or _contradicts(thing, data, types):
            thing = Thing(Source.JSON_LD, id=identifier)
            self.things.append(thing)
            if identifier:
                self._by_id.setdefault(identifier, thing)
        thing.types = thing.types or types
        return thing


def _contradicts(thing: Thing, data: dict[str, object], types: tuple[str, ...]) -> bool:
    if types and thing.types and set(types).isdisjoint(thing.types):
        return True
    return any(
        key in data and thing.has(key) and data[key] != thing.value(key) for key in ("name", "sku", "price")
    )
