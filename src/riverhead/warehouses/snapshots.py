"""Keep a warehouse open between the steps of a command, so that it copies a file or logs in only once."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from riverhead.warehouses.base import Limits, Warehouse


class Snapshots:
    def __init__(self) -> None:
        self._open: ExitStack | None = None
        self._kept: dict[Hashable, Warehouse] = {}

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Let all steps in the block read the same copies, and close them at its end."""
        try:
            with ExitStack() as self._open:
                yield
        finally:
            self._open, self._kept = None, {}

    @contextmanager
    def use(
        self, key: Hashable, limits: "Limits", connect: "Callable[[], AbstractContextManager[Warehouse]]"
    ) -> "Iterator[Warehouse]":
        """Yield the copy that is kept under a key, or else a new connection."""
        if kept := self._kept.get(key):
            kept.limits = limits
            try:
                yield kept
            finally:
                kept.interrupt()
            return
        with ExitStack() as stack:
            warehouse = stack.enter_context(connect())
            yield warehouse
            if self._open and warehouse.is_kept:
                self._kept[key] = warehouse
                self._open.push(stack.pop_all())
