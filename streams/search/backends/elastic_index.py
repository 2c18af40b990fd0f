"""Elasticsearch and OpenSearch: index generations behind an alias that hides tombstones."""

import logging
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Self

from more_itertools import chunked, constrained_batches

from streams.errors import KraulError
from streams.records import Record
from streams.search.analysis.document import INDEX_FORMAT
from streams.search.backends import elastic_bodies as bodies
from streams.search.backends.elastic_client import Json, Reply, SearchServer, index_name
from streams.search.backends.elastic_upgrade import upgraded_items, upgrading
from streams.search.clauses import Clause, Field, Grouping, Number, among_variants
from streams.search.index import Entry, Hits, IndexEvent, count_in, result_aggregations, updated_entries
from streams.settings import Settings

log = logging.getLogger(__name__)

_BULK_BYTES = 5_000_000
_PAGE_SIZE = 1000
_MAX_FILTERS = 500
_CHECK_SECONDS = 10
_PAUSES = (0.1, 0.3, 1, 3)
"""Between tries while the server is busy. After the last, the caller waits and sends the batch again."""
_BUSY = frozenset({429, 502, 503, 504})
_SETTLED = frozenset({200, 201, 409})
"""409 means that the same or a later version is there already."""


class DocumentRejected(Exception):  # noqa: N818
    """The server will never take this document. It is no `KraulError`, so the event becomes a dead letter."""


