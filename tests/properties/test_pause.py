"""The real schedule and frontier, against a shop that answers at random, on a clock that the test moves."""

from datetime import timedelta
from itertools import cycle
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from streams.agents.bodies import pack
from streams.agents.fetcher.responses import Response
from streams.agents.fetcher.visit_events import events_of
from streams.agents.frontier.schedule import Wait, next_step
from streams.events import Failure, Purpose
from tests.support.shop import page
from tests.support.simulation import Simulation

SHOP = "tee.example"
PAGE = pack(page("/a", "/b", "/c").encode())


class Turn(NamedTuple):
    status: int | None
    takes: float
    retry_after: int | None
    operator_asks: str | None


turns = st.builds(
    Turn,
    st.sampled_from([200, 200, 200, 200, 301, 302, 403, 404, 429, 503, None]),
    st.sampled_from([0, 0.1, 0.7, 29]),
    st.none() | st.integers(0, 5000),
    st.sampled_from([None, None, "crawl_requested_at", "refresh_requested_at"]),
)


def respond(request, turn, now, robots):
    end = now + timedelta(seconds=turn.takes)
    if turn.status is None:
        return Response(now, end, failure=Failure.TIMEOUT)
    if turn.status == 200:
        return Response(now, end, 200, body=robots if request.purpose is Purpose.ROBOTS else PAGE)
    headers = [("location", "/b")] + [("retry-after", str(turn.retry_after))] * (turn.retry_after is not None)
    return Response(now, end, turn.status, tuple(headers))


@settings(max_examples=60)
@given(st.lists(turns, min_size=1, max_size=12), st.floats(0, 200), st.integers(0, 300))
def test_no_answer_and_no_new_crawl_cuts_the_pause_short(script, delay, crawl_delay):
    robots = pack(f"User-agent: *\nCrawl-delay: {crawl_delay}".encode())
    crawl = Simulation(answer=None)
    crawl.add(SHOP, delay=delay)
    not_before, asked_for, requests, script = crawl.now, 0, 0, cycle(script)
    while requests < 20:
        step = next_step(crawl.store, SHOP, crawl.now)
        if isinstance(step, Wait):
            assert step.until > crawl.now, "a shop is never given up, and waiting is never a busy loop"
            crawl.now = step.until
            continue
        assert crawl.now >= not_before
        turn, requests = next(script), requests + 1
        response = respond(step, turn, crawl.now, robots)
        crawl.now = response.finished_at
        crawl.publish(events_of(step, response))
        if step.purpose is Purpose.ROBOTS:
            asked_for = crawl_delay if turn.status == 200 else 0
        retry_after = int(response.header("retry-after") or 0)
        strain = 2 * turn.takes if turn.takes > 0.5 else 0
        not_before = crawl.now + timedelta(seconds=max(delay, asked_for, retry_after, strain))
        if turn.operator_asks:
            crawl.change(SHOP, **{turn.operator_asks: crawl.now})
