"""The operator's word on pairs of offers, ready for looking up."""

from collections.abc import Iterable

from streams.events import MatchDecided


class Decisions:
    def __init__(self, events: Iterable[MatchDecided] = ()) -> None:
        self._by_reference: dict[str, list[tuple[tuple[str, ...], MatchDecided]]] = {}
        for event in {event.key: event for event in events}.values():
            for own, other in ((event.left, event.right), (event.right, event.left)):
                for reference in own:
                    self._by_reference.setdefault(reference, []).append((other, event))

    def same(self, left: tuple[str, ...], right: tuple[str, ...]) -> bool | None:
        """The latest word on this pair, under any URL or id that its two sides have had."""
        if not self._by_reference:
            return None
        said = [event for other, event in self._about(left) if not set(other).isdisjoint(right)]
        return max(said, key=lambda event: event.decided_at).same if said else None

    def partners(self, references: tuple[str, ...]) -> set[str]:
        """The references of all that were ever called the same as this."""
        return {reference for other, event in self._about(references) if event.same for reference in other}

    def mention(self, references: tuple[str, ...]) -> bool:
        return any(reference in self._by_reference for reference in references)

    def _about(self, references: tuple[str, ...]) -> list[tuple[tuple[str, ...], MatchDecided]]:
        return [entry for reference in references for entry in self._by_reference.get(reference, ())]