class ElasticIndex:
    def __init__(self, server: SearchServer, alias: str, draft: str | None = None) -> None:
        self._server = server
        self._live_alias = alias
        self._draft = draft
        self._generation = ""
        """The index behind the alias, as it was when its format was last checked."""
        self._checked_until = 0.0

    @classmethod
    def connect(cls, settings: Settings) -> Self:
        return cls(SearchServer(settings), index_name(settings, "pages"))

    @property
    def _alias(self) -> str:
        # A draft has an alias too, so that no write can make the server create an index without a mapping.
        return f"{self._draft}.draft" if self._draft else self._live_alias

    @property
    def _successor(self) -> str:
        """The alias of a draft that is about to be published."""
        return f"{self._live_alias}.next"

    def write(self, events: Sequence[IndexEvent]) -> None:
        if not events:
            return
        if not self._exists():
            self._create_first()
        stored = self._entries({event.url for event in events})
        items = [
            bodies.bulk_items(url, entry, stored.get(url))
            for url, entry in updated_entries(stored, events).items()
        ]
        # Pages come last: once one is stored, its events are not written again.
        steps = [variant for _, *variants in items for variant in variants], [page for page, *_ in items]
        chunks = [
            list(chunk) for step in steps for chunk in constrained_batches(step, _BULK_BYTES, strict=False)
        ]
        # The successor comes first: if it is published in between, the live alias leads to it.
        if (
            not self._draft
            and self._server.request("GET", f"/{self._successor}/_alias", tolerate={404}).status == 200
        ):
            for chunk in chunks:
                self._bulk(self._successor, chunk)
        for chunk in chunks:
            self._bulk(self._alias, chunk)

    def refresh(self) -> None:
        self._server.request("POST", f"/{self._alias}/_refresh", tolerate={404})

    def get(self, url: str) -> Record | None:
        return self._entries([url]).get(url, Entry()).record if self._exists() else None

    def _entries(self, urls: Iterable[str]) -> dict[str, Entry]:
        """As last written, also before a refresh."""
        wanted = {"ids": list(map(bodies.id_of, urls))}
        found = self._server.request("POST", f"/{self._alias}/_mget", wanted).body["docs"]
        for failed in (Reply(503, hit) for hit in found if "error" in hit):
            if "index_not_found" not in failed.error:
                raise self._server.refusal(failed)
        return {hit["_source"]["url"]: bodies.entry_in(hit) for hit in found if hit.get("found")}

    def records(self) -> Iterator[Record]:
        request: Json = {"query": bodies.LIVE, "sort": ["url"], "size": _PAGE_SIZE, "track_total_hits": False}
        while hits := self._search(request).get("hits", {}).get("hits"):
            yield from filter(None, (bodies.entry_in(hit).record for hit in hits))
            request["search_after"] = hits[-1]["sort"]

    def top(self, clause: Clause, limit: int, order: Number | None = None) -> Hits:
        found = self._search(bodies.ranking(clause, order) | {"size": limit, "track_total_hits": True})
        if not found:
            return Hits(0, [], [])
        entries = list(map(bodies.entry_in, found["hits"]["hits"]))
        records = [entry.record for entry in entries if entry.record]
        return Hits(found["hits"]["total"]["value"], records, [entry.placements for entry in entries])

    def ranked(self, clause: Clause, limit: int, order: Number | None, by: Grouping) -> list[tuple[int, int]]:
        number = bodies.path_of(by.number)
        request = (
            bodies.ranking(among_variants(clause), order) | bodies.only_number(by.number) | {"size": limit}
        )
        hits = self._search(request, with_variants=True).get("hits", {}).get("hits", ())
        return [(hit["fields"][number][0], hit.get("sort", [0])[0]) for hit in hits if "fields" in hit]

    def counts(
        self, clause: Clause, limits: Mapping[Field, int], by: Grouping | None = None
    ) -> dict[Field, dict[str, int]]:
        within = {"aggs": result_aggregations(by, bodies.path_of)} if by else {}
        wanted = {
            field.value: {"terms": {"field": bodies.path_of(field), "size": limit}} | within
            for field, limit in limits.items()
        }
        query = bodies.query_of(among_variants(clause) if by else clause)
        request = {"query": query, "size": 0, "track_total_hits": False, "aggs": wanted}
        found = self._search(request, with_variants=bool(by)).get("aggregations", {})
        return {
            field: {bucket["key"]: count_in(bucket) for bucket in found.get(field, {}).get("buckets", ())}
            for field in limits
        }

    def frequencies(self, field: Field, terms: Sequence[str], exact_above: int = 0) -> dict[str, int]:
        counts = dict.fromkeys(terms, 0)
        for batch in chunked(terms, _MAX_FILTERS):
            if found := self._search(bodies.frequencies(field, batch)):
                buckets = found["aggregations"]["terms"]["buckets"]
                counts |= {term: bucket["doc_count"] for term, bucket in zip(batch, buckets, strict=True)}
        return counts

    @contextmanager
    def rebuild(self) -> Iterator["ElasticIndex"]:
        name = f"{self._live_alias}.{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"
        fresh = ElasticIndex(self._server, self._live_alias, name)
        fresh._create(name)
        try:
            yield fresh
        finally:
            # If the server is away, the next rebuild that is published removes the draft. And a swap whose
            # answer was lost may have taken place, so the server is asked.
            with suppress(KraulError):
                if fresh._draft and self._live_alias not in self._generations().get(name, ()):
                    self._server.request("DELETE", f"/{name}", tolerate={404})

    def publish(self, catch_up: Callable[[], None] = lambda: None) -> None:
        if not self._draft:
            return
        draft, all_generations = self._draft, f"{self._live_alias}.*"
        self._change_aliases(
            {"remove": {"index": all_generations, "alias": self._successor}},
            {"add": {"index": draft, "alias": self._successor}},
        )
        catch_up()
        self.refresh()
        generations = self._generations()
        if self._successor not in generations.pop(draft, ()):
            raise KraulError("index.overtaken", index=self._live_alias)
        self._change_aliases(
            {
                "remove": {
                    "index": all_generations,
                    "aliases": [self._live_alias, self._successor, self._alias],
                }
            },
            {"add": {"index": draft, "alias": self._live_alias, "filter": bodies.LIVE}},
        )
        self._draft = None
        for name in generations:
            self._server.request("DELETE", f"/{name}", tolerate={404})

    def close(self) -> None:
        self._server.close()

    def _change_aliases(self, *actions: Json) -> None:
        self._server.request("POST", "/_aliases", {"actions": actions})

    def _generations(self) -> dict[str, list[str]]:
        """Each index and its aliases. A namespace has no dot, so the pattern cannot reach another's."""
        found = self._server.request(
            "GET", f"/{self._live_alias}.*/_alias", params={"expand_wildcards": "all"}
        )
        return {name: list(entry["aliases"]) for name, entry in found.body.items()}

    def _exists(self) -> bool:
        if time.monotonic() >= self._checked_until:
            reply = self._server.request("GET", f"/{self._alias}/_mapping", tolerate={404})
            if reply.status == 404:
                return False
            for name, entry in reply.body.items():
                found = entry["mappings"].get("_meta", {}).get("format")
                if found not in range(1, INDEX_FORMAT + 1):
                    raise KraulError("index.other_format", index=self._alias, found=found, own=INDEX_FORMAT)
                if found < INDEX_FORMAT and name != self._generation:
                    self._upgrade(name)
                self._generation = name
            self._checked_until = time.monotonic() + _CHECK_SECONDS
        return True

    def _upgrade(self, old: str) -> None:
        """All processes that find the older index fill one draft, and the first to finish publishes it."""
        draft = f"{self._live_alias}.format{INDEX_FORMAT}"
        fresh = ElasticIndex(self._server, self._live_alias, draft)

        def copy() -> None:
            for items in constrained_batches(upgraded_items(self._server, old), _BULK_BYTES, strict=False):
                fresh._bulk(fresh._alias, list(items))

        with upgrading(self._server, old):
            fresh._create(draft)
            fresh.publish(copy)

    def _create_first(self) -> None:
        if self._draft:
            raise KraulError("index.draft_gone", index=self._draft)
        # All workers pick the same name, so one of them wins.
        first = f"{self._live_alias}.first"
        self._create(first)
        if not self._exists():
            raise KraulError("index.no_alias", index=first)

    def _create(self, name: str) -> None:
        def put(definition: Json) -> Reply:
            body = definition | {"aliases": {self._alias: {"filter": bodies.LIVE}}}
            return self._server.create_index(name, body)

        reply = put(bodies.index_definition())
        if "analyzer [german]" in reply.error:
            log.warning("The search server has no German analyzer. Only Kraul's own search will stem.")
            reply = put(bodies.index_definition("standard"))
        if reply.status == 400 and "resource_already_exists" not in reply.error:
            raise self._server.refusal(reply)

    def _bulk(self, alias: str, items: list[bytes]) -> None:
        """Writes the items, and sends those again that the server was too busy for."""
        rejected: list[Reply] = []
        # A successor that is gone was published or given up.
        settled = _SETTLED | {404} if alias == self._successor else _SETTLED
        for pause in (*_PAUSES, None):
            outcomes = self._send_bulk(alias, items)
            rejected += [outcome for outcome in outcomes if outcome.rejects_document]
            failed = [
                (item, outcome)
                for item, outcome in zip(items, outcomes, strict=True)
                if outcome.status not in settled and not outcome.rejects_document
            ]
            items = [item for item, _ in failed]
            causes = {outcome.status: outcome for _, outcome in failed}
            if not causes:
                break
            for status, cause in causes.items():
                if pause is None or status not in _BUSY | {404}:
                    raise self._server.refusal(cause)
            time.sleep(pause or 0)
            self._checked_until = 0 if 404 in causes else self._checked_until
            if 404 in causes and not self._exists():
                log.warning("The index %s was deleted. `kraul replay --index-only` refills it.", alias)
                self._create_first()
        if rejected and alias != self._successor:
            raise DocumentRejected(rejected[0].error)

    def _send_bulk(self, alias: str, items: list[bytes]) -> list[Reply]:
        params = {"require_alias": "true", "filter_path": "items.*.status,items.*.error"}
        reply = self._server.request("POST", f"/{alias}/_bulk", items, params=params, tolerate=_BUSY)
        if reply.status in _BUSY:
            return [reply] * len(items)
        return [Reply(item["index"]["status"], item["index"]) for item in reply.body["items"]]

    def _search(self, request: Json, *, with_variants: bool = False) -> Json:
        """Empty if there is no index. A search that met a swap halfway is made again."""
        for _ in range(3):
            if not self._exists():
                return {}
            params = {"allow_partial_search_results": "false"}
            # The alias hides the variants' documents.
            target = self._generation if with_variants else self._alias
            reply = self._server.request(
                "POST", f"/{target}/_search", request, params=params, tolerate={404, 500, 503}
            )
            if reply.status == 200:
                return reply.body
            self._checked_until = 0
        raise self._server.refusal(reply)
