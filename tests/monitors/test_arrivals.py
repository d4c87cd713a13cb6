"""A bucket is judged when its rows are due, whatever the timer."""

import random
from datetime import timedelta

import pytest

from riverhead.domain.monitors import Arrivals
from riverhead.monitors.core.arrivals import Look, Patience, awaited_build, due_end, observe
from tests.support.watched import Watched, day

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
PATIENCE = Patience(DAY, 7 * DAY)
on_duckdb = pytest.mark.parametrize("engine", ["duckdb"], indirect=True)


def judged_early(loads, minutes, days=30, first_hour=0.0):
    """The days whose buckets were judged while rows were still to come, each with its lag in hours.

    `loads` gives a day's loads, each as its rows and its hours after the day's end.
    """
    known, previous, last_due, early = Arrivals(), None, day(-8, 0), {}
    for step in range(days * 1_440 // minutes):
        now, first = day(0, first_hour) + timedelta(minutes=step * minutes), min(0, (last_due - day(0, 0)).days) - 2
        numbers = [number for number in range(first, days) if last_due - 2 * DAY < day(number + 1, 0) <= now]
        counts = {day(n + 1, 0): sum(rows for rows, lag in loads(n) if day(n + 1, lag) <= now) for n in numbers}
        look = Look(now, previous, DAY)
        known, previous = observe(known, counts, look), now
        due = max(last_due, due_end(known, counts, look, PATIENCE) or last_due)
        for number in numbers:
            end = day(number + 1, 0)
            if last_due < end <= due and counts[end] < sum(rows for rows, _ in loads(number)):
                early[number] = (now - end) / HOUR
        last_due = due
    return early


@pytest.mark.parametrize("minutes", [15, 60, 360, 1_440])
@pytest.mark.parametrize("hour", [0.1, 3, 9, 20, 51])
def test_a_load_at_any_hour_is_waited_for_by_any_timer(hour, minutes):
    def loads(number):
        return [(500, hour + random.Random(number).uniform(0, 1.5))]

    for first_hour in (0, 6, 14):
        assert judged_early(loads, minutes, 20, first_hour) == {}


@pytest.mark.parametrize("minutes", [15, 60, 1_440])
def test_a_second_feed_is_waited_for(minutes):
    assert judged_early(lambda number: [(300, 1), (200, 8)], minutes, 15, first_hour=6) == {}


@pytest.mark.parametrize(("minutes", "latest"), [(15, 5.5), (60, 6), (1_440, 6)])
def test_a_load_that_does_not_come_is_due_that_morning(minutes, latest):
    early = judged_early(lambda number: [(500, 500 if number == 12 else 3)], minutes, 15, first_hour=6)
    assert list(early) == [12]
    assert 4 <= early[12] <= latest


@pytest.mark.parametrize("minutes", [60, 1_440])
def test_one_late_load_does_not_teach_patience_and_a_new_time_does(minutes):
    assert list(judged_early(lambda n: [(500, 15 if n in (9, 12) else 3)], minutes, 15, first_hour=6)) == [9, 12]
    assert list(judged_early(lambda n: [(500, 15 if n >= 9 else 3)], minutes, 25, first_hour=6)) == [9, 10]


def test_a_load_that_rests_at_weekends_is_learned_in_one_week():
    def loads(number):
        return [(500, 3 + 24 * {4: 2, 5: 1}.get(number % 7, 0))]

    assert set(judged_early(loads, 60, 28)) <= {4, 5}


def test_a_build_is_awaited_until_it_is_overdue():
    workdays = [day(number) for number in range(12) if number % 7 < 5]
    assert awaited_build(workdays, day(14, 5)) == workdays[-1]
    assert awaited_build(workdays, day(15, 6)) is None
    assert awaited_build(workdays[:2], day(7)) == workdays[1]


def nights(shop, numbers, *, hours=(0, 2, 4, 6), skip=()):
    """Load each day at 03:00 of the next, with a timer around that. Return the monitors that ever failed."""
    failed = set()
    for number in numbers:
        for hour in hours:
            if hour == 4 and number not in skip:
                shop.load("orders", [number - 1])
            failed |= {name for name, outcome in shop.outcomes(number, hour).items() if outcome in ("fail", "error")}
    return failed


@on_duckdb
@pytest.mark.parametrize("declared", [True, pytest.param(False, marks=pytest.mark.long)])
def test_a_timer_is_quiet_before_the_load_and_a_late_load_is_one_freshness_finding(engine, local, declared):
    shop = Watched(engine, local)
    shop.settings(monitoring={"sources": not declared})
    shop.table("orders", *(["volume", "freshness"] if declared else [])).load("orders", range(-30, -1))
    assert nights(shop, range(4), hours=(1, 4, 12, 20)) == set()
    assert nights(shop, [4], hours=(1, 4, 12), skip=[4]) == {"orders.freshness"}

    shop.load("orders", [3])
    assert "fail" not in shop.outcomes(4, 13).values()
    [incident] = local.incidents(include_resolved=True)
    assert [(finding.name, finding.recovery) for finding in incident.findings] == [("raw.orders.freshness", "repaired")]


@on_duckdb
def test_a_model_is_judged_after_its_job_and_a_declared_delay_wins(engine, local):
    shop = Watched(engine, local)
    shop.table("raw_orders").load("raw_orders", range(-30, 0))
    shop.view("orders", "select * from {raw_orders}", "volume", {"type": "volume", "name": "hasty", "delay": 0})
    shop.nodes["orders"]["config"] = {"materialized": "table"}
    local.ingest(shop.build(hour=1))
    shop.monitor(0, 12)
    assert {name: shop.outcomes(3, 12)[f"orders.{name}"] for name in ("volume", "hasty")} == {
        "volume": "pass",
        "hasty": "fail",
    }
    local.ingest(shop.build(hour=3 * 24 + 6))
    assert shop.outcomes(3, 23)["orders.volume"] == "fail"
