"""Cache what a server derives from a scope's nodes between requests, for as long as the nodes are unchanged."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import Connection, func, select

from riverhead.store.nodes import IN_PROJECT
from riverhead.store.schema import nodes

T = TypeVar("T")


class ScopeCache:
    def __init__(self) -> None:
        self.entries: dict[tuple[int, object], tuple[object, Any]] = {}  # a stamp and a value, by scope and loader
        self.lock = threading.Lock()


def load_cached(
    db: Connection, scope_id: int, load: Callable[[Connection, int], T], *, nodes_unchanged: bool = False
) -> T:
    """Return what `load` returns, from the store's cache if it has one. The caller must not change the value.

    A transaction that writes may be rolled back, so it uses the cache only if it has left the nodes unchanged.
    """
    options = db.get_execution_options()
    cache: ScopeCache | None = options.get("scope_cache")
    if cache is None or (options["writes"] and not nodes_unchanged):
        return load(db, scope_id)
    sums = (func.sum(column) for column in nodes.c["id", "definition_id", "compiled_id"])
    query = select(*sums, func.max(nodes.c.state_since), func.count().filter(IN_PROJECT))
    stamp = tuple(db.execute(query.where(nodes.c.scope_id == scope_id)).one())
    with cache.lock:
        if cache.entries.get((scope_id, load), (None,))[0] != stamp:
            cache.entries[scope_id, load] = stamp, load(db, scope_id)
        value: T = cache.entries[scope_id, load][1]
    return value
