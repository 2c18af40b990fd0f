"""Decodes the state that frameworks embed in a page into JSON values."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any

from propcache.api import cached_property

from streams.extract.page.parsed import Page, Script
from streams.extract.state.literals import literal_at
from streams.extract.state.objects import MAX_CONTAINERS, Data, nodes_in, relink

MAX_READ = 3_000_000
"""Characters a page, of frameworks' state and again of other scripts."""

_MAX_LITERAL = 1_000_000
_MAX_ATTEMPTS = 30
_HEAD = 1000
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)
_OPENING = re.compile(r'[\[{]\s{0,100}+(?:\{\s{0,100}+)?"')
_STATE_ID = re.compile(r"__\w+__|.*state", re.IGNORECASE)
_STATE_SCRIPT = re.compile(
    r"""__(?:next_f|sveltekit|\w{1,20}Context|[A-Z]\w{1,40}__["'\]]{0,2} ?=\s*+[{[(J"])"""
)
_STATE_START = re.compile(
    r"""__(?:\w{1,40}__|\w{1,20}Context)["'\]]{0,2} ?=\s*+"""
    r"""|node_ids: ?\[[\d, ]*+\],\s*+data: ?|const data = """
)
_FLIGHT_CHUNK = re.compile(r"__next_f\.push\(")
_FLIGHT_ROW = re.compile(rb"([\da-f]*+):(?:([TAOoUSsLlGgMmV])([\da-f]{1,8}),)?")
_FLIGHT_REFERENCE = re.compile(r"\$[L@]?([\da-f]+)((?::[^:]+){0,50})")
_STREAMED = re.compile(r"streamController\.enqueue\(")
_ANGULAR_ESCAPES = {"&q;": '"', "&s;": "'", "&l;": "<", "&g;": ">", "&a;": "&"}


class PageState:
    def __init__(self, page: Page) -> None:
        self.page = page

    @cached_property
    def _framework_scripts(self) -> list[Script]:
        return [
            script
            for script in self.page.scripts
            if _STATE_SCRIPT.search(script.text, 0, _HEAD)
            or (script.type == "application/json" and _STATE_ID.fullmatch(script.id[:100]))
            or (script.type == "application/json" and script.text.startswith('{"status":'))
        ]

    @property
    def is_present(self) -> bool:
        return bool(self._framework_scripts)

    @cached_property
    def of_frameworks(self) -> list[Any]:
        """What an application hands to the browser to build the page from. Most pages have none."""
        values: list[Any] = []
        flight, allowance = bytearray(), MAX_READ
        for script in self._framework_scripts:
            if len(text := script.text) <= allowance:
                allowance -= max(len(text), 1000)
                flight += b"".join(_flight_chunk(_json_at(text, end)) for end in _ends(_FLIGHT_CHUNK, text))
                values += _script_values(script)
        return _linked([*values, *_flight_rows(bytes(flight))]) if values or flight else []

    def mentioning(self, *names: str) -> list[Any]:
        """The frameworks' state, and the data in other scripts that have a price and one of these names."""
        # Scripts escape all but ASCII, each in its own way.
        hints = {max(re.findall(r"[A-Za-z0-9]+", name), key=len, default="") for name in names} - {""}
        values, allowance, decoded = [], MAX_READ, set(map(id, self._framework_scripts))
        for script in self.page.scripts:
            text = script.text
            hint = len(text) <= allowance and next((hint for hint in hints if hint in text), "")
            is_read = "ld+json" in script.type or id(script) in decoded
            if hint and not is_read and ("rice" in text or "sku" in text):
                allowance -= max(len(text), 10_000)
                found = list(_json_values(text)) or list(_literals_around(hint, text))
                values += _linked(found) if '"__ref"' in text else found
        return self.of_frameworks + values


