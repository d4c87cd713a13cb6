"""Connect to BigQuery through Google's Python client."""

import base64
import json
import math
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any, ClassVar

from riverhead.domain.errors import NoSuchTableError, OverLimitError, UnreachableError, WarehouseError
from riverhead.domain.formats import plural
from riverhead.domain.tables import Table, TableColumn, TableFacts, TableHints, TypeClass
from riverhead.warehouses.base import Limits, ListedColumn, ResultSet
from riverhead.warehouses.client import ClientWarehouse
from riverhead.warehouses.dialect import Dialect, Sql, call, cast, text
from riverhead.warehouses.profiles import Target
from riverhead.warehouses.types import TypeNames

_INTEGERS = ("int", "integer", "smallint", "tinyint", "byteint")
_SCOPES = [f"https://www.googleapis.com/auth/{name}" for name in ("bigquery", "cloud-platform", "drive")]
_SQL_NAMES = {"INTEGER": "INT64", "FLOAT": "FLOAT64"}  # the API has the names of legacy SQL
_REQUEST_SECONDS = 30
_LISTING_THREADS = 8
_LIMIT_ADVICE = "The limit is the lower of monitoring.max_gigabytes and the profile's maximum_bytes_billed."


class BigQueryDialect(Dialect):
    types = TypeNames(
        dict.fromkeys(_INTEGERS, "bigint") | {"timestamp": "timestamptz", "bigdecimal": "bignumeric"},
        {r"\([\d,]+\)": ""},
    )
    random = "RAND()"
    except_distinct = "EXCEPT DISTINCT"
    pseudo_columns: ClassVar[Mapping[str, TypeClass]] = {
        "_partitiontime": TypeClass.INSTANT,
        "_partitiondate": TypeClass.DATE,
    }
    stored_types = Dialect.stored_types | {"text": "STRING", "double": "FLOAT64", "boolean": "BOOL"}
    stored_types |= {"integer": "INT64", "bigint": "INT64"}
    stored_time = TypeClass.INSTANT
    max_statement_bytes = 250_000  # a longer list of values is refused as too complex
    sample_clause = "TABLESAMPLE SYSTEM ({} PERCENT)"

    def exact(self, table: Table) -> Table:
        """Strip the quotes only. BigQuery folds no names, and a project's name can contain a dot."""
        database, schema = (part and part.strip("`") for part in (table.database, table.schema))
        return Table(database, schema, table.name.strip("`"))

    def rows_of(self, table: Table, columns: Sequence[TableColumn]) -> str:
        # A name that is both the table's and a column's would mean the whole row.
        clashes = any(column.name.lower() == self.exact(table).name.lower() for column in columns)
        return self.relation(table) + (" AS rh_table" if clashes else "")

    def as_instant(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "TIMESTAMP")

    def as_timestamp(self, iso_text: Sql) -> Sql:
        return cast(iso_text, "DATETIME")

    def seconds(self, time: Sql, kind: TypeClass) -> Sql:
        instant = time if kind is TypeClass.INSTANT else call("TIMESTAMP", time, text("UTC"))
        return self.from_microseconds(call("UNIX_MICROS", instant))


