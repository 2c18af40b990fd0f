"""A cache for millions of values, at eight bytes each."""

from collections.abc import Hashable
from mmap import mmap


class HashSet:
    """Keeps only the 64-bit hash of each value, and forgets a value when another takes its slot.

    Processes that are forked later share its memory.
    """

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._hashes = memoryview(mmap(-1, 8 * slots)).cast("q")

    def __contains__(self, value: Hashable) -> bool:
        hashed = hash(value)
        return self._hashes[hashed % self._slots] == hashed

    def add(self, value: Hashable) -> None:
        hashed = hash(value)
        self._hashes[hashed % self._slots] = hashed
