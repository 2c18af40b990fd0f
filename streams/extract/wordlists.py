"""Builds sets and regular expressions from lists of words in one string."""

import re


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


def either(phrases: str) -> str:
    """A pattern for any of the phrases, which are patterns themselves, separated by ", "."""
    return f"(?:{'|'.join(re.split(r',[ ]', ' '.join(phrases.split())))})"
