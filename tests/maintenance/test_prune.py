"""Most tests prune a store, and then do the same to it and to a copy that was not pruned."""

import os
import re
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import msgspec
import pytest

from riverhead import Riverhead
from riverhead.alerts.send import send_alerts
from riverhead.domain.metrics import Mark
from riverhead.domain.runs import Recording
from riverhead.maintenance import prune as pruner
from riverhead.maintenance.copy import copy_store
from riverhead.maintenance.queries import expiry
from riverhead.monitors.feedback import mark_flagged
from riverhead.reports.incidents import incident_pages
from riverhead.runs.pending import PendingRun
from riverhead.runtime.context import Context
from riverhead.store import schema
from riverhead.store.database import Store
from riverhead.store.samples import save_samples
from tests.support.engines import on
from tests.support.helpers import cli, cli_json, column, contents, count
from tests.support.project import at, shop
from tests.support.runs import Pipeline, when
from tests.support.serving import serving
from tests.support.watched import Watched, day

DAY = 24
FAILS = {"unique_orders_id": "fail"}


def prune(now, days=90, **options):
    return pruner.prune(Context(clock=lambda: now), days, **options).scopes[0].rows


def sizes():
    """The rows of each table that a prune reports on. The details of points count as part of them."""
    tables = contents(Context().environ["RIVERHEAD_STORE"])
    return Counter({table: len(rows) for table, rows in tables.items() if table != "point_details"})


def unpruned():
    copy_store(Context(), None, "unpruned.db")
    return Riverhead(store="unpruned.db")


def pruned_and_not(now, days=90):
    """Also checks the preview, and that there is nothing left to do."""
    other, before = unpruned(), sizes()
    preview = prune(now, days, dry_run=True)
    assert sizes() == before
    assert prune(now, days) == preview == before - sizes()
    assert preview and prune(now, days) == {}
    return Riverhead(), other


