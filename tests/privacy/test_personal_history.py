"""Hidden labels, and what becomes of stored values when a column is guessed, marked or cleared."""

import hashlib
import json
from contextlib import closing
from pathlib import Path

import pytest

from riverhead import Riverhead
from riverhead.store.database import Store
from tests.support.engines import on
from tests.support.helpers import cli, column, contents, count, failing
from tests.support.leaks import leaked, report_text, stored_text
from tests.support.released_stores import back_to_format_0006
from tests.support.serving import do_chores, serving, token
from tests.support.watched import Watched, day

pytestmark = on("duckdb")
NAMES = {"paid": "Zorvath", "open": "Brindle", "returned": "Calloway"}
BY_STATUS = {"type": "dimension", "dimensions": "status"}
CLEARED = {"riverhead": {"personal": False}}


def watching(engine, riverhead, *monitors, name="status"):
    """Calloway has no orders on day 0."""
    columns = f"id integer, created_at timestamp, amount double precision, {name} varchar, email varchar"
    watched = Watched(engine, riverhead).table("orders", *monitors, columns=columns, declared=[name, "amount"])
    watched.load("orders", range(-20, 0), status=NAMES.get)
    return watched.load("orders", [0], status=(NAMES | {"returned": "Zorvath"}).get)


def declare(watched, name, **fields):
    watched.nodes["orders"]["columns"][name] = {"name": name, **fields}


def labels(riverhead):
    return set(column(riverhead, "select segment from series where segment is not null"))


def unsalted(value):
    return hashlib.sha256(json.dumps(["orders", value], separators=(",", ":")).encode()).hexdigest()[:8]


def test_a_label_cannot_be_checked_against_a_guess_without_the_stores_key(engine, riverhead, store, tmp_path):
    watched = watching(engine, riverhead, BY_STATUS)
    declare(watched, "status", tags=["pii"])
    assert watched.outcomes(1) == {"orders.dimension_status": "fail"}
    assert leaked([*NAMES.values(), *map(unsalted, NAMES.values())], stored_text(store)) == []

    assert cli("store", "copy", tmp_path / "copy.db").returncode == 0
    own, copied, other = labels(riverhead), *(Riverhead(store=str(tmp_path / name)) for name in ("copy.db", "other.db"))
    for watched.riverhead in (copied, other):
        watched.monitor(1, 7)
    assert (len(own), labels(copied), labels(other) & own) == (3, own, set())

    [(_, _, key)] = contents(store)["label_keys"]
    asked = cli("sql", "select * from label_keys")
    with serving() as server:
        assert (asked.returncode, leaked([key], asked.stdout, report_text(), *server.pages())) == (2, [])


def test_labels_of_the_last_format_are_keyed_and_their_series_go_on(engine, riverhead, store, monkeypatch):
    watched = watching(engine, riverhead, BY_STATUS, {"columns": "AMOUNT", "dimensions": "status", "metrics": "max"})
    declare(watched, "status", tags=["pii"])
    with monkeypatch.context() as patch:
        patch.setattr("riverhead.privacy.core.labels.hidden_label", lambda _, table, value: f"hidden {unsalted(value)}")
        before = watched.outcomes(1)
    with closing(Store(store)) as opened, opened.writing() as db:
        old_ids = [
            row[0]
            for row in db.exec_driver_sql("SELECT id FROM data_monitoring_metrics UNION SELECT digest FROM series")
        ]
        back_to_format_0006(db)

    sizes = (count(riverhead, "series"), count(riverhead, "points"))
    assert leaked([*map(unsalted, NAMES.values()), *old_ids], contents(store)) == []
    assert (
        column(
            riverhead, "select data_issue_id from elementary_test_results except select id from data_monitoring_metrics"
        )
        == []
    )
    assert watched.outcomes(1, 7) == before
    assert (count(riverhead, "series"), count(riverhead, "points")) == sizes
    assert len(riverhead.incidents(include_resolved=True)) == 1


def test_a_guess_hides_labels_and_deletes_nothing_and_clearing_brings_them_back(engine, local):
    monitors = ({"type": "dimension", "dimensions": "surname"}, {"columns": "amount", "metrics": ["max", "null_count"]})
    watched = watching(engine, local, *monitors, name="surname")
    watched.view("pay", "select created_at, amount as salary from {orders}", {"columns": "salary"})
    watched.settings(personal_columns={"pay.salary": False})
    declare(watched, "surname", meta=CLEARED)
    before, points = watched.outcomes(0), count(local, "points")
    assert labels(local) == set(NAMES.values())

    watched.settings()
    declare(watched, "surname")
    assert watched.outcomes(0, 7) == before
    assert (len(labels(local)), leaked(NAMES.values(), labels(local)), count(local, "points")) == (3, [], points)
    assert "personal data are skipped: salary" in watched.monitor(0, 8)["pay.columns_salary"].message

    declare(watched, "surname", meta=CLEARED)
    assert (watched.outcomes(0, 9), labels(local), count(local, "points")) == (before, set(NAMES.values()), points)


