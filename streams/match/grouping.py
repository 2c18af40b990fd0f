"""Divides offers into products. The result depends on the offers alone, never on their order."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import NamedTuple

from streams.match.differences import Difference
from streams.match.offers import Offer
from streams.match.verdicts import Reason, Verdict

Judge = Callable[[Offer, Offer], Verdict]

CLEAR_LEAD = 0.05
"""How much higher than a rival's a match's score must be."""
_VARIANTS = {Difference.COLOUR, Difference.SIZE, Difference.PACK, Difference.GTIN}


class Link(NamedTuple):
    a: Offer
    b: Offer
    verdict: Verdict


def has_rival(partner: Offer, sure: Mapping[Offer, Verdict], judge: Judge) -> bool:
    """Whether an offer that matches `partner` matches another product just as well.

    `sure` has all of that offer's sure matches. A name with no colour fits the black and the white one, and
    so is neither.
    """
    verdict = sure[partner]
    if verdict.reason in {Reason.OPERATOR, Reason.GTIN}:
        return False
    for rival, rivals_verdict in sure.items():
        if rival is partner or rivals_verdict.rank[0] > verdict.rank[0]:
            continue
        between = judge(partner, rival)
        if between.is_contradiction and between.difference in _VARIANTS:
            return True
        is_close = (
            rivals_verdict.rank[0] < verdict.rank[0] or rivals_verdict.score > verdict.score - CLEAR_LEAD
        )
        if is_close and _are_two_articles_of_a_shop(partner, rival, between):
            return True
    return False


def group(matches: Mapping[Offer, Mapping[Offer, Verdict]], judge: Judge) -> list[list[Link]]:
    """Each offer's sure matches in; the links that hold each product together out, strongest first.

    Equal identifiers and titles join freely. A model code joins two groups only if it ties every part of
    one to every part of the other, so near matches form no chains.
    """
    links = [
        Link(a, b, verdict)
        for a, sure in matches.items()
        for b, verdict in sure.items()
        if a.url < b.url and not (has_rival(b, sure, judge) or has_rival(a, matches[b], judge))
    ]
    links.sort(key=lambda link: (link.verdict.rank, link.a.url, link.b.url))
    groups = {offer: _Group([[offer]], []) for offer in matches}
    for link in links:
        one, other = groups[link.a], groups[link.b]
        if one is not other and (joined := _join(one, other, link, judge)):
            groups |= dict.fromkeys(joined.offers(), joined)
    return [each.links for each in {id(each): each for each in groups.values()}.values() if each.links]


class _Group(NamedTuple):
    parts: list[list[Offer]]
    """Each holds offers with an identifier or title in common."""
    links: list[Link]

    def offers(self) -> Iterable[Offer]:
        return (offer for part in self.parts for offer in part)


def _join(one: _Group, other: _Group, link: Link, judge: Judge) -> _Group | None:
    reason = link.verdict.reason
    for a, b in product(one.offers(), other.offers()):
        between = judge(a, b)
        if between.reason is Reason.OPERATOR and not between.is_sure:
            return None
        if reason is not Reason.OPERATOR and (
            between.rules_out or _are_two_articles_of_a_shop(a, b, between)
        ):
            return None
    links = [*one.links, *other.links, link]
    if reason is not Reason.MODEL:
        return _Group([[*one.offers(), *other.offers()]], links)
    for part, other_part in product(one.parts, other.parts):
        if not any(judge(a, b).is_sure for a, b in product(part, other_part)):
            return None
    return _Group([*one.parts, *other.parts], links)


def _are_two_articles_of_a_shop(a: Offer, b: Offer, between: Verdict) -> bool:
    """A shop lists a product once, unless its GTIN, or its title and price, say otherwise."""
    if a.shop != b.shop:
        return False
    is_twin = between.reason is Reason.TITLE and a.features.price == b.features.price
    return not (between.is_sure and (is_twin or between.reason in {Reason.OPERATOR, Reason.GTIN}))
