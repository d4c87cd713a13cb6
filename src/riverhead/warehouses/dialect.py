"""Define the SQL that differs between engines. The defaults are standard SQL, and each engine overrides some."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.generator import Generator

from riverhead.domain.errors import WarehouseError
from riverhead.domain.tables import Table, TableColumn, TypeClass
from riverhead.warehouses.types import TypeNames

# SQLGlot's root class has changed its name between the versions that we accept.
Sql = Any


def call(function: str, *arguments: Sql) -> Sql:
    """Call a function by the name that the engine knows. SQLGlot will not translate it."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def verbatim(sql: str) -> Sql:
    """Wrap SQL that is already in the engine's dialect, so that pretty-printing does not indent its strings."""
    return exp.Var(this=sql.replace("\n", Generator.SENTINEL_LINE_BREAK))


def cast(value: Sql, data_type: str) -> Sql:
    return call("CAST", exp.Alias(this=value, alias=verbatim(data_type)))


def text(value: str) -> Sql:
    return exp.Literal.string(value)


def number(value: float) -> Sql:
    return exp.Literal.number(value)


class Dialect:
    types = TypeNames()
    pseudo_columns: ClassVar[Mapping[str, TypeClass]] = {}
    # Types that can hold NaN, infinity, or a number whose square overflows.
    unbounded_types: tuple[str, ...] = ("real", "double")
    max_aggregates = 900  # in one query; a wider table takes several
    drops_leading_comments = False
    casts_booleans_to_text = True
    nests_with = True  # whether a subquery may begin with WITH
    sample_clause = "TABLESAMPLE SYSTEM ({})"  # it skips whole blocks, so that less is read
    random = "RANDOM()"  # from 0 to 1
    lag = "LAG"
    except_distinct = "EXCEPT"
    system_schemas: tuple[str, ...] = ("information_schema",)
    # The rest are for the tables that Riverhead writes.
    max_statement_bytes = 900_000  # several engines refuse a statement of a megabyte
    schema_keyword = "SCHEMA"
    table_options = ""
    stored_time = TypeClass.TIMESTAMP
    stored_types: ClassVar[dict[str, str]] = {
        "text": "VARCHAR",
        "integer": "INTEGER",
        "bigint": "BIGINT",
        "double": "DOUBLE PRECISION",
        "boolean": "BOOLEAN",
        "timestamp": "TIMESTAMP",
    }

    def __init__(self, name: str) -> None:
        self.name = name  # SQLGlot's name for it

    def render(self, tree: Sql) -> str:
        return str(tree.sql(dialect=self.name, pretty=True, normalize_functions=False, max_text_width=120))

    def quoted(self, *parts: str | None) -> str:
        return ".".join(exp.to_identifier(part, quoted=True).sql(dialect=self.name) for part in parts if part)

    def literal(self, value: str) -> str:
        return self._generator.literal_sql(text(value))

    @cached_property
    def _generator(self) -> Generator:
        return sqlglot.Dialect.get_or_raise(self.name).generator()

    def relation(self, table: Table) -> str:
        return table.relation_name or self.quoted(table.database, table.schema, table.name)

    def rows_of(self, table: Table, columns: Sequence[TableColumn]) -> str:
        """Return what follows FROM in a query that names some of these columns."""
        return self.relation(table)

    def exact(self, table: Table) -> Table:
        """Return the table as the warehouse spells it. An engine folds the names that dbt leaves unquoted."""
        if not table.relation_name:
            return table
        try:
            parts = exp.to_table(table.relation_name, dialect=self.name).parts
        except SqlglotError:
            raise WarehouseError(f"invalid table name: {table.relation_name}") from None
        *qualifier, name = (part.name if part.args.get("quoted") else self.folded(part.name) for part in parts)
        database, schema = [None, None, *qualifier][-2:]
        return Table(database, schema, name)

    def folded(self, name: str) -> str:
        return name

    def column(self, name: str, data_type: str) -> TableColumn:
        return TableColumn(name, data_type, self.types.type_class(data_type))

    def ordered(self, value: Sql, *, descending: bool = False) -> Sql:
        """Order by a value that is never null. The engine's default place for nulls is kept, which needs no clause."""
        nulls = sqlglot.Dialect.get_or_raise(self.name).NULL_ORDERING
        nulls_first = nulls != "nulls_are_last" and descending == (nulls == "nulls_are_large")
        return exp.Ordered(this=value, desc=descending or None, nulls_first=nulls_first)

    def as_double(self, value: Sql) -> Sql:
        return exp.Cast(this=value, to=exp.DataType.build("double"))

    def as_text(self, value: Sql) -> Sql:
        return exp.Cast(this=value, to=exp.DataType.build("text"))

    def as_instant(self, iso_text: Sql) -> Sql:
        """Cast ISO text to a timestamp with a time zone. Text without a zone is read as UTC."""
        return exp.Cast(this=iso_text, to=exp.DataType.build("timestamptz"))

    def length(self, value: Sql) -> Sql:
        """Return the length in characters."""
        return exp.Length(this=value)

    def variance(self, value: Sql) -> Sql:
        return call("VAR_SAMP", value)

    def is_smaller(self, value: Sql, limit: float) -> Sql:
        """Test whether the absolute value is below a limit. The result is false for NaN."""
        return exp.LT(this=call("ABS", value), expression=number(limit))

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        """Convert a time to seconds since 1970. A date, or a time without a zone, is read as UTC."""
        epoch = self.time_constant(datetime(1970, 1, 1), kind)  # noqa: DTZ001
        return self.as_double(exp.DateDiff(this=time, expression=epoch, unit=exp.var("SECOND")))

    def from_microseconds(self, value: Sql) -> Sql:
        return exp.Paren(this=exp.Div(this=self.as_double(value), expression=number(1_000_000), typed=True))

    def time_constant(self, reading: datetime, kind: TypeClass) -> Sql:
        """Return a constant of the column's type, so that the column needs no cast.

        For an instant, `reading` is in UTC.
        """
        if kind is TypeClass.DATE:
            return exp.Cast(this=text(reading.date().isoformat()), to=exp.DataType.build("date"))
        if kind is TypeClass.INSTANT:
            return self.as_instant(text(f"{reading}+00:00"))
        return self.as_timestamp(text(str(reading)))

    def as_timestamp(self, iso_text: Sql) -> Sql:
        return exp.Cast(this=iso_text, to=exp.DataType.build("timestamp"))