@pytest.mark.parametrize("stray", [False, True])
def test_labels_that_look_personal_are_hidden_whatever_the_columns_name(engine, local, stray):
    values = NAMES | {"open": "quill@example.com"} | ({} if stray else {"paid": "+14155550132"})
    Watched(engine, local).table("orders", BY_STATUS).load("orders", range(-3, 0), status=values.get).monitor()
    assert {label for label in labels(local) if not label.startswith("hidden ")} == (
        {"Zorvath", "Calloway"} if stray else set()
    )
    assert leaked(["quill@", "4155550132"], stored_text("store.db")) == []


def test_a_mark_removes_what_is_stored(engine, riverhead, store, receiver, tmp_path):
    watched = watching(engine, riverhead, BY_STATUS, {"columns": "amount", "metrics": ["max", "null_count"]})
    watched.load("orders", [0], rows=1, amount=lambda _: 987_654, status=NAMES.get)
    watched.model("numbered", "select status::int as n from {orders}")
    watched.singular("early", "select id, status from {orders} where id = 3")
    watched.settings(
        connection=engine.connection, alerts={"tests": True, "channels": {"webhook": receiver.channel("webhook")}}
    )
    error = {"status": "error", "message": "Conversion Error: Could not convert string 'Dunmore' to INT32"}
    with serving() as server:
        server.upload(watched.build({"numbered": error, "early": "fail"})).raise_for_status()
    do_chores(tmp_path, [])
    watched.monitor(1)
    assert cli("alerts", "send", "--now").returncode == 0
    values, series = ["Brindle", "Calloway", "Dunmore", "987654.", "987,654"], count(riverhead, "series")
    assert leaked(values, contents(store)) == values

    for name in ("status", "amount"):
        declare(watched, name, meta={"contains_pii": True})
    assert cli("ingest", watched.run({}, hour=30)).returncode == 0
    assert leaked([*values, "Zorvath"], stored_text(store), report_text()) == []
    assert "Could not convert string '(personal data)'" in failing(riverhead)["numbered"].message
    assert '{"id": 3, "status": "(personal data)"}' in column(riverhead, "select result_row from test_result_rows")
    assert (count(riverhead, "series"), len(labels(riverhead))) == (series - 1, 3)


def test_a_model_with_no_sql_on_record_loses_no_series_to_a_mark_above_it(engine, local):
    watched = watching(engine, local).view("totals", "select created_at, amount from {orders}", {"columns": "amount"})
    watched.nodes["totals"]["compiled_code"] = None
    watched.monitor()
    points = count(local, "points")
    declare(watched, "status", tags=["pii"])
    watched.monitor(0, 7)
    assert count(local, "points") == points


def test_an_upload_only_token_neither_takes_a_mark_away_nor_deletes_with_one(engine, riverhead):
    watched = watching(engine, riverhead, BY_STATUS, {"columns": "amount", "metrics": "max"})
    declare(watched, "status", tags=["pii"])
    watched.monitor()
    points = count(riverhead, "data_monitoring_metrics")
    declare(watched, "status", meta=CLEARED)
    declare(watched, "amount", tags=["pii"])
    with serving() as server:
        server.upload(watched.run({}), token("ci", "upload")).raise_for_status()
    Path("target/manifest.json").unlink()
    riverhead.monitor(as_of=day(0, 8))
    assert (leaked(NAMES.values(), labels(riverhead)), count(riverhead, "data_monitoring_metrics")) == ([], points)


def test_only_a_plain_mark_deletes_and_it_reaches_a_business_metric_too(engine, local):
    watched = watching(engine, local, {"name": "largest", "aggregate": "max(amount)"})
    watched.monitor(1)
    points, [largest] = (
        count(local, "points"),
        column(local, "select value from points order by series_id desc, bucket_end desc limit 1"),
    )
    watched.nodes["orders"]["meta"] |= {"gdpr_retention_days": 730, "pii_reviewed_by": "legal"}
    watched.nodes["orders"]["tags"] = ["gdpr_compliant", "pii_removed"]
    assert (watched.outcomes(1, 7), count(local, "points")) == ({"orders.largest": "pass"}, points)

    declare(watched, "amount", tags=["PII_high"])
    assert "personal: false" in watched.monitor(1, 8)["orders.largest"].message
    assert (count(local, "points"), leaked([f"{largest:g}"], str(local.sql("select message from results")))) == (0, [])


@pytest.mark.parametrize(
    ("aggregate", "is_refused"),
    [("avg(amount)", True), ("sum(2 * amount)", True), ("sum(case when amount is null then 1 else 0 end)", False)],
)
def test_a_sum_or_an_average_of_a_personal_column_is_refused(engine, local, aggregate, is_refused):
    watched = watching(engine, local, {"name": "figure", "aggregate": aggregate})
    declare(watched, "amount", tags=["pii"])
    assert (watched.outcomes(1)["orders.figure"] == "error") == is_refused


def test_the_doctor_lists_a_sources_personal_columns_that_no_yaml_declares(engine, local):
    watching(engine, local).parse()
    assert "raw.orders.email" in cli("doctor").stdout
