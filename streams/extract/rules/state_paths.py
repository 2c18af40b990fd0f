"""Paths into a page's state, as rules store them.

A path is keys joined by dots. It starts with `@` at an object that stands for the page itself, and else at
any object. `*` is any key, and a list stands for all its members, or with `[type=gross]` for some. So a path
holds no id and no place in a list.
"""

import re
from collections.abc import Iterator
from typing import Any

from propcache.api import cached_property

from streams.extract.product.evidence import Evidence
from streams.extract.state.identity import own_objects
from streams.extract.state.objects import Data, holds_other_products, nodes_in, step

OWN = "@"

_MAX_STEPS = 6
_MAX_VALUES = 20_000
_STEP = re.compile(r"([^.\[]+)(?:\[(\w+)=([\w -]+)\])?")
_KIND = re.compile(r"[^\W\d][^\W\d]*(?:[ -][^\W\d]+){0,2}")


class StatePaths:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @cached_property
    def _objects(self) -> list[Data]:
        return [node.data for node in nodes_in(self._evidence.state_reader.values)]

    @cached_property
    def _own(self) -> list[Data]:
        evidence = self._evidence
        nodes = (node for node in nodes_in(evidence.state_reader.values) if len(node.data) > 1)
        found = own_objects(nodes, evidence.page, evidence.title, most=_MAX_VALUES)
        return [own.data for own in found[:10] if own.fit == found[0].fit or not own.is_other_than(found[0])]

    def values(self, path: str) -> list[Any]:
        steps = _STEP.findall(path.removeprefix(OWN))
        found: list[Any] = self._own if path.startswith(OWN) else self._objects
        for key, name, kind in steps:
            inner = [
                value
                for data in found
                if isinstance(data, dict)
                for at, value, _ in _members(data)
                if at == key
            ]
            found = [
                v for v in inner[:_MAX_VALUES] if not name or (isinstance(v, dict) and v.get(name) == kind)
            ]
        return [value for value in found if not isinstance(value, dict | list)]

    def places(self, *, within_own: bool) -> Iterator[tuple[Any, list[str]]]:
        """Each plain value, with the paths that lead to it."""
        waiting = [
            (data, [OWN if within_own else ""], 1) for data in (self._own if within_own else self._objects)
        ]
        for (data, ways, steps), _ in zip(waiting, range(_MAX_VALUES), strict=False):
            for key, value, is_listed in _members(data):
                paths = [f"{way}.{key}".lstrip(".") for way in ways]
                if not isinstance(value, dict):
                    # One key alone is too common to name a place.
                    yield from [(value, paths)] * (within_own or steps > 1)
                elif steps < (_MAX_STEPS if within_own else 2) and len(waiting) < _MAX_VALUES:
                    kinds = [f"[{k}={v}]" for k, v in value.items() if is_listed and _is_a_kind(k, v)][:3]
                    waiting.append((value, [p + kind for p in paths[:4] for kind in ("", *kinds)], steps + 1))


def _is_a_kind(key: str, value: object) -> bool:
    return step(key) == key and isinstance(value, str) and len(value) <= 30 and bool(_KIND.fullmatch(value))


def _members(data: Data) -> Iterator[tuple[str, Any, bool]]:
    """Each value with its step, and whether it is one of a list."""
    for key, value in data.items():
        if value is not None and not holds_other_products(key):
            is_list = isinstance(value, list)
            yield from ((step(key[:100]), each, is_list) for each in (value[:250] if is_list else [value]))
