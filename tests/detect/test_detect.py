"""What the default detector finds, and what it lets pass."""

import numpy as np
import pytest

from riverhead.detect.detector import judge
from riverhead.domain.metrics import DAY_SECONDS, Shape, State
from tests.support.detecting import MONDAY, anomalies, changed, history, last, noisy, times, verdicts, weekly

HOUR = 3_600


def test_a_point_is_not_in_its_own_baseline():
    week = [100, 103, 98, 101, 99, 102, 100]
    spike, usual = last([*week, 1_000]), last([*week, 101])
    assert (spike.state, usual.state) == (State.ANOMALOUS, State.NORMAL)
    assert (spike.expected, spike.low, spike.high) == (usual.expected, usual.low, usual.high)


@pytest.mark.parametrize("factor", [0, 0.5, 2, 100])
@pytest.mark.parametrize("second", [25, 27])
def test_a_past_anomaly_neither_hides_the_next_nor_widens_the_range(factor, second):
    values = changed(noisy(45), {20: factor, second: factor})
    assert anomalies(values) == [20, second]
    after, without_it = verdicts(values)[21], verdicts(changed(values, {20: np.nan}))[21]
    assert (after.low, after.high) == pytest.approx((without_it.low, without_it.high), rel=0.01)


def test_two_faults_a_month_apart_are_no_season():
    assert anomalies(changed(noisy(85), {10: 2, 41: 2})) == [10, 41]


@pytest.mark.parametrize("days", [3, 40])
def test_an_outage_is_anomalous_for_as_long_as_it_lasts(days):
    assert anomalies([*weekly(30), *[0] * days]) == list(range(30, 30 + days))


def test_the_first_day_after_an_outage_is_normal():
    assert anomalies(changed(weekly(45), dict.fromkeys(range(30, 36), 0))) == list(range(30, 36))


def test_an_outage_stands_through_a_weekend_on_which_no_rows_are_due():
    found = verdicts(changed(weekly(44, weekend=0), {39: 0, 42: 0}))[39:]
    bad, standing = State.ANOMALOUS, State.SHIFTED
    assert [verdict.state for verdict in found] == [bad, standing, standing, bad, State.NORMAL]
    assert found[2].sentence == "There have been no rows for 3 days. New rows are not expected at this time."


@pytest.mark.parametrize("seed", range(5))
def test_an_empty_day_is_found_however_noisy_the_count(seed):
    found = verdicts([*np.random.default_rng(seed).integers(200, 3_000, 30), 0])
    assert found[-1].state is State.ANOMALOUS
    assert min(verdict.low for verdict in found if verdict.low is not None) >= 0


def test_a_small_count_may_be_empty_but_not_for_long():
    values = changed(np.random.default_rng(0).poisson(3, 60), {30: 0, 50: 0})
    assert anomalies(values) == []
    assert last([*values, *[0] * 6]).sentence.startswith("There have been no rows for")


def test_an_evening_hour_that_looks_like_a_night_is_found():
    hours = np.arange(14 * 24) % 24
    values = np.random.default_rng(0).poisson(np.select([hours < 6, hours < 18], [10, 300], 1_000)).astype(float)
    evening = 12 * 24 + 20
    values[evening] = 10
    assert [index for index, verdict in enumerate(verdicts(values, step=HOUR)) if verdict.state.is_bad] == [evening]


@pytest.mark.parametrize("start", ["2026-01-05T09:00", "2026-01-08T09:00"])
def test_a_table_that_keeps_office_hours_is_quiet_at_night_and_missed_at_noon(start):
    at = times(35 * 24, start, HOUR)
    hours = at.astype("datetime64[h]").astype(int) % 24
    values = noisy(len(at), 200, 0.3) * ((hours >= 9) & (hours < 18) & np.is_busday(at.astype("datetime64[D]")))
    noon = 28 * 24 + 3
    found = verdicts(changed(values, {noon: 0}), start=start, step=HOUR)
    assert [index for index, verdict in enumerate(found) if verdict.state.is_bad and index >= 14 * 24] == [noon]


