"""A shop's flaws as advice to its owner, for the report page and for `kraul report`."""

from collections.abc import Iterable

from msgspec import Struct

from streams.views.findings import Flaw
from streams.web.language import Language


class Advice(Struct, frozen=True):
    flaw: str
    title: str
    advice: str
    count: int
    examples: tuple[str, ...]


def advise(flaws: Iterable[Flaw], language: Language) -> list[Advice]:
    """The gravest first, which is the order of the texts."""
    found = {flaw.name: flaw for flaw in flaws}
    return [
        Advice(name, text["title"], text["advice"], found[name].count, found[name].examples)
        for name, text in language.texts["owners"]["flaws"].items()
        if name in found
    ]
