"""The embedded back end: one writing process, and any number of reading ones."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Self, TypeVar

import tantivy
from tantivy import Order, Query, Searcher, SearchResult

from streams.errors import KraulError
from streams.records import Record
from streams.search.backends.generations import Generations
from streams.search.backends.tantivy_queries import query_of
from streams.search.backends.tantivy_schema import LIVE, SCHEMA, counts, documents, entry_in, stored_term
from streams.search.clauses import AnyTerm, Clause, Field, Grouping, Number, among_pages, among_variants
from streams.search.index import Entry, Hits, IndexEvent, updated_entries

Answer = TypeVar("Answer")

_WRITER_MEMORY = 128_000_000


class _Generation:
    """One index folder, opened."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index = tantivy.Index.open(str(folder))
        self._index.config_reader("manual")
        self._loaded_commit = b""
        self._reloading = threading.Lock()
        self._writer: tantivy.IndexWriter | None = None

    def searcher(self) -> Searcher:
        # Tantivy's own watcher looks only twice a second, so a reader would miss what was just written.
        with self._reloading:
            commit = (self.folder / "meta.json").read_bytes()
            if commit != self._loaded_commit:
                self._index.reload()
                self._loaded_commit = commit
            return self._index.searcher()

    def write(self, events: Sequence[IndexEvent]) -> None:
        writer = self._writer = self._writer or self._take_writer()
        stored = self._entries(list({event.url for event in events}))
        updated = {url: documents(url, entry) for url, entry in updated_entries(stored, events).items()}
        # A writer that fails is not put back, which discards its half of a batch.
        self._writer = None
        for url, added in updated.items():
            if url in stored:
                writer.delete_documents_by_term("url", url)
                writer.delete_documents_by_term("variant_of", url)
            for each in added:
                writer.add_document(each)
        if updated:
            writer.commit()
        self._writer = writer

    def release_writer(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            # Every write was committed, so a merge that fails loses nothing.
            with suppress(ValueError):
                writer.wait_merging_threads()

    def _take_writer(self) -> tantivy.IndexWriter:
        try:
            writer = self._index.writer(_WRITER_MEMORY, num_threads=1)
            # A commit that was killed leaves files whose names the next one would use again.
            writer.garbage_collect_files()
            return writer
        except ValueError as error:
            if "LockBusy" not in str(error):
                raise
            raise KraulError("index.being_written", path=self.folder.parent) from None

    def _entries(self, urls: list[str]) -> dict[str, Entry]:
        return dict(_entries(self.searcher(), Query.term_set_query(SCHEMA, "url", urls), len(urls)))


class TantivyIndex:
    def __init__(self, generations: Generations, draft: Path | None = None) -> None:
        self._generations = generations
        self._draft = draft
        self._reading: _Generation | None = None
        self._writing: _Generation | None = None
        self._write_lock = threading.Lock()

    @classmethod
    def at(cls, root: Path) -> Self:
        return cls(Generations(root, lambda folder: tantivy.Index(SCHEMA, str(folder)), _copy_index))

    def write(self, events: Sequence[IndexEvent]) -> None:
        if not events:
            return
        target = nullcontext(self._draft) if self._draft else self._generations.holding_live()
        with self._write_lock, self._translating_errors(), target as folder:
            if self._writing is None or self._writing.folder != folder:
                self._release_writer()
                self._writing = _Generation(folder)
            self._writing.write(events)

    def refresh(self) -> None:
        """Readers see each commit at once."""

    def get(self, url: str) -> Record | None:
        query = Query.term_query(SCHEMA, "url", url, "basic").and_must_match(LIVE)
        found: list[Record] = self._read(
            lambda searcher: _records(searcher, searcher.search(query, 1).hits), []
        )
        return found[0] if found else None

    def records(self) -> Iterator[Record]:
        # A searcher keeps its files open, so it outlasts commits and rebuilds.
        searcher = self._read(lambda searcher: searcher, None)
        if searcher is None or not searcher.num_docs:
            return
        with self._translating_errors():
            hits = searcher.search(LIVE, searcher.num_docs, order_by_field="url", order=Order.Asc).hits
        for start in range(0, len(hits), 1000):
            with self._translating_errors():
                batch = _records(searcher, hits[start : start + 1000])
            yield from batch

    def top(self, clause: Clause, limit: int, order: Number | None = None) -> Hits:
        def search(searcher: Searcher) -> Hits:
            found = _search(searcher, among_pages(clause), limit, order, count=True)
            entries = [entry_in(searcher.doc(address)) for _, address in found.hits[:limit]]
            return Hits(
                found.count,  # type: ignore[attr-defined]
                [entry.record for entry in entries if entry.record],
                [entry.placements for entry in entries],
            )

        return self._read(search, Hits(0, [], []))

    def ranked(self, clause: Clause, limit: int, order: Number | None, by: Grouping) -> list[tuple[int, int]]:
        def search(searcher: Searcher) -> list[tuple[int, int]]:
            hits = _search(searcher, among_variants(clause), limit, order, count=False).hits
            numbers = searcher.fast_field_values(by.number, [address for _, address in hits])
            return [(int(number or 0), int(key)) for number, (key, _) in zip(numbers, hits, strict=True)]

        return self._read(search, [])

    def counts(
        self, clause: Clause, limits: Mapping[Field, int], by: Grouping | None = None
    ) -> dict[Field, dict[str, int]]:
        def count(searcher: Searcher) -> dict[Field, dict[str, int]]:
            query = query_of(among_variants(clause) if by else among_pages(clause), searcher)
            totals = counts(searcher, query, limits, by)
            return {
                field: dict(sorted(found.items(), key=lambda item: (-item[1], item[0]))[: limits[field]])
                for field, found in totals.items()
            }

        return self._read(count, {field: {} for field in limits})

    def frequencies(self, field: Field, terms: Sequence[str], exact_above: int = 0) -> dict[str, int]:
        def count(searcher: Searcher, term: str) -> int:
            # `doc_freq` is much quicker than a search, but it counts variants and deleted documents too.
            if (at_most := searcher.doc_freq(*stored_term(field, term))) <= exact_above:
                return at_most
            return int(searcher.search(query_of(among_pages(AnyTerm(field, (term,))), searcher), 1).count)  # type: ignore[attr-defined]

        return self._read(
            lambda searcher: {term: count(searcher, term) for term in terms}, dict.fromkeys(terms, 0)
        )

    @contextmanager
    def rebuild(self) -> Iterator["TantivyIndex"]:
        with self._generations.draft() as folder:
            fresh = TantivyIndex(self._generations, folder)
            try:
                yield fresh
            finally:
                fresh.close()

    def publish(self, catch_up: Callable[[], None] = lambda: None) -> None:
        def finish() -> None:
            catch_up()
            self.close()

        if self._draft:
            # The long merges of a whole rebuild end here, before the live index's writer has to wait.
            self.close()
            self._generations.publish(self._draft, finish)
            self._draft = None

    def close(self) -> None:
        with self._write_lock:
            self._release_writer()
        self._reading = None

    def _release_writer(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.release_writer()

    def _read(self, ask: Callable[[Searcher], Answer], if_empty: Answer) -> Answer:
        with self._translating_errors():
            while folder := self._draft or self._generations.live():
                try:
                    reading = self._reading
                    if reading is None or reading.folder != folder:
                        reading = self._reading = _Generation(folder)
                    return ask(reading.searcher())
                except (ValueError, OSError):
                    # Unless a rebuild has just replaced the folder, and removed it.
                    if self._draft or self._generations.live() == folder:
                        raise
        return if_empty

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # A panic in Rust has no class that could be imported.
            if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
                raise
            cause = " ".join(str(error).split())[:200]
            raise KraulError("index.unusable", path=self._generations.root, cause=cause) from None


def _search(
    searcher: Searcher, clause: Clause, limit: int, order: Number | None, *, count: bool
) -> SearchResult:
    query = query_of(clause, searcher)
    if limit and not order:
        return searcher.search(query, limit, count, weight_by_field="weight")
    # Tantivy cannot only count, but with an order it spares the scores, which cost the most.
    return searcher.search(
        query, limit or 1, count, order_by_field=order or Number.MOST_IMPORTANT, order=Order.Asc
    )


def _entries(searcher: Searcher, query: Query, most: int) -> Iterator[tuple[str, Entry]]:
    found = searcher.search(query, most or 1, count=False, order_by_field="url").hits
    # A variant's document has no URL.
    hits = [hit for hit in found if hit[0] is not None]
    # In the order of storage, so that each compressed block is read once.
    hits.sort(key=lambda hit: (hit[1].segment_ord, hit[1].doc))
    versions = searcher.fast_field_values("version", [address for _, address in hits])
    for (url, address), version in zip(hits, versions, strict=True):
        yield url, entry_in(searcher.doc(address), int(version or 0))


def _copy_index(old: Path, new: Path) -> None:
    """Indexes again the entries of an index of any format."""
    searcher = tantivy.Index.open(str(old)).searcher()
    writer = tantivy.Index.open(str(new)).writer(_WRITER_MEMORY, num_threads=1)
    for url, entry in _entries(searcher, Query.all_query(), searcher.num_docs):
        for each in documents(url, entry):
            writer.add_document(each)
    writer.commit()
    writer.wait_merging_threads()


def _records(searcher: Searcher, hits: Sequence[tuple[object, tantivy.DocAddress]]) -> list[Record]:
    return [record for _, address in hits if (record := entry_in(searcher.doc(address)).record)]