def test_a_new_nightly_batch_is_learned_in_days():
    nights = range(21 * 24 + 3, 35 * 24, 24)
    found = anomalies(changed(noisy(35 * 24), dict.fromkeys(nights, 5)), step=HOUR)
    assert found[:3] == list(nights[:3])
    assert set(found[3:]) <= {nights[5], nights[6], nights[12]}  # the weekend learns it apart


def test_a_short_history_is_learning_and_says_what_it_needs():
    assert [(verdict.state, verdict.sentence) for verdict in verdicts([100, 5_000, 0])[1:]] == [
        (State.LEARNING, "Still learning: 6 more points needed."),
        (State.LEARNING, "Still learning: 5 more points needed."),
    ]


def test_a_weekday_that_was_seen_twice_can_fail_but_not_pass():
    third_monday = last(weekly(15))
    assert (third_monday.state, third_monday.sentence) == (State.LEARNING, "Still learning: 1 more week needed.")
    assert last(changed(weekly(15), {14: 0})).state is State.ANOMALOUS
    assert last(weekly(22)).state is State.NORMAL


@pytest.mark.parametrize("watched", [1, 160])
@pytest.mark.parametrize(
    ("shape", "flat", "harmless", "broken"),
    [
        (Shape.LEVEL, 0.3, 0.1 + 0.2, 0.15),
        (Shape.LEVEL, -20, -20.001, 20),
        (Shape.COUNT, 1_000_000, 1_000_003, 500_000),
        (Shape.TOTAL, 1_000_000, 1_000_003, 500_000),
        (Shape.PERCENT, 0, 0.5, 40),
        (Shape.PERCENT, 100, 99.9, 60),
        (Shape.PART, 0, 5, 400),
        (Shape.DEVIATION, 3, 3.01, 0),
        (Shape.EXTREME, 50, 51, 5_000),
    ],
)
def test_a_flat_series_minds_only_a_change_that_matters(shape, flat, harmless, broken, watched):
    assert not last([flat] * 30 + [harmless], shape, rows=1_000, watched=watched).state.is_bad
    assert last([flat] * 30 + [broken], shape, rows=1_000, watched=watched).state is State.ANOMALOUS


def test_one_null_in_a_few_rows_is_chance():
    assert last([0] * 60 + [1], Shape.PART, rows=12).state is State.NORMAL
    assert last([0] * 60 + [9], Shape.PART, rows=12, watched=160).state is State.ANOMALOUS


def test_more_series_need_more_evidence():
    values = changed(noisy(41), {40: 1.5})
    assert last(values, Shape.LEVEL, rows=1_000).state is State.ANOMALOUS
    among_many = last(values, Shape.LEVEL, rows=1_000, watched=500)
    assert among_many.state is State.ODD
    assert among_many.sentence.endswith("too small to report (with 500 metrics monitored, some deviate by chance).")
    assert last(changed(values, {40: 100}), Shape.LEVEL, rows=1_000, watched=500).state is State.ANOMALOUS


@pytest.mark.parametrize("start", ["2025-11-03", "2025-12-29", "2027-10-18"])
def test_month_ends_are_learned_from_two_and_a_missing_one_is_found(start):
    days = times(400, start).astype("datetime64[D]")
    peaks = np.flatnonzero((days + 1).astype("datetime64[M]") > days.astype("datetime64[M]"))
    values = changed(weekly(400, weekend=0.6), dict.fromkeys(peaks, 3))
    assert set(anomalies(values, start=start)) <= set(peaks[:2])
    assert last(changed(values, {peaks[10]: 1 / 3})[: peaks[10] + 1], start=start).state is State.ANOMALOUS


def test_steady_growth_is_quiet():
    values = np.round(weekly(200) * 1.02 ** np.arange(200))
    assert anomalies(values) == []
    assert anomalies(changed(values, {150: 0.5})) == [150]


def test_a_new_weekly_batch_is_learned():
    assert anomalies(changed(noisy(80), dict.fromkeys(range(30, 80, 7), 3))) == [30, 37, 44]