def shown(riverhead, store, charts):
    pages = incident_pages(Context(store=store), [int(each.id) for each in riverhead.incidents()])
    pages = pages if charts else [page.detail for page in pages]
    text = msgspec.json.encode([riverhead.status(), pages, riverhead.metrics()]).decode()
    return msgspec.json.decode(re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", "", text))


def assert_alike(pruned, other, charts=True):
    assert shown(pruned, None, charts) == shown(other, "unpruned.db", charts)


def sample_failures(store):
    with closing(Store(store)) as opened, opened.writing() as db:
        failed = db.scalars(schema.results.select().filter_by(outcome="fail")).all()
        save_samples(db, [(key, None, [{"id": key}]) for key in failed])


@pytest.mark.long("sqlite")
def test_old_history_goes_and_all_that_is_shown_or_comes_next_stays_the_same(riverhead, store):
    project = Pipeline(riverhead).chain().model("stock").test("unique", "gold", "id")
    project.model("retired").nights([-400], {"unique_gold_id": "fail"}).nights([-399]).remove("retired")
    for night in range(-380, -100, 40):
        project.model("silver", f"select *, {night} as n from {{bronze}}")
        if night == -260:
            project.test("unique", "stock", "id")
        project.nights([night], {"unique_stock_id": "fail"} if night > -260 else {})
    project.nights(range(-8, 0), {"unique_stock_id": "fail"})
    sample_failures(store)
    pruned, other = pruned_and_not(when(0), days=2)

    assert_alike(pruned, other)
    assert [each.title for each in pruned.incidents(include_resolved=True)] == project.titles() != []
    assert (count(pruned, "samples"), count(other, "samples")) == (2, 12)
    builds = Counter(column(pruned, "select name from model_run_results"))
    assert (builds["bronze"], builds["stock"]) == (2, 3)  # the third dates the fault
    for table in ("invocations", "job_runs", "changes", "definitions", "compiled_code", "points"):
        assert count(pruned, table) < count(other, table), table
    if "://" not in store:
        with serving() as server:
            assert len(dict(server.pages())) > 10

    slow = project.artifacts(when(0), {"gold": {"seconds": 900}, "unique_stock_id": "fail"})
    for each in (pruned, other):
        each.ingest(slow)
        each.monitor(as_of=when(1, 12))
    assert {"gold.execution_time", "nightly.job_lateness"} <= {f.name for i in pruned.incidents() for f in i.findings}
    assert_alike(pruned, other, charts=False)  # those of new incidents lack what was pruned


def test_a_failure_is_still_blamed_on_an_edit_from_before_the_retention(local):
    project = shop().model("stock")
    for number, hour in enumerate(range(-400 * DAY, -394 * DAY, DAY)):
        local.ingest(project.model("stock", f"select {number} as id").build(hour=hour))
    project.model("orders", "select *, 1 as n from {raw_orders}")
    for hour in (-300 * DAY, -200 * DAY, -2, -1):  # with no tests
        local.ingest(project.run({"orders": "success", "revenue": "success", "stock": "success"}, hour=hour))
    pruned, other = pruned_and_not(at(0))
    failing = project.run(FAILS, which="test", hour=0)
    pruned.ingest(failing), other.ingest(failing)
    assert [change.summary for change in pruned.incident(1).changes] == ["model orders was edited"]
    assert pruned.incident(1) == other.incident(1)


@on("duckdb")
def test_monitors_judge_as_before_with_their_marks_and_scan_nothing_again(engine, local):
    long = {"type": "volume", "name": "long", "history": "300 days", "where": "id > 0"}
    weekly, monthly = ({"type": "volume", "name": name, "bucket": name} for name in ("week", "month"))
    project = Watched(engine, local).table("orders", "volume", "schema", long, weekly, monthly)
    project.table("dropped", "volume")
    for table, first, last, rows in (("dropped", -460, -400, 3), ("orders", -900, -30, 20), ("orders", -30, 0, 100)):
        times = f"timestamp '{day(0):%Y-%m-%d}' + to_days(n::integer) from range({first}, {last}) as days(n)"
        engine.execute(f"insert into {table} (id, created_at) select 1, {times}, range({rows})")
    for number in (-400, -170):
        engine.execute(f"alter table orders add column added_{-number} integer")
        project.monitor(number)
        project.watch("dropped")
    assert project.outcomes(-29)["orders.volume"] == "fail"
    mark_flagged(Context(), "raw.orders.volume", Mark.NEW_LEVEL)
    project.monitor(-1)
    for incident in local.incidents():
        cli("incidents", "resolve", incident.id)
    pruned, other = pruned_and_not(day(0), days=1)

    assert column(pruned, "select mark from points where mark is not null") == ["new_level"]
    assert count(pruned, "series") == count(other, "series") - 1
    assert column(pruned, "select count(distinct at) from schema_columns") == [1]
    oldest = "select min(bucket_end) from points group by series_id order by series_id"
    kept = [(day(0).timestamp() - end) // 86_400 for end in column(pruned, oldest)]
    assert sorted(age // 50 for age in kept)[:3] == [3, 4, 6] and max(kept) > 720
    assert pruned.monitor(as_of=day(0), dry_run=True).queries == other.monitor(as_of=day(0), dry_run=True).queries
    for number in (0, 30):
        assert pruned.monitor(as_of=day(number)).results == other.monitor(as_of=day(number)).results
    assert "fail" in {result.outcome for result in pruned.monitor(as_of=day(30)).results}
    assert count(pruned, "point_details") < count(other, "point_details")
    verdicts = "select * from metrics_anomaly_score order by bucket_end desc, id, training_set_size limit 100"
    assert pruned.sql(verdicts) == other.sql(verdicts)


def test_messages_that_wait_and_a_long_suppression_outlive_the_retention(alerting, receiver):
    alerting.nodes["orders"]["meta"] |= {"alert_suppression_interval": 200 * DAY}
    for start, failure in ((-390, {"revenue": "error"}), (-150, FAILS)):
        alerting.step(failure, start * DAY), alerting.step({}, start * DAY + 1)
    for statuses, hour in (({"stock": "error"}, -100 * DAY), ({}, -99 * DAY), ({}, -98 * DAY), ({}, -1)):
        alerting.step(statuses, hour)
    with closing(Store(Context().environ["RIVERHEAD_STORE"])) as store, store.writing() as db:
        db.execute(schema.deliveries.update().filter_by(id=2).values(state="waiting"))
    assert "incidents" not in prune(at(0), dry_run=True)
    receiver.got.clear()
    assert [alert.event for alert in send_alerts(Context(clock=lambda: at(-300 * DAY))).alerts] == ["resolved"]

    pruned, _ = pruned_and_not(at(0))
    assert column(pruned, "select id from incidents order by id") == [2, 3]
    assert (count(pruned, "deliveries"), count(pruned, "audiences")) == (4, 2)
    report = alerting.step(FAILS, 0)
    assert (report.alerts, report.held[0].reason) == (
        [],
        "this check is set to alert at most once in 200 days",
    )


def test_a_digest_is_not_sent_twice_and_no_number_of_an_incident_is_used_again(alerting):
    alerting.settings(digest="weekly")
    for start in (-300, -200):
        alerting.step(FAILS, start * DAY), alerting.step({}, start * DAY + 1)
    alerting.send(-195 * DAY)
    alerting.step(FAILS, -100 * DAY), alerting.step({}, -DAY)
    assert [alert.event for alert in alerting.send(4).alerts] == ["digest"]
    prune(at(5 * DAY), days=1)
    assert alerting.send(5 * DAY).alerts == []
    prune(at(400 * DAY), days=1)
    alerting.step(FAILS, 400 * DAY)
    assert column(alerting.riverhead, "select id from incidents order by id") == [3, 4]


def test_a_scopes_first_runs_stay_only_while_metrics_could_learn_from_them(local):
    project = shop()
    for days_ago in (200, 20, 10, 0):
        local.ingest(project.build(hour=-days_ago * DAY))
    pruned_and_not(at(1), days=1)
    assert count(local, "dbt_invocations") == 3 == count(local, "model_run_results") / 2


def history(project=None, environment=None, **options):
    project = project or shop()
    for number in range(8):
        project.model("orders", f"select {number} as id from {{raw_orders}}")
        folder = project.build(FAILS if number % 2 else {}, hour=(number - 8) * 50 * DAY, **options)
        Riverhead(env=environment).ingest(folder)
    return project


def test_a_prune_that_is_killed_leaves_a_whole_store_and_can_be_repeated(local, monkeypatch):
    history()
    other, preview, remove, steps = unpruned(), prune(at(0), dry_run=True), expiry.Sweep.remove, []

    def dying(sweep, table, keys):
        steps.append(table)
        removed = remove(sweep, table, keys)
        if len(steps) % 3 == 0:
            raise KeyboardInterrupt
        return removed

    monkeypatch.setattr(pruner, "_LOCK_SECONDS", 0)
    monkeypatch.setattr(pruner, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(expiry.Sweep, "remove", dying)
    while prune(at(0), dry_run=True):
        with suppress(KeyboardInterrupt):
            prune(at(0))
        assert_alike(local, other)
    audited = [msgspec.json.decode(text)["rows"] for text in column(local, "select new_value from audit")]
    assert len(audited) > 1 and sum(map(Counter, audited), Counter()) == preview


def test_what_comes_into_use_while_it_prunes_stays(local, monkeypatch):
    project, carry_out = history(), pruner._execute_plan
    preview = prune(at(0), dry_run=True)

    def after_a_revert(*arguments):
        local.ingest(project.model("orders", "select 2 as id from {raw_orders}").build(hour=0))
        return carry_out(*arguments)

    monkeypatch.setattr(pruner, "_execute_plan", after_a_revert)
    assert prune(at(0))["definitions"] == preview["definitions"] - 1
    assert column(local, "select count(*) from dbt_models where name = 'orders'") == [1]


def test_each_scope_has_its_saved_retention_and_the_file_shrinks(local):
    Path("riverhead.yml").write_text("retention_days: 90")
    history(environment="prod")
    Path("riverhead.yml").unlink()
    history(shop(schema="dev"), environment="dev")
    history(shop(schema="pr"), env={"DBT_PULL_REQUEST_ID": "7"})
    Path("riverhead.yml").write_text("retention_days: 1")  # on a laptop, where no one scope is meant
    scopes = cli_json("prune", "--dry-run")["scopes"]
    assert [(s["environment"], s["days"], bool(s["rows"])) for s in scopes] == [
        ("dev", None, False),
        ("prod", 90, True),
        ("pull-requests", 90, True),
    ]
    with closing(Store("store.db")) as store, store.writing() as db:
        save_samples(db, [(1, None, [{"text": "x" * 1_000_000}])])
    size, done = Path("store.db").stat().st_size, cli("prune")
    assert done.returncode == 0 and "shop/dev: no retention period is set, so nothing was removed." in done.stdout
    assert "shop/prod: removed" in done.stdout and Path("store.db").stat().st_size < size - 900_000
    assert column(local, "select count(*) from dbt_invocations where riverhead_environment = 'dev'") == [8]
    assert cli_json("prune", "--env", "dev", "--days", "7")["scopes"][0]["rows"]["results"] > 0
    for days in ("0", "-1", "99999999999", "soon"):
        assert cli("prune", "--days", days).returncode == 2


def test_a_preview_saves_nothing_and_counts_by_the_file_that_the_real_command_would_save(local, capsys):
    Path("riverhead.yml").write_text("retention_days: 3650")
    history()
    Path("riverhead.yml").write_text("retention_days: 7")
    waiting = PendingRun(Path(".riverhead"), "a")
    waiting.keep(Recording("shop", None), None), waiting.release()
    before, preview = contents("store.db"), prune(at(0), None, dry_run=True)
    assert (contents("store.db"), waiting.file.exists()) == (before, True)
    assert "the counts omit 1 run not yet recorded" in capsys.readouterr().err
    assert prune(at(0), None) == preview != {}


def test_every_table_and_reference_has_its_place_in_pruning():
    """A new table of history, or a new reference to one, needs a decision."""
    of_the_present = """scopes resources meta_values edges nodes catalog_tables checks attachments settings audit
        monitors timetables trust tokens chores cursors booleans label_keys personal_columns
        profiles series_properties verdict_forms sessions traces"""
    with_points = (schema.verdicts, schema.point_details)
    removed = {table.name for table in (*expiry.PRUNED, *with_points, *(each.table for each in expiry.OWNED))}
    assert schema.metadata.tables.keys() - removed == set(of_the_present.split())

    keys = (each for table in schema.metadata.tables.values() for each in table.c if each.type is schema.Key)
    loose = {str(each) for each in keys if not (each.primary_key or each.foreign_keys)}
    to_resources = "resources.parent_id resources.twin_id edges.upstream edges.downstream timetables.job_id"
    others = "incidents.merged_into points.detail_id points.form_id results.parts_of series.properties_id"
    assert loose == {*map(str, expiry.WITHOUT_FOREIGN_KEY), *others.split(), *to_resources.split()}

    for place, table in enumerate(expiry.PRUNED):
        for each in expiry.references_to(table):
            assert each in expiry.OWNED or each.table not in expiry.PRUNED[place:], each
            # Postgres looks for referring rows once for each row that is deleted.
            indexes = (*each.table.indexes, each.table.primary_key)
            is_indexed = any(each.name in index.columns.keys()[: len(table.primary_key)] for index in indexes)
            assert is_indexed or each.table.name in of_the_present.split(), each


def test_a_bucket_gets_one_smaller_upload_and_none_if_nothing_has_expired(local, bucket, monkeypatch):
    monkeypatch.setenv("RIVERHEAD_STORE", "store.db")
    history()
    with closing(Store("store.db")) as store, store.writing() as db:
        save_samples(db, [(1, None, [{"text": os.urandom(500_000).hex()}])])
    copy_store(Context(), None, bucket.url)
    monkeypatch.setenv("RIVERHEAD_STORE", bucket.url)
    monkeypatch.setattr(pruner, "_LOCK_SECONDS", 0)
    size, uploads = len(bucket.content()), bucket.count("PUT")
    assert prune(at(0), dry_run=True) == prune(at(0)) != prune(at(0)) == {}
    assert bucket.count("PUT") == uploads + 1 and len(bucket.content()) < size - 400_000
