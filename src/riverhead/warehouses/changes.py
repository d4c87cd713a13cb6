"""Describe changes to a schema's relations, each with its reverse, so that they can be undone without a transaction."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from riverhead.domain.errors import WarehouseError
from riverhead.domain.tables import Table
from riverhead.warehouses.dialect import Dialect

# For engines with the catalog of Postgres.
BOUND_VIEWS = """
    SELECT DISTINCT n.nspname, v.relname FROM pg_class t JOIN pg_depend d ON d.refobjid = t.oid
    JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class v ON v.oid = r.ev_class
    JOIN pg_namespace n ON n.oid = v.relnamespace
    WHERE t.relname IN ({names}) AND v.relname NOT IN ({names}) ORDER BY 1, 2
"""


class HalfChangedError(WarehouseError):
    """A change failed, and so did taking back those before it."""


@dataclass(frozen=True)
class Rename:
    old: Table
    new: Table

    def reverse(self) -> "Rename":
        return Rename(self.new, self.old)


@dataclass(frozen=True)
class CreateView:
    view: Table
    creation: str

    def statement(self, dialect: Dialect) -> str:
        return self.creation

    def reverse(self) -> "DropView":
        return DropView(self.view, self.creation)


@dataclass(frozen=True)
class DropView:
    view: Table
    creation: str

    def statement(self, dialect: Dialect) -> str:
        return f"DROP VIEW {dialect.relation(self.view)}"

    def reverse(self) -> CreateView:
        return CreateView(self.view, self.creation)


Change = Rename | CreateView | DropView


def apply_or_revert(changes: Sequence[Change], apply: Callable[[Change], None]) -> None:
    for position, change in enumerate(changes):
        try:
            apply(change)
        except BaseException as failure:  # Ctrl-C too
            with suppress(WarehouseError):  # it may have taken effect, though its answer was lost
                apply(change.reverse())
            try:
                for made in reversed(changes[:position]):
                    apply(made.reverse())
            except WarehouseError as error:
                cause = str(failure) or "interrupted"
                raise HalfChangedError(f"{cause}. Taking back the earlier changes failed too: {error}") from None
            raise