def test_a_lasting_shift_stands_for_two_weeks_and_hides_no_fault():
    values = changed(noisy(70), dict.fromkeys(range(30, 70), 2) | {38: 0.5 * 0.4})
    found = verdicts(values)
    assert anomalies(values) == [30, 31, 32, 38]
    assert {verdict.state for verdict in found[33:38] + found[39:44]} == {State.SHIFTED}
    assert {verdict.state for verdict in found[44:]} == {State.NORMAL}


def test_a_return_to_the_old_level_is_normal():
    found = verdicts(changed(noisy(50), dict.fromkeys(range(30, 37), 0.5)))
    assert [index for index, verdict in enumerate(found) if verdict.state.is_bad] == list(range(30, 37))


@pytest.mark.parametrize("hours", [23, 25])
def test_a_day_on_which_the_clocks_change_is_normal(hours):
    lengths = np.array([1] * 30 + [hours / 24])
    assert last([240_000] * 30 + [10_000 * hours], lengths=lengths).state is State.NORMAL
    assert last([240_000] * 31, lengths=lengths).state is State.NORMAL
    assert last([240_000] * 30 + [10_000 * hours]).state is not State.NORMAL


def test_each_segment_has_its_own_baseline():
    large, small = noisy(40, 3_000_000), np.random.default_rng(0).poisson(5, 40)
    segments = [large, small, [*large[:-1], 0], [*small[:-4], 0, 0, 0, 0], [7, 9]]
    found = judge([history(values, watched=5) for values in segments])
    assert [each[-1].state for each in found] == [*[State.NORMAL] * 2, *[State.ANOMALOUS] * 2, State.LEARNING]


@pytest.mark.parametrize("shape", Shape)
@pytest.mark.parametrize("size", [1e-300, 1e18, 1e76, 1e306])
def test_no_size_of_number_overflows(shape, size):
    values = [*noisy(20, 100) / 100 * size, 50 * size, 0, -size, np.nan, np.inf]
    for method in ("auto", "zscore"):
        for verdict in verdicts(values, shape, method=method):
            numbers = (verdict.expected, verdict.low, verdict.high, verdict.score, verdict.spread)
            assert np.isfinite([number for number in numbers if number is not None]).all()
            assert len(verdict.sentence) < 200


def test_an_average_may_cross_zero():
    values = np.random.default_rng(0).normal(np.linspace(-8, 8, 80), 1)
    assert anomalies(values, Shape.LEVEL, rows=500) == []
    assert anomalies(changed(values, {70: 100}), Shape.LEVEL, rows=500) == [70]


def test_a_long_wait_is_found_and_a_short_one_is_not():
    assert anomalies(changed(noisy(50, 600, 0.2), {30: 0.01, 40: 30}), Shape.GAP) == [40]
    assert anomalies([DAY_SECONDS] * 30 + [2 * DAY_SECONDS], Shape.GAP) == [30]


def runs(count, hours, seed=0):
    """About so many hours apart, never quite on time."""
    return times(count, f"{MONDAY}T03:00", hours * HOUR) + np.random.default_rng(seed).integers(-900, 900, count)


def test_a_slow_run_is_found_at_any_times():
    at = np.datetime64(MONDAY, "s") + np.random.default_rng(0).exponential(8 * HOUR, 150).cumsum().astype(int)
    values = changed(noisy(150, 300, 0.12), {60: 3, 90: 0.1, 120: 3})
    assert anomalies(values, Shape.DURATION, at=at) == [60, 120]


@pytest.mark.parametrize("shape", [Shape.COUNT, Shape.SUM, Shape.DURATION])
def test_nightly_runs_learn_their_week(shape):
    assert anomalies(changed(weekly(70), {47: 3}), shape, at=runs(70, 24)) == [47]


def test_hourly_runs_learn_their_day():
    values = noisy(240, 60, 0.08) * np.where(np.arange(240) % 24 == 3, 10, 1)
    at = runs(240, 1) + 1_800
    assert [index for index in anomalies(changed(values, {200: 4}), Shape.DURATION, at=at) if index > 72] == [200]


