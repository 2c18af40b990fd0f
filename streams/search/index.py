"""What every search back end offers."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from streams.events import PageExtracted, PageGone
from streams.records import Record
from streams.settings import Settings


class SearchIndex(Protocol):
    """A back end that cannot be reached or opened raises `KraulError`."""

    def write(self, events: Sequence[PageExtracted | PageGone]) -> None:
        """Keeps the highest version of each URL, a gone one as a hidden tombstone. Durable on return."""

    def refresh(self) -> None:
        """Makes all that was written visible to every reader."""

    def get(self, url: str) -> Record | None:
        """The live record of a URL."""

    def records(self) -> Iterator[Record]:
        """Every live record, in the order of the URLs."""

    def close(self) -> None: ...


def open_index(settings: Settings) -> SearchIndex:
    raise NotImplementedError
