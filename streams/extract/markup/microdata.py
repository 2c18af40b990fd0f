"""Microdata, read from the page's own tree, because extruct does not say where in the page an item is."""

from propcache.api import cached_property
from selectolax.lexbor import LexborNode

from streams.extract.markup.thing import MAX_THINGS, Source, Thing, term
from streams.extract.page.parsed import Page, attribute

_MAX_NAMES = 10
_MAX_REFERRING = 20
_MAX_REFERRED = 200


def microdata_things(page: Page) -> list[Thing]:
    return _Reader(page).read(page.annotated)


class _Reader:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._things: dict[int, Thing] = {}
        self._scopes: dict[int, Thing | None] = {}

    def read(self, elements: list[LexborNode]) -> list[Thing]:
        for element in elements[: 5 * MAX_THINGS]:
            self._read_element(element)
        referring = (
            thing for thing in self._things.values() if thing.element and "itemref" in thing.element.attrs
        )
        for _, thing in zip(range(_MAX_REFERRING), referring, strict=False):
            self._follow_references(thing)
        return list(self._things.values())

    def _read_element(self, element: LexborNode) -> None:
        attributes = element.attributes
        names = _terms(attributes.get("itemprop"))
        if "itemscope" in attributes or (attributes.get("itemtype") and element.first_child):
            thing = Thing(Source.MICRODATA, tuple(_terms(attributes.get("itemtype"))), element=element)
            thing.id = attributes.get("itemid") or attributes.get("href") or ""
            self._things[element.mem_id] = self._scopes[element.mem_id] = thing
        if names and (holder := self._scope_around(element)):
            self._attach(holder, element, names)

    def _attach(self, holder: Thing, element: LexborNode, names: list[str]) -> None:
        thing = self._things.get(element.mem_id)
        if thing is not None and thing.holder is None:
            thing.holder, thing.role = holder, names[0]
        for name in names:
            holder.add(name, thing or element)

    def _scope_around(self, element: LexborNode) -> Thing | None:
        passed = []
        parent = element.parent
        while parent is not None and parent.mem_id not in self._scopes:
            passed.append(parent.mem_id)
            parent = parent.parent
        scope = None if parent is None else self._scopes[parent.mem_id]
        self._scopes.update(dict.fromkeys(passed, scope))
        return scope

    def _follow_references(self, thing: Thing) -> None:
        assert thing.element is not None
        for identifier in attribute(thing.element, "itemref").split()[:_MAX_NAMES]:
            target = self._by_id.get(identifier)
            if target is None:
                continue
            outside = self._scope_around(target)
            for element in target.css("[itemprop]")[:_MAX_REFERRED]:
                names = _terms(element.attrs.get("itemprop"))
                if (
                    names
                    and self._scope_around(element) is outside
                    and element.mem_id != thing.element.mem_id
                ):
                    self._attach(thing, element, names)

    @cached_property
    def _by_id(self) -> dict[str | None, LexborNode]:
        return {element.id: element for element in reversed(self._page.tree.css("[id]"))}


def _terms(names: str | None) -> list[str]:
    return [term(name) for name in names.split()[:_MAX_NAMES]] if names else []
