"""Picks the best of the texts that link to a page, whatever order they were found in."""

import re

from msgspec import Struct

_SAYS_NOTHING = re.compile(
    r"[\W\d]*((mehr|weiter(e|lesen)?|zur[üu]ck|hier|klicken|details?|infos?|informationen|erfahren|lesen|ansehen"
    r"|anzeigen|entdecken|jetzt|kaufen|bestellen|alle|zum|zur|zu|den|artikel|produkte?|seite|n[äa]chste|vorherige"
    r"|bild|link|logo|more|read|learn|click|here|view|show|see|all|shop|buy|now|next|previous|back|page)\b[\W\d]*)*",
    re.IGNORECASE,
)
_PRICE = re.compile(r"[€$£]|\b(EUR|CHF)\b")
_MAX_HEADING_LENGTH = 80


class LinkLabel(Struct, frozen=True):
    text: str
    in_menu: bool
    source: str

    @property
    def merit(self) -> tuple[bool, bool, bool, int, str, str]:
        """A total order. A card's whole text has a price in it or is long; a name's fullest form is best."""
        fits = len(self.text) <= _MAX_HEADING_LENGTH
        length = len(self.text) if fits else -len(self.text)
        return (not _PRICE.search(self.text), fits, self.in_menu, length, self.text, self.source)


def says_something(text: str) -> bool:
    return _SAYS_NOTHING.fullmatch(text) is None


def better_label(known: LinkLabel | None, offered: LinkLabel) -> LinkLabel:
    # A page that has renamed its link takes the old text back.
    if known is None or known.source == offered.source:
        return offered
    return max(known, offered, key=lambda label: label.merit)
