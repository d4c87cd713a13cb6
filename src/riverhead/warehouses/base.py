"""Define the interface that every warehouse implements, and the behaviour that they share."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Event, Lock, Timer, local
from time import monotonic
from typing import Any, Literal, NamedTuple, TypeVar

import sqlglot
from sqlglot.errors import SqlglotError

from riverhead.domain.errors import OverLimitError, RiverheadError, UnreachableError, WarehouseError
from riverhead.domain.tables import Table, TableColumn, TableFacts, TableHints, Usage
from riverhead.warehouses.changes import BOUND_VIEWS, Change, Rename, apply_or_revert
from riverhead.warehouses.dialect import Dialect
from riverhead.warehouses.profiles import Target

T = TypeVar("T")
Feature = Literal["investigations", "publish"]
# A table's database, schema and name, and one of its columns.
ListedColumn = tuple[str | None, str, str, TableColumn]

_READ_START = re.compile(
    r"(?:[\s(]|--[^\n]*|/\*.*?\*/)*+(?:select|with|from|describe|show)\b", re.IGNORECASE | re.DOTALL
)
_MAX_MESSAGE_LENGTH = 500


class Limits(NamedTuple):
    timeout_seconds: float = 300
    max_bytes: int = 100 * 1024**3
    threads: int = 4
    writes: bool = False  # true only for `publish`
    may_lock: bool = False  # whether a reader may lock a database file, because that can disturb no build


class ResultSet(NamedTuple):
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    bytes_billed: int = 0


class _Meters(local):
    """This holds one thread's open meters, each with the most that its queries may cost."""

    open: tuple[tuple[Usage, float], ...] = ()


