"""Binds each agent of the topology to its handler."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from streams import topology
from streams.agents import extractor, frontier, history, indexer, sitemap
from streams.events import Event
from streams.search.index import SearchIndex
from streams.state import State

Handler = Callable[[Sequence[Any], State], list[Event]]
"""A batch of events and the state in; events out, and changes to the state.

A handler reads no clock and never sleeps. Handling an event again changes nothing, and events of different
topics may come in any order.
"""


def handler_for(agent: topology.Agent, index: Callable[[], SearchIndex]) -> Handler:
    """The index is opened only for the agent that needs it."""
    if agent is topology.INDEXER:
        return partial(indexer.handle, index())
    handlers: dict[topology.Agent, Handler] = {
        topology.FRONTIER: frontier.handle,
        topology.SITEMAP: sitemap.handle,
        topology.EXTRACTOR: extractor.handle,
        topology.HISTORY: history.handle,
    }
    return handlers[agent]
