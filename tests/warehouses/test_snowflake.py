"""What is particular to Snowflake, through its connector on a local server."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from riverhead.domain.tables import Table
from riverhead.warehouses import snowflake
from tests.support.engines import connect, on
from tests.support.stand_ins import history_of, private_key
from tests.support.watched import Watched

pytestmark = on("fakesnow")


def sent_by(engine, label):
    statements = (each.get("sql", "") for each in history_of("fakesnow"))
    return [sql for sql in statements if engine.schema in sql and f"/* riverhead: {label}" in sql]


def logins_of(user):
    return [each for each in history_of("fakesnow") if each.get("LOGIN_NAME", "").upper() == user]


def test_a_look_at_unchanged_tables_takes_two_listings_and_wakes_no_warehouse(engine, local):
    shop = Watched(engine, local)
    shop.settings(monitoring={"sources": True})
    for name in "abc":
        engine.execute(f"create table {name} as select 1 as n")
        shop.table(name, columns=None)
    shop.monitor()
    before = len(sent_by(engine, ""))
    assert not {"error", "fail"} & set(shop.outcomes(hour=7).values())
    assert [sql.split()[:2] for sql in sent_by(engine, "")[before:]] == [["SHOW", "COLUMNS"], ["SHOW", "TABLES"]]


def test_a_timer_without_dbt_logs_in_once_and_lists_only_the_selected_schema(engine, local, monkeypatch):
    listed, tables = [], snowflake.Snowflake.tables
    monkeypatch.setattr(snowflake.Snowflake, "tables", lambda self, names: listed.append(names) or tables(self, names))
    engine.execute("create table orders as select 1 as n")
    entry = {"select": f"type = table and schema = '{engine.schema}'", "monitors": ["volume"]}
    settings = {"connection": engine.connection | {"user": engine.schema}, "monitors": [entry]}
    Path("riverhead.yml").write_text(json.dumps(settings))
    assert [result.outcome for result in local.monitor().results] == ["learning"]
    assert len(logins_of(engine.schema)) == 1
    assert listed == [[engine.schema.lower()]]


def test_names_are_folded_and_a_count_can_be_asked_anew(engine):
    engine.execute('create table "ORDERS" as select 1 as n')
    table = Table("db", engine.schema.lower(), "orders", f"db.{engine.schema.lower()}.orders")
    with engine.open() as warehouse:
        assert [column.name for column in warehouse.columns(table)] == ["n"]
        assert warehouse.facts(table).rows == 1
        engine.execute('insert into "ORDERS" values (2)')
        assert (warehouse.facts(table).rows, warehouse.facts(table, fresh=True).rows) == (1, 2)


def test_a_schema_with_more_columns_than_show_lists_loses_none(engine, monkeypatch):
    engine.execute("create table t as select 1 as a, 2 as b, 3 as c")
    show = snowflake.Snowflake._show
    monkeypatch.setattr(snowflake, "_MAX_SHOWN", 2)
    monkeypatch.setattr(
        snowflake.Snowflake, "_show", lambda *sent: show(*sent)[: 2 if "COLUMNS IN SCHEMA" in sent[1] else None]
    )
    with engine.open() as warehouse:
        [listed] = warehouse.tables([engine.schema]).values()
        assert [c.name for c in listed] == [c.name for c in warehouse.columns(engine.table("t"))] == ["a", "b", "c"]


def test_all_threads_share_one_login_in_utc_with_a_deadline(engine):
    connection = engine.connection | {"user": engine.schema}
    with connect(connection, timeout_seconds=59.5) as warehouse, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: warehouse.query(f"SELECT {n}", "test"), range(8)))
    [login] = logins_of(engine.schema)
    settings = {name: str(value) for name, value in login["SESSION_PARAMETERS"].items()}
    assert (
        settings.items() >= {"TIMEZONE": "UTC", "STATEMENT_TIMEOUT_IN_SECONDS": "60", "QUERY_TAG": "riverhead"}.items()
    )


@pytest.mark.parametrize(
    ("way", "authenticator", "token"),
    [
        ({"private_key_path": "key.p8", "private_key_passphrase": 1234}, "SNOWFLAKE_JWT", "ey"),
        ({"private_key": "PEM"}, "SNOWFLAKE_JWT", "ey"),
        ({"private_key": "DER"}, "SNOWFLAKE_JWT", "ey"),
        ({"authenticator": "jwt", "token": "given"}, "OAUTH", "given"),
        ({"authenticator": "programmatic_access_token", "token": "given"}, "PROGRAMMATIC_ACCESS_TOKEN", "given"),
        ({"authenticator": "oauth", "token": "r", "oauth_client_id": "i", "oauth_client_secret": "s"}, "OAUTH", "refr"),
    ],
)
def test_each_way_of_signing_in_that_needs_no_person(engine, way, authenticator, token):
    Path("key.p8").write_bytes(private_key("1234"))
    if encoding := way.get("private_key"):
        key = private_key(encoding=encoding)
        way = {"private_key": (key if encoding == "PEM" else base64.b64encode(key)).decode()}
    with connect(engine.connection | {"user": engine.schema, "password": None} | way) as warehouse:
        assert warehouse.query("SELECT 1", "test").rows == [(1,)]
    [login] = logins_of(engine.schema)
    assert (login["AUTHENTICATOR"], login["TOKEN"][: len(token)]) == (authenticator, token)
