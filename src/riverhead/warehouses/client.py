"""Define what the warehouses share that Riverhead reaches through a vendor's own client."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from riverhead.domain.errors import WarehouseError
from riverhead.warehouses.base import Warehouse


class ClientWarehouse(Warehouse):
    """All threads share one client, so a command logs in once, and asks for a second factor once."""

    is_kept = True
    _client: Any = None

    def log_in(self) -> None:
        def connect() -> None:
            self._client = self._client or self._connect()

        if not self._client:
            self._try_connect(connect)

    def close(self) -> None:
        if self._client:
            self._client.close()

    @abstractmethod
    def _connect(self) -> Any:
        """Return a client that has logged in."""

    @abstractmethod
    def _error_for(self, error: Exception) -> WarehouseError: ...

    @contextmanager
    def _session(self) -> Iterator[Any]:
        """Yield the client, with its errors translated."""
        self.log_in()
        began = monotonic()
        try:
            yield self._client
        except WarehouseError:
            raise
        except Exception as error:  # a client's errors, and those of HTTP beneath it, share no root
            is_late = monotonic() - began >= self.query_limits.timeout_seconds
            raise (self._timeout_error() if is_late else self._error_for(error)) from None