def _ends(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    return (found.end() for found in islice(pattern.finditer(text), _MAX_ATTEMPTS))


def _json_at(text: str, position: int = 0) -> Any:
    with suppress(ValueError, ArithmeticError, RecursionError):
        return _DECODER.raw_decode(text, position)[0]
    return None


def _json_values(script: str) -> Iterator[Any]:
    position = 0
    for _ in range(_MAX_ATTEMPTS):
        opening = _OPENING.search(script, position)
        if opening is None:
            return
        try:
            value, position = _DECODER.raw_decode(script, opening.start())
            yield value
        except json.JSONDecodeError as error:
            position = max(error.pos, opening.end())
        except (ValueError, ArithmeticError, RecursionError):
            return


def _literals_around(word: str, script: str) -> Iterator[Any]:
    """Small JavaScript objects, as tracking code writes them."""
    places = islice(re.finditer(word, script), 10)
    starts = {script.rfind("{", max(place.start() - _HEAD, 0), place.start()) for place in places}
    return (literal_at(script, start, start + 2 * _HEAD) for start in sorted(starts - {-1}))


def _script_values(script: Script) -> Iterator[Any]:
    text = script.text.strip()
    if script.type == "application/json":
        if text.startswith("{&q;"):
            text = re.sub("&[qslga];", lambda escape: _ANGULAR_ESCAPES[escape[0]], text)
        yield _unflattened(_json_at(text)) if "NUXT" in script.id else _json_at(text)
        return
    for end in _ends(_STREAMED, text):
        if isinstance(streamed := _json_at(text, end), str):
            yield _unflattened(_json_at(streamed))
    starts = list(_ends(_STATE_START, text))
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        yield _json_at(text, start) or literal_at(text, start, min(end, start + _MAX_LITERAL))


def _unflattened(flat: Any) -> Any:
    """Nuxt 3 (devalue) and Remix (turbo-stream) write one list, whose objects hold places in it."""
    if not isinstance(flat, list) or len(flat) > 5 * MAX_CONTAINERS:
        return flat
    made = list(map(_emptied, flat))

    def at(place: Any) -> Any:
        for _ in range(10):
            match flat[place] if type(place) is int and 0 <= place < len(flat) else None:
                case None:
                    break
                case [str(wrapper), inner] if wrapper.endswith(("Ref", "Reactive")):
                    place = inner
                case _:
                    return made[place]
        return None

    def name(key: Any) -> str:
        return str(at(int(key[1:]))) if re.fullmatch(r"_\d{1,9}", key) else key

    for raw, new in zip(flat, made, strict=True):
        match raw:
            case dict():
                new.update((name(key), at(place)) for key, place in raw.items())
            case ["Map" | "null", *pairs]:
                keys = (key if isinstance(key, str) else at(key) for key in pairs[::2])
                new.update((k, at(v)) for k, v in zip(keys, pairs[1::2], strict=False) if isinstance(k, str))
            case ["Set", *places] | ([] | [int(), *_] as places):
                new += map(at, places)
    return at(0)


def _emptied(raw: Any) -> Any:
    if isinstance(raw, list):
        return {} if raw[:1] in (["Map"], ["null"]) else []
    return {} if isinstance(raw, dict) else raw


def _flight_chunk(pushed: Any) -> bytes:
    with suppress(ValueError):
        match pushed:
            case [1, str(text)]:
                return text.encode(errors="replace")
            case [3, str(encoded)]:
                return b64decode(encoded)
    return b""


def _flight_rows(stream: bytes) -> list[Any]:
    """React's server components come as numbered rows, which refer to each other by "$" and a number."""
    rows: Data = {}
    texts: Data = {}
    position = 0
    while len(rows) < MAX_CONTAINERS and (row := _FLIGHT_ROW.match(stream, position)):
        start = row.end()
        # A row of text or bytes states its length, and has no line break after it.
        end = start + int(row[3], 16) if row[2] else stream.find(b"\n", start) % (len(stream) + 1)
        text, position = stream[start:end].decode(errors="replace"), end + (not row[2])
        (texts if row[2] else rows)[row[1].decode()] = text if row[2] else _json_at(text)

    def element(value: Any) -> Any:
        is_element = isinstance(value, list) and len(value) > 3 and value[0] == "$"
        return {"props": value[3]} if is_element else value

    def resolved(value: Any, depth: int = 0) -> Any:
        if type(value) is not str or value[:1] != "$":
            return value
        if not (reference := _FLIGHT_REFERENCE.fullmatch(value)) or depth > 5:
            return _Text(value[1:]) if value[1:2] == "$" else None
        if reference[1] in texts:
            return _Text(texts[reference[1]])
        target = resolved(rows.get(reference[1]), depth + 1)
        for key in reference[2].split(":")[1:]:
            if isinstance(target, list) and key.isdecimal() and len(key) < 9:
                target = target[int(key)] if int(key) < len(target) else None
            else:
                target = target.get(key) if isinstance(target, dict) else None
        return target

    relink(rows, element)
    return list(relink(rows, resolved).values())


class _Text(str):
    """A text that may start with "$", and yet is no reference."""

    __slots__ = ()


def _linked(values: list[Any]) -> list[Any]:
    """Decodes JSON in strings, and puts the entities of normalised caches where they are referred to."""

    def decoded(value: Any) -> Any:
        return (_json_at(value) or value) if isinstance(value, str) and _OPENING.match(value) else value

    def entity(value: Any) -> Any:
        match value:
            case {"__ref": str(key)} | {"type": "id", "id": str(key)} if key in entities:
                referred.add(key)
                return entities[key]
            case {"__refs": list(keys)}:
                return [{"__ref": key} for key in keys]
            case {"type": "json", "json": inner}:
                return inner
        return value

    objects = [node.data for node in nodes_in(relink(values, decoded), with_others=True)]
    caches = [data for data in objects if "ROOT_QUERY" in data or "client:root" in data]
    entities = {
        k: v for data in objects for k, v in data.items() if isinstance(v, dict) and "__typename" in v
    }
    referred: set[str] = set()
    if entities := entities | {key: value for cache in caches for key, value in cache.items()}:
        relink(values, entity)
    # Only the way from the cache's root shows which products are related ones.
    for cache in caches:
        for key in referred.intersection(cache):
            del cache[key]
    _join_tables(objects)
    return values


def _join_tables(objects: list[Data]) -> None:
    """A Redux store lists a product's variants by id, and keeps them in a table of the same name."""
    tables = [table for data in objects if isinstance(table := data.get("variants"), dict)]
    rows = {k: row for table in tables for k, row in table.items()}
    rows |= {
        k: v for key in ("byId", "entities") if isinstance(rows.get(key), dict) for k, v in rows[key].items()
    }
    for data in objects if rows else ():
        if isinstance(ids := data.get("variants"), list):
            data["variants"] = [rows.get(str(each)) if isinstance(each, str | int) else each for each in ids]
