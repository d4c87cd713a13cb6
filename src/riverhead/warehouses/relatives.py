"""Connect to the engines that share their SQL with others, through their own dbt adapters."""

from sqlglot import exp

from riverhead.domain.tables import TypeClass
from riverhead.warehouses.adapter import AdapterWarehouse
from riverhead.warehouses.dialect import Dialect, Sql, call, cast, number, text, verbatim
from riverhead.warehouses.postgres import PostgresDialect, timeout_setting
from riverhead.warehouses.trino import TrinoDialect
from riverhead.warehouses.types import TypeNames


class PostgresRelative(AdapterWarehouse):
    dialect: Dialect = PostgresDialect("postgres")
    keeps_connections = True
    has_server_timeout = True
    end_statement = "ROLLBACK"
    renames_with_schema = False
    begin_statement = "BEGIN READ ONLY"  # this transaction is never committed

    def _session_statements(self) -> list[str]:
        settings = ["SET timezone TO 'UTC'", f"SET statement_timeout TO {timeout_setting(self.query_limits)}"]
        keep_role = ["COMMIT"] if self.target.get("role") else []  # or the first rollback would undo dbt's SET ROLE
        return [*keep_role, *([] if self.limits.writes else [self.begin_statement]), *settings]


class Athena(AdapterWarehouse):
    dialect = TrinoDialect("trino")
    lacks = ("publish",)  # its tables need a place in S3, and DDL of another dialect


class TransactSqlDialect(Dialect):
    types = TypeNames({"timestamp": "rowversion", "smalldatetime": "timestamp", "money": "decimal(19,4)"})
    unbounded_types = ()  # it has no NaN
    nests_with = False
    system_schemas = ("information_schema", "sys")

    def length(self, value: Sql) -> Sql:
        # LEN leaves out trailing spaces, and a sum of INT overflows.
        padded = call("LEN", exp.Add(this=value, expression=text(".")))
        return exp.Paren(this=exp.Sub(this=cast(padded, "BIGINT"), expression=number(1)))

    def variance(self, value: Sql) -> Sql:
        return call("VAR", value)

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        epoch = cast(text("1970-01-01"), "DATETIME2")
        return self.from_microseconds(call("DATEDIFF_BIG", verbatim("microsecond"), epoch, time))


class SqlServer(AdapterWarehouse):
    dialect = TransactSqlDialect("tsql")
    lacks = ("investigations", "publish")
