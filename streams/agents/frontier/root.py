"""The two requests that decide for a whole shop: robots.txt and the root page."""

from datetime import datetime, timedelta

from streams.agents.frontier import freshness, labelling, pages, removal, sitemaps
from streams.agents.frontier.answers import MAX_REDIRECTS, RECHECK, Answer, answer_to, in_words
from streams.agents.frontier.ledger import Ledger
from streams.agents.frontier.rows import ROBOTS, Problem, RobotsState, Trouble
from streams.crawl import pacing
from streams.crawl.links import Skip, harmless, redirect_target
from streams.crawl.scope import Move, after_root_redirect, shop_of
from streams.crawl.urls import Url, same_page
from streams.events import Failure, GoneReason, UrlVisited

ROBOTS_LIFETIME = timedelta(hours=24)

_TROUBLE_BY_FAILURE = {
    Failure.PRIVATE_ADDRESS: Trouble.PRIVATE_ADDRESS,
    Failure.UNKNOWN_HOST: Trouble.UNKNOWN_HOST,
    Failure.BAD_CERTIFICATE: Trouble.BAD_CERTIFICATE,
    Failure.BOT_CHALLENGE: Trouble.BOT_CHALLENGE,
    Failure.CONNECTION_FAILED: Trouble.UNREACHABLE,
    Failure.TIMEOUT: Trouble.UNREACHABLE,
}
_ATTEMPTS_BY_TROUBLE = {
    Trouble.UNREACHABLE: pacing.ATTEMPTS,
    Trouble.ROBOTS_UNREACHABLE: pacing.ATTEMPTS,
    Trouble.UNKNOWN_HOST: 2,
}


def apply_robots(ledger: Ledger, visit: UrlVisited) -> None:
    shop, now, answer = ledger.shop, visit.finished_at, answer_to(visit)
    origin = visit.robots_of or Url.split(visit.url).origin
    known = ledger.state.get(ROBOTS, ledger.name, origin)
    hops = known.hops if known else 0
    robots = RobotsState(next_hop=f"{origin}/robots.txt", due_at=now + ROBOTS_LIFETIME)
    target = harmless(visit.location, base=visit.url) if visit.location else Skip.INVALID
    if answer in {Answer.MOVED, Answer.REDIRECTED} and hops < MAX_REDIRECTS and not isinstance(target, Skip):
        robots = RobotsState(next_hop=target, hops=hops + 1, text=known.text if known else None, due_at=now)
    elif answer is not Answer.TRY_AGAIN:
        # RFC 9309, section 2.3.1.3: a file that is unavailable (4xx, endless redirects) allows everything.
        robots.text = visit.robots_txt or ""
        shop.look_for_sitemaps = True
        if known and known.text is not None and known.text != robots.text:
            shop.reread_since = now
    elif origin in {shop.scope.origin, Url.split(shop.root.next_hop).origin}:
        # Section 2.3.1.4: an unreachable one forbids everything. That halts the shop and removes nothing.
        robots.due_at, robots.text = now, known.text if known else None
        _halt(ledger, _problem(visit, Trouble.ROBOTS_UNREACHABLE), now)
    ledger.state.put(ROBOTS, ledger.name, origin, robots)
    if origin == shop.scope.origin and (rules := ledger.robots(shop.scope.root)):
        shop.pace.crawl_delay = rules.crawl_delay
    sitemaps.look_for(ledger, now)


def apply(ledger: Ledger, visit: UrlVisited) -> None:
    root, now, answer = ledger.shop.root, visit.finished_at, answer_to(visit)
    if visit.url != root.next_hop:
        # The operator changed the address while the request was under way.
        return
    if answer in {Answer.MOVED, Answer.REDIRECTED}:
        _follow(ledger, visit, for_good=answer is Answer.MOVED)
    elif answer is Answer.FORBIDDEN:
        removal.excuse_the_forbidden(ledger, now)
        _halt(ledger, Problem(Trouble.BLOCKED, in_words(visit)), now)
    elif answer in {Answer.TRY_AGAIN, Answer.UNUSABLE}:
        _halt(ledger, _problem(visit, Trouble.UNREACHABLE), now)
    else:
        _arrive(ledger, visit)


def _arrive(ledger: Ledger, visit: UrlVisited) -> None:
    shop, root, now = ledger.shop, ledger.shop.root, visit.finished_at
    is_found = answer_to(visit) in {Answer.FOUND, Answer.UNCHANGED}
    former_home, root.home = root.home, visit.url if is_found else root.home
    pages.record(ledger, visit)
    if is_found:
        shop.problem = None
        if former_home and former_home not in {visit.url, root.entry}:
            ledger.make_due(former_home, now)
        labelling.announce_root(ledger)
    else:
        # The sitemaps may still lead to pages.
        is_disallowed = visit.failure is Failure.DISALLOWED
        shop.problem = Problem(Trouble.DISALLOWED if is_disallowed else Trouble.NO_ROOT_PAGE, in_words(visit))
    root.next_hop, root.hops, root.failures = root.entry, 0, 0
    root.due_at = now + min(RECHECK, freshness.longest_interval(shop))
    if shop.undecided and (visit.nothing_else_due or removal.is_over(ledger)):
        removal.decide(ledger, now)
    sitemaps.look_for(ledger, now)


def _follow(ledger: Ledger, visit: UrlVisited, *, for_good: bool) -> None:
    shop, root, now = ledger.shop, ledger.shop.root, visit.finished_at
    target = redirect_target(visit.url, visit.location or "", shop.system)
    if isinstance(target, Skip) or root.hops >= MAX_REDIRECTS:
        reason = target if isinstance(target, Skip) else Skip.REDIRECT_LOOP
        _halt(ledger, Problem(Trouble.BAD_REDIRECT, reason.value), now)
        return
    move, scope = after_root_redirect(shop.config.address, shop.scope, target)
    if move is not Move.WITHIN_THE_SHOP:
        accepted = shop.config.accepted_move
        is_new = root.home is None and move is Move.TO_ANOTHER_DOMAIN
        if not is_new and not (accepted and shop_of(accepted) == shop_of(target)):
            _halt(ledger, Problem(Trouble.MOVED, target), now)
            return
        shop.moved_to = scope.root
    pages.record(ledger, visit)
    if for_good:
        removal.remove(ledger, visit.url, GoneReason.MOVED, now)
    with ledger.editing(visit.url) as page:
        page.redirects_to = target
    if for_good and visit.url == root.entry:
        # The shop's own folder stays the way in: where it leads can change again, whatever the status.
        root.entry = scope.root if same_page(visit.url, scope.root) else target
    shop.scope, root.next_hop, root.hops = scope, target, root.hops + 1


def _problem(visit: UrlVisited, otherwise: Trouble) -> Problem:
    trouble = _TROUBLE_BY_FAILURE.get(visit.failure, otherwise) if visit.failure else otherwise
    return Problem(trouble, in_words(visit))


def _halt(ledger: Ledger, problem: Problem, now: datetime) -> None:
    """Nothing else is requested until the root has answered properly."""
    shop, root = ledger.shop, ledger.shop.root
    shop.problem = problem
    root.next_hop, root.hops = root.entry, 0
    root.failures += 1
    ledger.check_root(now)
    if root.failures < _ATTEMPTS_BY_TROUBLE.get(problem.trouble, 1):
        shop.pace.backoff_until = now + pacing.backoff(root.failures, shop.config.delay)
    else:
        shop.pace.backoff_until = now + pacing.deferral(root.failures)
        removal.expire_all(ledger, now)