def test_frequent_runs_with_no_rows_are_an_outage_and_no_season():
    at = times(630, step=300)
    assert anomalies([*noisy(600), *[0] * 30], at=at) == list(range(600, 630))


def test_runs_may_share_a_time():
    assert anomalies(changed(noisy(30, 60), {20: 5}), Shape.DURATION, at=times(30, step=0)) == [20]


def test_a_growing_table_that_stops_or_shrinks_is_found():
    sizes, at = 50_000 + weekly(60).cumsum(), runs(60, 24)
    assert anomalies(sizes, Shape.TOTAL, at=at) == []
    assert anomalies(changed(sizes, {40: 0.8, 50: 2}), Shape.TOTAL, at=at) == [40, 50]
    stopped = last([*sizes[:57], *[sizes[56]] * 3], Shape.TOTAL, at=at)
    assert (stopped.state, "has stayed at" in stopped.sentence) == (State.ANOMALOUS, True)


def test_a_table_that_changes_at_random_is_late_only_when_chance_will_not_do():
    ages = np.random.default_rng(0).exponential(HOUR, 120)
    assert anomalies([*ages, 25 * HOUR], Shape.AGE, at=runs(121, 24)) == [120]


@pytest.mark.parametrize("repairs", [[54], [54, 80]])
def test_a_repair_in_the_first_week_does_not_make_a_daily_table_irregular(repairs):
    changes, hours = np.sort([*range(0, 121, 24), *repairs]), np.arange(170)
    ages = hours - changes[np.searchsorted(changes, hours, side="right") - 1]
    found = anomalies(ages * HOUR, Shape.AGE, at=times(170, step=HOUR))
    assert 144 < found[0] < 162


def test_one_look_at_an_odd_hour_does_not_teach_how_old_a_table_is_then():
    looks = {3: 0, 6: 3}  # the hour of a run, and the age that it sees
    points = [(24 * day + hour, age) for day in range(6) for hour, age in looks.items()]
    hours, ages = np.array(sorted([*points, (2 * 24 + 9, 0), (5 * 24 + 9, 6)])).T  # a repair, and a look
    assert anomalies(ages * HOUR, Shape.AGE, at=np.datetime64(MONDAY, "s") + hours * HOUR) == []


