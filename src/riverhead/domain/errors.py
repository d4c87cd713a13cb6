"""Errors that a user can fix. Their text is shown as it is, without a traceback."""


class RiverheadError(Exception):
    """Riverhead could not do what was asked."""


class NotFoundError(RiverheadError):
    """Something that was named does not exist. `command` lists what does, which a web page leaves out."""

    def __init__(self, message: str, command: str | None = None) -> None:
        super().__init__(f"{message}; see `riverhead {command}`" if command else message)
        self.message = message


class ServerError(RiverheadError):
    """A Riverhead server could not be reached, or refused. `lasting` says that the same request will fail again."""

    def __init__(self, message: str, *, lasting: bool = False) -> None:
        super().__init__(message)
        self.lasting = lasting


class ArtifactError(RiverheadError):
    """A file is not a readable dbt artifact."""


class StoreError(RiverheadError):
    """The store could not be reached, read or written."""


class WriteConflictError(StoreError):
    """Another process wrote to the store in a bucket first. Nothing was saved, and the change can be retried."""


class WarehouseError(RiverheadError):
    """The warehouse refused a query, or did not answer it in time."""


class NoSuchTableError(WarehouseError):
    pass


class OverLimitError(WarehouseError):
    """A query took, or would have billed, more than it may."""


class UnreachableError(WarehouseError):
    """There is no connection to the warehouse, so no table can be read."""


class MissingExtraError(RiverheadError):
    def __init__(self, purpose: str, extra: str) -> None:
        self.problem = f"{purpose} needs the `{extra}` extra, which is not installed"
        self.advice = f"In Riverhead's checkout, run: pip install '.[{extra}]'"
        super().__init__(f"{self.problem}. {self.advice}")


def cause_of(error: BaseException) -> str:
    """Describe an error for a message. A foreign error gets its type, and no path, since a page may show it."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error) if isinstance(error, RiverheadError) else repr(error)
