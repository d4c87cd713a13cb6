"""What a user can tell the detector, and what it says back."""

import re

import numpy as np
import pytest

from riverhead.detect.calendars import load_calendar
from riverhead.domain.errors import RiverheadError
from riverhead.domain.metrics import Mark, Shape, State
from tests.support.detecting import anomalies, changed, last, noisy, times, verdicts, weekly


@pytest.mark.parametrize("shape", [Shape.COUNT, Shape.LEVEL, Shape.TOTAL])
@pytest.mark.parametrize("accepted", [30, 31, 35])
def test_an_accepted_level_is_normal_and_the_old_one_is_not(shape, accepted):
    values = changed(noisy(45, noise=0.01), dict.fromkeys(range(30, 44), 3))
    found = verdicts(values, shape, marks={accepted: Mark.NEW_LEVEL})
    assert found[accepted].sentence.endswith("was accepted as the new normal.")
    assert [verdict.state for verdict in found[accepted:]] == [State.NORMAL] * (44 - accepted) + [State.ANOMALOUS]


def test_a_table_can_be_accepted_as_empty():
    found = verdicts([*weekly(30), *[0] * 20], marks={32: Mark.NEW_LEVEL})
    assert [index for index, verdict in enumerate(found) if verdict.state.is_bad] == [30, 31]


def test_a_false_alarm_lets_its_like_pass_and_no_more():
    values = changed(noisy(60), {30: 1.6, 40: 1.6, 45: 0.6, 50: 4})
    assert anomalies(values) == [30, 40, 45, 50]
    assert anomalies(values, marks={30: Mark.FALSE_ALARM}) == [45, 50]


@pytest.mark.parametrize("method", ["auto", "zscore"])
def test_excluded_points_are_neither_judged_nor_learned_from(method):
    marks = dict.fromkeys(range(20, 30), Mark.EXCLUDED)
    found = verdicts(changed(noisy(40), dict.fromkeys(marks, 50)), marks=marks, method=method)
    assert {verdict.state for verdict in found[20:30]} == {State.EXCLUDED}
    assert found == verdicts(noisy(40), marks=marks, method=method)


def test_a_named_holiday_may_be_quiet_but_not_empty():
    corpus_christi = 150  # a Thursday, which is a day off in Bavaria but not in Berlin
    assert times(151)[corpus_christi] == np.datetime64("2026-06-04")
    quiet = changed(weekly(151), {corpus_christi: 0.1})
    assert last(quiet, holidays="de-by").sentence.endswith("for a holiday.")
    for values, calendar in [(quiet, "DE-BE"), (quiet, None), (changed(quiet, {corpus_christi: 0}), "DE-BY")]:
        assert last(values, holidays=calendar).state is State.ANOMALOUS


def test_with_no_calendar_christmas_may_look_like_a_sunday():
    values = changed(weekly(54), {53: 0.3})
    assert last(values, start="2026-11-02").state is State.NORMAL
    assert last(values, start="2026-11-02", holidays="JP").state is State.ANOMALOUS


@pytest.mark.parametrize("noise", [0, 0.005, 0.03, 0.1])
@pytest.mark.parametrize("weekend", [0.05, 0.3, 0.7, 0.9, 1.4])
@pytest.mark.parametrize(("start", "days"), [("2026-11-02", 54), ("2026-03-16", 22), ("2026-01-05", 141)])
def test_a_common_holiday_may_have_a_sundays_volume_however_steady_the_table(start, days, weekend, noise):
    """The days are Christmas, Easter Monday and the last Monday of May."""
    values = changed(weekly(days, weekend, level=500_000, noise=noise), {days - 1: weekend})
    assert not last(values, start=start).state.is_bad


@pytest.mark.parametrize(("name", "words"), [("Narnia", "ISO country"), ("XX", "ISO country"), ("DE-XX", "BB, BE, BW")])
def test_an_unknown_calendar_is_explained(name, words):
    with pytest.raises(RiverheadError, match=words):
        load_calendar(name)