@pytest.mark.parametrize("hours", [1, 6, 24])
def test_a_table_that_is_loaded_on_workdays_is_late_only_on_those(hours):
    at = times(60 * 24 // hours, f"{MONDAY}T03:00", hours * HOUR)
    loads = times(60, f"{MONDAY}T02:00")[np.arange(60) % 7 < 5]

    def bad_days(loads, shape):
        done = np.searchsorted(loads, at, side="right")
        values = (at - loads[done - 1]).astype(float) if shape is Shape.AGE else 1e6 + noisy(60).cumsum()[done]
        return {index * hours // 24 for index in anomalies(values, shape, at=at) if index * hours >= 14 * 24}

    for shape in (Shape.AGE, Shape.TOTAL):
        assert bad_days(loads, shape) == set()
        assert {45} <= bad_days(np.delete(loads, [32, 33]), shape) <= {44, 45}


@pytest.mark.parametrize("hours", [1, 6, 12])
@pytest.mark.parametrize("start", [MONDAY, "2026-01-10"])
def test_a_quiet_first_weekend_is_learned_as_a_season_and_not_as_a_new_level(hours, start):
    at = times(35 * 24 // hours, start, hours * HOUR)
    values = np.round(noisy(len(at), 5_000) * np.where(np.is_busday(at.astype("datetime64[D]")), 1, 0.3))
    found = verdicts(values, at=at)[len(at) // 4 :]
    assert not any(verdict.state.is_bad for verdict in found)


@pytest.mark.parametrize("hours", [6, 24])
@pytest.mark.parametrize(("noise", "found"), [(0.02, [50]), (0.15, [50]), (0.2, [50]), (0.7, [])])
def test_a_tripled_duration_is_a_finding_among_hundreds_unless_its_history_is_that_noisy(hours, noise, found):
    seconds = noisy(60, 120, noise)
    seconds[50] = 360
    assert anomalies(seconds, Shape.DURATION, at=runs(60, hours), watched=200) == found


@pytest.mark.parametrize("days", [14, 30, 60])
def test_a_steady_table_that_loses_a_third_of_a_day_fails(days):
    assert anomalies([*np.random.default_rng(0).integers(480, 521, days), 350]) == [days]


def test_a_large_table_with_ordinary_noise_fails_whenever_two_fifths_of_a_day_are_lost():
    tables = [history(changed(noisy(41, 500_000, 0.06, seed), {40: 0.6}), first=40) for seed in range(40)]
    assert {verdict.state for (verdict,) in judge(tables)} == {State.ANOMALOUS}


def test_a_series_with_heavy_tails_gets_a_wider_range_than_one_with_thin_tails():
    errors = np.random.default_rng(0).normal(0, 1, (2, 300))
    errors[1, 15::15] = np.resize([5, -5], 19)
    thin, heavy = (last(1e6 * np.exp(0.05 * each / each.std())) for each in errors)
    assert np.log(heavy.high / heavy.low) > 1.3 * np.log(thin.high / thin.low)


def test_an_anomaly_that_keeps_recurring_becomes_the_series_own_noise():
    spikes = np.cumsum(np.resize([4, 5, 8, 6], 20)) + 30
    found = anomalies(changed(noisy(150, 1e6), dict.fromkeys(spikes, 1.3)))
    assert found[:2] == list(spikes[:2])
    assert not set(found) & set(spikes[10:])


def arrivals(counts):
    """The longest wait for a row on each day, with rows at random times."""
    days = np.repeat(np.arange(len(counts)), counts)
    at = np.sort(days + np.random.default_rng(0).random(len(days)))
    ends = np.arange(len(counts)) + 1
    gaps = ends - at[np.searchsorted(at, ends) - 1]
    np.maximum.at(gaps, days[1:], np.diff(at))
    return gaps * DAY_SECONDS


@pytest.mark.parametrize("days", [10, 45])
@pytest.mark.parametrize("seed", range(4))
def test_a_table_with_a_few_rows_a_day_may_be_empty_for_two_days_but_not_for_weeks(days, seed):
    before = np.random.default_rng(seed).integers(1, 4, days)
    paused, stopped = np.array([*before, 0, 0, 2]), np.array([*before, *[0] * 25])
    assert anomalies(paused) == anomalies(arrivals(paused), Shape.GAP, rows=paused) == []
    assert last(stopped).state is State.ANOMALOUS
    if days > 14:  # the range of a young and irregular series of gaps is very wide
        assert last(arrivals(stopped), Shape.GAP, rows=stopped).state is State.ANOMALOUS


@pytest.mark.parametrize("rate", [50, 5_000])
def test_a_busy_table_is_stale_after_one_empty_day(rate):
    counts = np.array([*np.random.default_rng(0).poisson(rate, 30), 0])
    assert anomalies(arrivals(counts), Shape.GAP, rows=counts) == [30]


@pytest.mark.parametrize("changes", [[], [2], [2, 5]])
def test_a_table_that_seldom_changes_gets_a_verdict_after_two_weeks(changes):
    days, changed_on = np.arange(40), np.array([-1, *changes])
    ages = days - changed_on[np.searchsorted(changed_on, days, side="right") - 1]
    found = verdicts(ages * DAY_SECONDS, Shape.AGE, at=times(40))
    assert {verdict.state for verdict in found[:14]} == {State.LEARNING}
    if changes:
        assert (found[14].state, found[-1].state) == (
            [State.ANOMALOUS, State.NORMAL][len(changes) - 1],
            State.ANOMALOUS,
        )
    else:
        assert {verdict.state for verdict in found[14:]} == {State.NORMAL}
        assert found[20].sentence == "No change has been seen in 20 days, so the table is taken as static."
