"""Lists of words, written as compactly as prose."""

import re


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


def either(phrases: str) -> str:
    """A pattern for any of the phrases, which are patterns themselves, parted by a comma and a space."""
    return f"(?:{'|'.join(re.split(r',[ ]', ' '.join(phrases.split())))})"
