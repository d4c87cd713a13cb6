"""Which macros a node uses."""

from collections.abc import Iterable, Mapping

from riverhead.domain.definitions import ProjectNode


def macros_called(callers: Iterable[str], nodes: Mapping[str, ProjectNode]) -> set[str]:
    """Directly, or through other macros."""
    called: set[str] = set()
    queue = list(callers)
    for caller in queue:
        new = set(nodes[caller].macros) - called if caller in nodes else set()
        called |= new
        queue += new
    return called