def test_sensitivity_scales_the_range():
    usual = [*noisy(40, 1e6), 1e6]
    narrow, default, wide = (last(usual, Shape.LEVEL, sensitivity=k) for k in (1.5, 3, 6))
    reaches = [np.log(verdict.high / verdict.expected) for verdict in (narrow, default, wide)]
    assert reaches == pytest.approx([reaches[1] / 2, reaches[1], reaches[1] * 2], rel=0.1)
    assert [anomalies(changed(noisy(41), {40: 1.5}), sensitivity=k) for k in (3, 9)] == [[40], []]


@pytest.mark.parametrize("sensitivity", [4, 10, 100])
def test_no_sensitivity_hides_an_outage(sensitivity):
    assert anomalies([*noisy(30, noise=0.002), 0], sensitivity=sensitivity) == [30]


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({}, [30, 40]),
        ({"direction": "spike"}, [30]),
        ({"direction": "drop"}, [40]),
        ({"min_spike_percent": 150}, [40]),
        ({"min_drop_percent": 60}, [30]),
        ({"min_spike_percent": 50, "min_drop_percent": 30}, [30, 40]),
        ({"min_value": 600}, [30]),
    ],
)
def test_options_choose_which_anomalies_count(options, found):
    assert anomalies(changed(noisy(45), {30: 2, 40: 0.5}), **options) == found


def test_fail_on_zero_needs_no_history():
    assert anomalies([2, 0, 1], fail_on_zero=True) == [1]


@pytest.mark.parametrize(
    ("values", "shape", "options", "pattern"),
    [
        ([1_000] * 30 + [0], Shape.COUNT, {}, r"0 is far below the expected \d{3} to 1,\d{3}\."),
        ([1_000] * 31, Shape.COUNT, {}, r"1,000 is within the expected \d{3} to 1,\d{3}\."),
        ([1_000] * 31, Shape.COUNT, {"direction": "drop"}, r"1,000 is within the expected minimum of \d{3}\."),
        ([0] * 30 + [40], Shape.PERCENT, {"rows": 100}, r"40% is far above the expected 0% to [\d.]+%\."),
        ([600] * 30 + [21_600], Shape.GAP, {}, r"6 hours is far above the expected maximum of [\d.]+ minutes\."),
        (
            [1_000] * 30 + [2_000] * 5,
            Shape.COUNT,
            {},
            r"2,000 is up from about 1,000, and this new level has lasted 4 days\. "
            r"This level will count as normal in 10 days, or .*",
        ),
    ],
)
def test_the_sentence_explains_the_verdict(values, shape, options, pattern):
    assert re.fullmatch(pattern, last(values, shape, **options).sentence)


OUTAGE = [1_000 + day * 5 % 7 for day in range(30, 1, -1)] + [0]


@pytest.mark.parametrize(
    ("values", "options", "score", "state"),
    [
        (OUTAGE, {}, -3.474, State.ANOMALOUS),
        (OUTAGE, {"training_days": 7}, -2.268, State.NORMAL),
        (OUTAGE, {"sensitivity": 4}, -3.474, State.NORMAL),
        (OUTAGE, {"direction": "spike"}, -3.474, State.NORMAL),
        ([*OUTAGE[:-3], 0, 0, 0], {}, -1.845, State.NORMAL),
        ([0] * 29 + [100], {"untrained_days": 2}, 0, State.NORMAL),
    ],
)
def test_zscore_gives_elementarys_scores_blind_spots_included(values, options, score, state):
    verdict = last(values, method="zscore", **options)
    assert (verdict.score, verdict.state) == (pytest.approx(score, abs=0.001), state)


def test_zscore_compares_like_weekdays_when_asked():
    plain, seasonal = (last(weekly(98), method="zscore", seasonality=season) for season in (None, "day_of_week"))
    assert plain.expected == pytest.approx(weekly(98)[-14:].mean())
    assert seasonal.expected == pytest.approx(weekly(98)[6::7].mean())