class Warehouse(ABC):
    """Runs queries on one target. It connects at its first query, and may be used from several threads."""

    dialect: Dialect
    renames_with_schema = True  # whether RENAME TO takes a name with its schema
    has_grants = True
    binds_views = False  # whether a view follows a table that is renamed, as on Postgres, whose catalog then says so
    fixes_view_columns = False  # whether a view that selects * breaks when its table's columns change
    moves_dependents = False  # whether `change_relations` carries grants and bound views over
    is_kept = False  # whether a command's steps share it, since it holds no lock and is costly to open again
    bills_bytes = False  # otherwise the cost of a query is its seconds
    lacks: tuple[Feature, ...] = ()

    def __init__(self, target: Target, limits: Limits) -> None:
        self.target, self.limits = target, limits
        self._meters = _Meters()
        self._connecting = Lock()
        self._has_connected = False
        self._connect_error: str | None = None
        self._stops: list[Callable[[], object]] = []

    @property
    def threads(self) -> int:
        """Return how many tables to scan in parallel."""
        return self.limits.threads

    @property
    def query_limits(self) -> Limits:
        """Return the limits of this thread's next query, which include what is left of its allowances."""
        left = min((allowance - self.cost_of(usage) for usage, allowance in self._meters.open), default=math.inf)
        if self.bills_bytes:
            return self.limits._replace(max_bytes=int(min(self.limits.max_bytes, left)))
        return self.limits._replace(timeout_seconds=min(self.limits.timeout_seconds, left))

    def cost_of(self, usage: Usage) -> float:
        return usage.bytes if self.bills_bytes else usage.seconds

    @contextmanager
    def metered(self, usage: Usage, allowance: float = math.inf) -> Iterator[None]:
        """Add this thread's queries to `usage`, and raise `OverLimitError` before its cost exceeds the allowance."""
        outer = self._meters.open
        self._meters.open = (*outer, (usage, allowance))
        try:
            yield
        finally:
            self._meters.open = outer

    @property
    def default_database(self) -> str | None:
        found = self.target.get("database", "dbname", "catalog", "project")
        return self.dialect.folded(str(found)) if found else None

    @property
    def default_schema(self) -> str | None:
        found = self.target.get("schema", "dataset")
        return str(found) if found else None

    def require(self, feature: Feature) -> None:
        """Refuse a feature whose SQL this engine does not take, before any of it is sent."""
        if feature in self.lacks:
            page = "docs/reference/warehouses.md"
            raise RiverheadError(f"Riverhead does not support {feature} on {self.target.type}; see {page}")

    @abstractmethod
    def log_in(self) -> None:
        """Connect now, so that the time it takes counts against no limit of queries."""

    def write(self, statements: Sequence[str], label: str) -> None:
        """Run statements that write, in one transaction if the engine has transactions."""
        assert self.limits.writes
        self._write([self._with_label(sql, label) for sql in statements])

    def change_relations(self, changes: Sequence[Change]) -> list[str]:
        """Make all of the changes or, if one fails, take back the others. Return warnings for the user."""
        apply_or_revert(changes, self._change)
        return []

    def views_reading(self, names: Sequence[str]) -> list[str]:
        """List the other views that are bound to relations with these names, in any schema."""
        if not self.binds_views:
            return []
        sql = BOUND_VIEWS.format(names=", ".join(self.dialect.literal(name) for name in names))
        return [".".join(row) for row in self.query(sql, "dependent views").rows]

    def broken_views(self, database: str | None, names: Sequence[str]) -> list[str]:
        """List a database's views that mention one of these names and cannot be read."""
        if not (self.fixes_view_columns and database):
            return []
        mentions = " OR ".join(f"LOWER(view_definition) LIKE {self.dialect.literal(f'%{name}%')}" for name in names)
        views = f"{self.dialect.quoted(database)}.information_schema.views"
        sql, broken = f"SELECT table_schema, table_name FROM {views} WHERE {mentions} ORDER BY 1, 2", []
        for schema, name in self.query(sql, "dependent views").rows:
            try:
                self.query(f"SELECT * FROM {self.dialect.relation(Table(database, schema, name))} LIMIT 0", "view")
            except WarehouseError:
                broken.append(f"{schema}.{name}")
        return broken

    def query(self, sql: str, label: str, max_rows: int | None = None) -> ResultSet:
        """Run one read-only statement. The label appears in the warehouse's query history."""
        statement, limits = self._read_statement(sql, label), self.query_limits
        if limits.timeout_seconds <= 0 or limits.max_bytes <= 0:
            raise OverLimitError("the budget for queries is spent")
        self.log_in()
        began, billed = monotonic(), 0
        try:
            answer = self._fetch(statement, max_rows)
            billed = answer.bytes_billed
            return answer
        finally:
            for usage, _ in self._meters.open:
                usage.add(Usage(1, monotonic() - began, billed))

    @abstractmethod
    def columns(self, table: Table) -> list[TableColumn]: ...

    def expression_type(self, table: Table, expression: str, columns: Sequence[TableColumn] = ()) -> TableColumn:
        """Return the type of a SQL expression over a table's columns, without reading any row."""
        sql = f"SELECT {expression} AS rh_value FROM {self.dialect.rows_of(table, columns)} WHERE 1 = 0"
        sql += f" AND ({required})" if (required := self.required_filter(table)) else ""
        return self.dialect.column(expression, self._result_type(sql, f"type of an expression in {table.full_name}"))

    def facts(self, table: Table, *, fresh: bool = False) -> TableFacts:
        """Return what the metadata knows. Unless it must be `fresh`, it may be as old as the connection."""
        return TableFacts()

    def hints(self, table: Table) -> TableHints:
        return TableHints()

    def required_filter(self, table: Table) -> str | None:
        """Return a condition that every row meets, if the engine refuses to read the table without one."""
        return None

    def tables(self, schemas: Sequence[str] = ()) -> dict[Table, list[TableColumn]]:
        """List the tables and views in some schemas, or in all if none is given.

        A schema is written `name` or `database.name`, in any letter case.
        """
        wanted: dict[str | None, set[str]] = {} if schemas else {None: set()}
        for written in schemas:
            qualifier, _, name = written.rpartition(".")
            wanted.setdefault(qualifier or None, set()).add(name.lower())
        found: dict[Table, list[TableColumn]] = {}
        for place, names in wanted.items():
            listed: dict[Table, list[TableColumn]] = {}
            for database, schema, name, column in self._list_columns(place, sorted(names)):
                if schema.lower() not in self.dialect.system_schemas:
                    listed.setdefault(Table(database, schema, name), []).append(column)
            found |= listed
        return found

    def same_type(self, declared: str, found: str) -> bool:
        return self.dialect.types.same(declared, found)

    def interrupt(self) -> None:
        """Stop the queries that other threads are waiting for."""
        for stop in self._stops.copy():
            with suppress(Exception):  # the query may have ended meanwhile
                stop()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _fetch(self, sql: str, max_rows: int | None) -> ResultSet: ...

    @abstractmethod
    def _write(self, statements: Sequence[str]) -> None: ...

    def _change(self, change: Change) -> None:
        if not isinstance(change, Rename):
            return self.write([change.statement(self.dialect)], "publish")
        try:
            self.write([self._rename_sql("TABLE", change.old, change.new)], "publish")
        except WarehouseError as as_table:  # no two engines' listings tell views from tables in the same way
            try:
                self._rename_view(change.old, change.new)
            except WarehouseError as as_view:
                raise WarehouseError("; ".join(dict.fromkeys(map(str, (as_table, as_view))))) from None

    def _rename_sql(self, kind: str, old: Table, new: Table) -> str:
        """Return the statement that renames a TABLE or a VIEW within its schema."""
        name = self.dialect.relation(new) if self.renames_with_schema else self.dialect.quoted(new.name)
        return f"ALTER {kind} {self.dialect.relation(old)} RENAME TO {name}"

    def _rename_view(self, old: Table, new: Table) -> None:
        if (lookup := self._view_definition_sql(old)) is None:
            return self.write([self._rename_sql("VIEW", old, new)], "publish")
        if not (found := self.query(lookup, f"definition of {old.full_name}").rows):
            raise WarehouseError(f"{old.full_name} is not a view")
        self.write([f"CREATE VIEW {self.dialect.relation(new)} AS {found[0][0]}\n"], "publish")
        try:
            self.write([f"DROP VIEW {self.dialect.relation(old)}"], "publish")
        except WarehouseError:
            self.write([f"DROP VIEW {self.dialect.relation(new)}"], "publish")
            raise

    def _view_definition_sql(self, view: Table) -> str | None:
        """Return a query for a view's definition if the engine cannot rename views, so that they are copied."""
        return None

    @abstractmethod
    def _result_type(self, sql: str, label: str) -> str:
        """Return the type of a query's only column."""

    @abstractmethod
    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        """List the columns of every table in order. The schemas are given in lower case."""

    def _list_columns_from(self, view: str, condition: str, data_type: str = "data_type") -> list[ListedColumn]:
        """List columns from a view that has the shape of information_schema.columns."""
        sql = (
            f"SELECT table_catalog, table_schema, table_name, column_name, {data_type} FROM {view} "
            f"WHERE {condition} ORDER BY 1, 2, 3, ordinal_position"
        )
        rows = self.query(sql, "list of tables").rows
        return [(database, schema, table, self.dialect.column(*column)) for database, schema, table, *column in rows]

    def _in_condition(self, column: str, names: Sequence[str]) -> str:
        return f"LOWER({column}) IN ({', '.join(map(self.dialect.literal, names))})" if names else "1 = 1"

    def _read_statement(self, sql: str, label: str) -> str:
        sql = sql.strip().removesuffix(";")
        # Not every engine has read-only sessions, and users' SQL is part of ours.
        if not _READ_START.match(sql) or (";" in sql and self._has_a_separator(sql)):
            raise WarehouseError("the SQL must be a single read-only statement, such as one SELECT")
        return self._with_label(sql, label)

    def _with_label(self, sql: str, label: str) -> str:
        message = re.sub(r"[^\w .,:-]", "_", label)
        comment = f"/* riverhead: {message} */"
        return f"{sql}\n{comment}" if self.dialect.drops_leading_comments else f"{comment} {sql}"

    def _has_a_separator(self, sql: str) -> bool:
        try:
            return any(token.token_type.name == "SEMICOLON" for token in sqlglot.tokenize(sql, self.dialect.name)[:-1])
        except SqlglotError:
            return True

    def _try_connect(self, connect: Callable[[], T]) -> T:
        """Call `connect`, and remember a failure of the first connection.

        A warehouse that never answered is not tried again for each table: that is slow, and can lock an account.
        """
        with self._connecting:
            if self._connect_error:
                raise UnreachableError(self._connect_error)
            try:
                connection = connect()
            except Exception as error:  # given a bad setting, drivers raise more than their own errors
                cause = str(error) if isinstance(error, UnreachableError) else self._error_text(error)
                failure = f"cannot connect to {self.target.type}: {cause}"
                self._connect_error = None if self._has_connected else failure
                raise (WarehouseError if self._has_connected else UnreachableError)(failure) from None
            self._has_connected = True
            return connection

    @contextmanager
    def _interruptible(self, stop: Callable[[], object]) -> Iterator[None]:
        self._stops.append(stop)
        try:
            yield
        finally:
            self._stops.remove(stop)

    def _error_text(self, error: object) -> str:
        return " ".join(self.target.mask(str(error)).split())[:_MAX_MESSAGE_LENGTH]

    def _timeout_error(self) -> OverLimitError:
        seconds = self.query_limits.timeout_seconds
        return OverLimitError(f"the query timed out after {seconds:g} s; raise monitoring.timeout_seconds")


@contextmanager
def deadline(seconds: float, stop: Callable[[], object]) -> Iterator[Event]:
    """Call `stop` from another thread when the time is up, and set the event that is yielded."""
    passed = Event()

    def expire() -> None:
        passed.set()
        stop()

    timer = Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield passed
    finally:
        timer.cancel()
        timer.join()
