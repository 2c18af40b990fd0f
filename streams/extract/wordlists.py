"""Lists of words, written as compactly as prose."""


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())
