"""The stored history is small, and gives back the verdicts that were saved in it."""

from contextlib import closing

import pytest
from msgspec.structs import astuple

from riverhead import Riverhead
from riverhead.maintenance.prune import prune
from riverhead.monitors import assessment
from riverhead.monitors.scans import points
from riverhead.runtime.context import Context
from riverhead.store.database import Store
from riverhead.store.verdicts import load_judged, save_verdicts
from tests.support.engines import on
from tests.support.helpers import column, contents, count
from tests.support.watched import Watched, day

BY_STATUS = {"type": "columns", "dimensions": ["status"], "columns": ["id", "amount", "email"]}
HISTORY = ("series", "points", "point_details", "verdicts", "verdict_forms", "result_parts", "samples")


@on("duckdb")
def test_a_point_with_its_verdict_takes_few_bytes(engine, local):
    def size():
        with closing(Store("store.db")) as store:
            store.compact()
            return store.location.file.stat().st_size

    shop = Watched(engine, local).table("orders", "volume").load("orders", range(-60, 0), rows=40)
    shop.monitor()
    bytes_before, points_before = size(), count(local, "points")
    shop.watch("orders", "volume", BY_STATUS).monitor(0, 7)
    added = count(local, "points") - points_before
    assert added > 4_000 and count(local, "metrics_anomaly_score") == count(local, "points")
    assert (size() - bytes_before) / added < 70


@on("duckdb")
def test_a_run_that_finds_the_same_values_adds_no_history(engine, riverhead, store):
    shop = Watched(engine, riverhead).table("orders", BY_STATUS | {"sensitivity": 9})
    shop.load("orders", range(-20, 0), rows=40).monitor(0, 6)
    before, parts = contents(store), count(riverhead, "elementary_test_results")
    assert set(shop.outcomes(0, 7, rescan=True).values()) == set(shop.outcomes(0, 8, rescan=True).values()) == {"pass"}
    after = contents(store)
    assert [name for name in HISTORY if before[name] != after[name]] == []
    assert parts > 20 and len(set(column(riverhead, "select id from elementary_test_results"))) == 3 * parts

    prune(Context(clock=lambda: day(2, 0)), days=1)
    assert count(riverhead, "elementary_test_results") == 2 * parts  # of the latest run, and of the one that has them


@on("duckdb")
def test_verdicts_are_read_as_they_were_saved(engine, riverhead, store, monkeypatch):
    saved = {}

    def save(db, judged):
        for check_id, each in judged:
            saved.setdefault(check_id, {}).update(zip(each.points, each.verdicts, strict=True))
        save_verdicts(db, judged)

    monkeypatch.setattr(assessment, "save_verdicts", save)
    rises = {"type": "volume", "name": "rises", "direction": "spike", "min_spike_percent": 55}
    zscore = {"type": "volume", "name": "zscore", "method": "zscore"}
    shop = Watched(engine, riverhead).table("orders", rises, "volume", zscore, "freshness", BY_STATUS)
    shop.load("orders", range(-25, -1), rows=40).load("orders", [-1], rows=400).monitor(0)
    # A routine verdict replaces a bad one, and the other way around.
    engine.execute(f"delete from orders where created_at >= '{day(-2, 0):%Y-%m-%d}'")
    shop.load("orders", [-2], rows=400).load("orders", [-1], rows=40).monitor(0, 7)

    assert len(saved) == 5
    with closing(Store(store)) as opened, opened.reading() as db:
        for check_id, verdicts in saved.items():
            latest = {(point.series_id, point.end): verdict for point, verdict in verdicts.items()}
            for each in load_judged(db, check_id, day(-100)):
                for point, verdict in zip(each.points, each.verdicts, strict=True):
                    expected = astuple(latest.pop((point.series_id, point.end)))
                    assert (verdict.state, verdict.sentence) == expected[:2]
                    for read, number in zip(astuple(verdict)[2:], expected[2:], strict=True):
                        assert read == (None if number is None else pytest.approx(number, rel=2e-3, abs=1e-3))
            assert latest == {}


@on("duckdb")
def test_the_size_of_chunks_changes_no_result(engine, local, monkeypatch):
    shop = Watched(engine, local).table("orders", BY_STATUS).load("orders", range(-20, -3), rows=40)
    shop.load("orders", range(-3, 0), rows=40, amount=lambda _: None).parse()
    with monkeypatch.context() as patch:
        patch.setenv("RIVERHEAD_STORE", "whole.db")
        patch.setattr(assessment, "decisive", lambda _, judged: judged)
        whole = Riverhead()
        [expected] = whole.monitor(as_of=day(0)).results
        scores = whole.sql("select * from metrics_anomaly_score order by id")
    monkeypatch.setattr(points, "_POINTS_AT_ONCE", 100)
    monkeypatch.setattr(assessment, "_POINTS_AT_ONCE", 300)
    monkeypatch.setattr(assessment, "_SERIES_AT_ONCE", 7)
    assert expected.outcome == "fail" and list(shop.monitor().values()) == [expected]
    assert local.sql("select * from metrics_anomaly_score order by id") == scores
