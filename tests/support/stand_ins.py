"""An empty schema in each local stand-in for a hosted warehouse. The tests' SQL is translated from DuckDB's."""

import os
import uuid
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from urllib.parse import urlsplit

import httpx
import pytest
import sqlglot
from cryptography.hazmat.primitives import serialization as keys
from cryptography.hazmat.primitives.asymmetric import rsa
from sqlglot import exp

from tests.support.engines import UNDER_CI, Engine, connect

ADDRESSES = {name: os.environ.get(f"RIVERHEAD_TEST_{name.upper()}") for name in ("fakesnow", "chdb", "zetasql")}
ADDRESSES["bqemulator"] = os.environ.get("RIVERHEAD_TEST_BQEMULATOR")
# No client may look for a cloud.
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true", "SPARK_LOCAL_IP": "127.0.0.1"}
os.environ |= {"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true"}
SPARK_SETTINGS = {
    "spark.master": "local[1]",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.codegen.wholeStage": "false",
}


def connection_to(name):
    """Return a profile's output, without its schema."""
    if not (find_spec("pyspark") if name == "spark" else ADDRESSES[name]):
        (pytest.fail if UNDER_CI else pytest.skip)(f"no {name}: `make test-all` installs and starts it")
    if name == "spark":
        return {"type": "spark", "method": "session", "host": "127.0.0.1", "server_side_parameters": SPARK_SETTINGS}
    address = urlsplit(url := ADDRESSES[name])
    assert address.hostname == "127.0.0.1"
    place = {"host": address.hostname, "port": address.port, "user": "riverhead", "password": "secret"}
    if name == "fakesnow":
        return {"type": "snowflake", "account": "fakesnow", "protocol": "http", "database": "DB", **place}
    if name == "chdb":
        return {"type": "clickhouse", "custom_settings": {"join_use_nulls": 1}, **place}
    secrets = {"method": "oauth-secrets", "token": "dummy", "token_uri": f"{url}/token"}
    return {"type": "bigquery", "project": "p", "api_endpoint": url, **secrets}


def history_of(name):
    return httpx.get(f"{ADDRESSES[name]}/history", trust_env=False).json()


def private_key(passphrase=None, encoding="PEM"):
    encryption = keys.BestAvailableEncryption(passphrase.encode()) if passphrase else keys.NoEncryption()
    return _key().private_bytes(getattr(keys.Encoding, encoding), keys.PrivateFormat.PKCS8, encryption)


@cache
def _key():
    return rsa.generate_private_key(65_537, 2_048)


def translated(dialect, database, schema, sql):
    tree = sqlglot.parse_one(sql, read="duckdb")
    local = {cte.alias for cte in tree.find_all(exp.CTE)}
    for table in tree.find_all(exp.Table):
        if table.name and table.name not in local:
            table.set("catalog", database and exp.to_identifier(database))
            table.set("db", exp.to_identifier(schema))
    for product in list(tree.find_all(exp.Mul)) if dialect in ("bigquery", "clickhouse") else ():
        if isinstance(interval := product.expression, exp.Interval):  # it is of one unit
            product.replace(exp.Interval(this=exp.cast(product.this, "bigint"), unit=interval.unit))
    for data_type in list(tree.find_all(exp.DataType)):
        if own := TYPES.get(dialect, {}).get(data_type.this.name):
            data_type.replace(exp.Var(this=own))
    return tree.sql(dialect, identify=True)


TYPES = {
    "clickhouse": {"TIMESTAMPNTZ": "Nullable(DateTime64(6))", "TIMESTAMPTZ": "Nullable(DateTime64(6, 'UTC'))"},
    "spark": {"TIMESTAMPNTZ": "TIMESTAMP_NTZ"},
}


@contextmanager
def stand_in(name):
    connection, schema = connection_to(name), f"raw_{uuid.uuid4().hex[:12]}"
    schema = schema.upper() if name == "fakesnow" else schema
    connection, database = connection | {"schema": schema}, connection.get("database") or connection.get("project")
    with connect(connection, writes=True) as warehouse:
        dialect = warehouse.dialect
        translate = partial(translated, dialect.name, database, schema)

        def run(sql):
            if sql.lstrip("( ").lower().startswith(("select", "with")):
                return warehouse.query(sql, "test").rows
            return warehouse.write([sql], "test")

        run(f"CREATE {dialect.schema_keyword} IF NOT EXISTS {dialect.quoted(database, schema)}")
        yield Engine(
            connection["type"], connection, database, schema, lambda sql: run(translate(sql)), None, translate, run
        )