class BigQuery(ClientWarehouse):
    """Reads metadata through the API, and prices each query by a dry run. Neither is billed."""

    dialect = BigQueryDialect("bigquery")
    renames_with_schema = False
    bills_bytes = True

    def __init__(self, target: Target, limits: Limits) -> None:
        super().__init__(target, limits)
        self._metadata, self._listing = cache(self._read_metadata), cache(self._read_listing)

    def columns(self, table: Table) -> list[TableColumn]:
        return list(map(self._column, self._metadata(table).schema))

    def facts(self, table: Table, *, fresh: bool = False) -> TableFacts:
        found = (self._read_metadata if fresh else self._metadata)(table)
        # Neither figure allows for the rows that are still in the streaming buffer.
        is_exact = found.table_type == "TABLE" and not found.streaming_buffer and not self._shards(table)
        return TableFacts(found.num_rows, found.modified) if is_exact else TableFacts()

    def hints(self, table: Table) -> TableHints:
        found = self._metadata(table)
        if self._shards(table):
            return TableHints(partition_column=self._date_of_shard(table))
        if found.table_type != "TABLE":
            return TableHints()
        column = found.time_partitioning and _partition_column(found)
        version = None if found.streaming_buffer else str(found.modified)
        return TableHints(found.num_rows, version, column, bool(column and self.required_filter(table)))

    def required_filter(self, table: Table) -> str | None:
        found = self._metadata(table) if table.schema else None
        if not (found and found.require_partition_filter and (name := _partition_column(found))):
            return None
        kinds = {field.name: field.field_type for field in found.schema}
        column = self.dialect.quoted(name) if name in kinds else name
        least = f"{kinds.get(name, 'TIMESTAMP')} '0001-01-01'" if found.time_partitioning else str(-(2**63))
        return f"{column} IS NULL OR {column} >= {least}"

    def _read_metadata(self, table: Table) -> Any:
        """Return a table's metadata. A wildcard has that of its newest table, which also gives a query its columns."""
        exact, shards = self.dialect.exact(table), self._shards(table)
        with self._session() as client:
            name = f"{exact.database or self.default_database or client.project}.{exact.schema}"
            return client.get_table(f"{name}.{shards[-1] if shards else exact.name}", **self._patience())

    def _shards(self, table: Table) -> list[str]:
        """Return the names of the tables that a wildcard matches, oldest first, or none if it is no wildcard."""
        exact = self.dialect.exact(table)
        if not exact.name.endswith("*"):
            return []
        names = [name for name in self._listing(exact.database, exact.schema) if name.startswith(exact.name[:-1])]
        if not names:
            raise NoSuchTableError(f"no table matches {table.full_name}")
        return names

    def _read_listing(self, project: str | None, dataset: str) -> list[str]:
        with self._session() as client:
            name = f"{project or self.default_database or client.project}.{dataset}"
            listed = client.list_tables(name, page_size=1_000, **self._patience())
            return [each.table_id for each in sorted(listed, key=lambda each: (each.created or 0, each.table_id))]

    def _date_of_shard(self, table: Table) -> str | None:
        """Return SQL for the date in the names of a wildcard's tables. A filter on it skips whole tables."""
        prefix, shards = self.dialect.exact(table).name[:-1], self._shards(table)
        begun = prefix[len(prefix.rstrip("0123456789")) :]  # as in events_2026*
        dated = [name for name in shards if re.fullmatch(r"20\d{6}", begun + name[len(prefix) :])]
        suffix = f"CONCAT('{begun}', _TABLE_SUFFIX)" if begun else "_TABLE_SUFFIX"
        return f"SAFE.PARSE_DATE('%Y%m%d', {suffix})" if 2 * len(dated) >= len(shards) else None

    def _list_columns(self, database: str | None, schemas: Sequence[str]) -> list[ListedColumn]:
        """Ask the API for each table. INFORMATION_SCHEMA would bill 10 MB for each dataset, at each run of a timer."""

        def columns(table: Table) -> list[ListedColumn]:
            with suppress(NoSuchTableError):  # it was dropped meanwhile
                fields = self._read_metadata(table).schema
                return [(project, table.schema or "", table.name, self._column(field)) for field in fields]
            return []

        with self._session() as client:
            project = database or self.default_database or client.project
            datasets = [each.dataset_id for each in client.list_datasets(project, **self._patience())]
        wanted = (name for name in datasets if not schemas or name.lower() in schemas)
        tables = [Table(project, dataset, name) for dataset in wanted for name in self._read_listing(project, dataset)]
        with ThreadPoolExecutor(_LISTING_THREADS) as pool:
            return [column for found in pool.map(columns, tables) for column in found]

    def _column(self, field: Any) -> TableColumn:
        return self.dialect.column(field.name, _type_of(field))

    def _result_type(self, sql: str, label: str) -> str:
        with self._session() as client:
            return _type_of(self._start(client, self._read_statement(sql, label), dry_run=True).schema[0])

    def _fetch(self, sql: str, max_rows: int | None) -> ResultSet:
        with self._session() as client:
            needed = self._start(client, sql, dry_run=True).total_bytes_processed or 0
        if needed > self._max_bytes():
            limit = plural(self._max_bytes(), "byte")
            raise OverLimitError(f"the query would bill {needed:,} bytes, and may bill {limit}. {_LIMIT_ADVICE}")
        return self._run(sql, max_rows)

    def _write(self, statements: Sequence[str]) -> None:
        for sql in statements:
            self._run(sql, 0)

    def _run(self, sql: str, max_rows: int | None) -> ResultSet:
        from google.cloud.bigquery.retry import DEFAULT_JOB_RETRY

        with self._session() as client:
            seconds = self.query_limits.timeout_seconds
            # A dry run gives no figure for a table with row-level security, so the job has the cap as well.
            limits = {"maximum_bytes_billed": self._max_bytes(), "job_timeout_ms": math.ceil(1000 * seconds)}
            job = self._start(client, sql, **limits)
            with self._interruptible(job.cancel):
                waiting = self._patience() | {"timeout": seconds, "job_retry": DEFAULT_JOB_RETRY.with_timeout(seconds)}
                result = job.result(max_results=max_rows, **waiting)
                rows = [tuple(row.values()) for row in result]
            return ResultSet(tuple(field.name for field in result.schema), rows, job.total_bytes_billed or 0)

    def _start(self, client: Any, sql: str, **options: Any) -> Any:
        from google.cloud.bigquery import QueryJobConfig

        config = QueryJobConfig(labels={"application": "riverhead"}, **options)
        if reservation := self.target.get("reservation"):
            config.reservation = reservation
        return client.query(sql, job_config=config, job_retry=None, **self._patience())

    def _patience(self) -> dict[str, Any]:
        """Return how long a request may take and be repeated. The client itself would go on for ten minutes."""
        from google.cloud.bigquery import DEFAULT_RETRY

        seconds = min(self.query_limits.timeout_seconds, _REQUEST_SECONDS)
        return {"timeout": seconds, "retry": DEFAULT_RETRY.with_timeout(seconds)}

    def _max_bytes(self) -> int:
        limit = self.query_limits.max_bytes
        return max(1, min(int(self.target.get("maximum_bytes_billed") or limit), limit))

    def _view_definition_sql(self, view: Table) -> str:
        views = f"{self.dialect.quoted(view.database, view.schema)}.INFORMATION_SCHEMA.VIEWS"
        return f"SELECT view_definition FROM {views} WHERE table_name = {self.dialect.literal(view.name)}"

    def _error_for(self, error: Exception) -> WarehouseError:
        details = next((each for each in getattr(error, "errors", ()) if isinstance(each, dict)), {})
        message = self._error_text(details.get("message") or error)
        if details.get("reason") == "bytesBilledLimitExceeded":
            return OverLimitError(f"{message} {_LIMIT_ADVICE}")
        return (NoSuchTableError if getattr(error, "code", None) == 404 else WarehouseError)(message)

    def _connect(self) -> Any:
        from google.auth import impersonated_credentials
        from google.cloud.bigquery import Client

        target, scopes = self.target, self.target.get("scopes") or _SCOPES
        credentials = self._credentials(scopes)
        if account := target.get("impersonate_service_account"):
            credentials = impersonated_credentials.Credentials(credentials, account, scopes)
        options = {"quota_project_id": target.get("quota_project"), "api_endpoint": target.get("api_endpoint")}
        project = target.get("execution_project", "project", "database") or getattr(credentials, "project_id", None)
        if target.get("method") not in (None, "oauth"):  # else the client would look for default credentials
            project = project or target.require("project")
        client = Client(project, credentials, location=target.get("location"), client_options=options)
        self._start(client, "SELECT 1", dry_run=True)  # a client only logs in when it is used
        return client

    def _credentials(self, scopes: list[str]) -> Any:
        import google.auth
        from google.auth import identity_pool
        from google.oauth2 import credentials, service_account

        target = self.target
        match method := target.get("method") or "oauth":
            case "oauth":
                return google.auth.default(scopes)[0]
            case "oauth-secrets":
                names = ("token", "refresh_token", "client_id", "client_secret", "token_uri")
                return credentials.Credentials(**{name: target.get(name) for name in names}, scopes=scopes)
            case "service-account" | "service-account-json":
                key = target.get("keyfile_json") or json.loads(target.path(target.require("keyfile")).read_bytes())
                key = key if isinstance(key, dict) else json.loads(base64.b64decode(key))
                key = key | {"private_key": key["private_key"].replace("\\n", "\n")}  # as a variable holds it
                return service_account.Credentials.from_service_account_info(key, scopes=scopes)
            case "external-oauth-wif":
                return identity_pool.Credentials(
                    target.require("workload_pool_provider_path"),
                    "urn:ietf:params:oauth:token-type:jwt",
                    subject_token_supplier=SimpleNamespace(get_subject_token=self._identity_token),
                    service_account_impersonation_url=target.get("service_account_impersonation_url"),
                    scopes=scopes,
                )
        raise UnreachableError(f"unknown BigQuery authentication method '{method}'; check `method` in the connection")

    def _identity_token(self, *_: object) -> str:
        import httpx

        endpoint, form = self.target.require("token_endpoint"), {"Content-Type": "application/x-www-form-urlencoded"}
        answer = httpx.post(endpoint["request_url"], content=endpoint["request_data"], headers=form, timeout=30)
        return str(answer.raise_for_status().json()["access_token"])


def _partition_column(table: Any) -> str | None:
    partitions = table.time_partitioning or table.range_partitioning
    return (partitions.field or "_PARTITIONTIME") if partitions else None


def _type_of(field: Any) -> str:
    name = _SQL_NAMES.get(field.field_type, field.field_type)
    if field.fields:
        name = f"STRUCT<{', '.join(f'`{each.name}` {_type_of(each)}' for each in field.fields)}>"
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else str(name)
