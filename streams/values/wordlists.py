"""Builds sets and regular expressions from lists of words in one string."""

import re
from functools import lru_cache

REMEMBERED_WORDS = 20_000
"""The size of each cache by word. Names and numbers fill any size in the end, so it is kept small."""

_REMEMBERED_TEXTS = 4096


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


def either(phrases: str) -> str:
    """A pattern for any of the phrases, which are patterns themselves, separated by ", "."""
    return f"(?:{'|'.join(re.split(r',[ ]', ' '.join(phrases.split())))})"


class CachedPattern:
    """A pattern for short texts that remembers its answers, since shops repeat their menus and labels."""

    def __init__(self, pattern: str) -> None:
        compiled, remembering = re.compile(pattern), lru_cache(_REMEMBERED_TEXTS)
        self.search = remembering(compiled.search)
        self.match = remembering(compiled.match)
        self.fullmatch = remembering(compiled.fullmatch)
