"""Settings of glibc's allocator, for the whole process. With another C library, they do nothing."""

import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_KEPT_BYTES = 32 * 1024 * 1024


def keep_freed_memory() -> None:
    """A page takes megabytes. glibc would hand them back, for the next page to fault them in again."""
    _set(_M_TRIM_THRESHOLD, _KEPT_BYTES)
    _set(_M_MMAP_THRESHOLD, _KEPT_BYTES // 4)


def release_freed_memory() -> None:
    """By itself, glibc hands back only the end of its heap, and keeps the gaps that large batches leave."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def share_memory_among_threads() -> None:
    """Tantivy starts a thread for each commit, and each would fill an arena of its own, up to eight a core.

    It must be called before the first threads start.
    """
    _set(_M_ARENA_MAX, 2)


def _set(option: int, value: int) -> None:
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(option, value)
