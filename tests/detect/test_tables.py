"""The sizes of rebuilt tables, and the shares and means of a table's columns."""

import numpy as np
import pytest

from riverhead.domain.metrics import Mark, Shape, State
from tests.support.detecting import anomalies, changed, last, noisy, times, verdicts, weekly


def sizes(values, **options):
    return verdicts(np.round(values), Shape.SIZE, at=times(len(values)), watched=200, **options)


def bad(found):
    return [index for index, verdict in enumerate(found) if verdict.state.is_bad]


@pytest.mark.parametrize("nights", [8, 9, 30])
@pytest.mark.parametrize(
    ("first", "growth", "kept"), [(1_000, 1_000, 0.8), (280_000, 900, 0.85), (5_000, 0, 0.8), (20, 0, 0.8)]
)
def test_a_table_that_never_shrank_fails_for_as_long_as_rows_are_lost(nights, first, growth, kept):
    whole = first + growth * np.arange(nights + 5.0)
    assert bad(sizes(whole)) == []
    found = sizes(changed(whole, dict.fromkeys(range(nights, nights + 3), kept)))
    assert bad(found) == list(range(nights, nights + 3))
    before, after = whole[nights - 1], kept * whole[nights]
    assert found[nights].sentence.endswith(f"The table went from {before:,.0f} to {after:,.0f} rows.")


@pytest.mark.parametrize(("first", "growth"), [(24, 0), (5_000, 0), (280_000, 900)])
@pytest.mark.parametrize("nights", [1, 3])
def test_the_fix_of_doubled_rows_is_no_loss_but_a_deeper_fall_is(first, growth, nights):
    whole = first + growth * np.arange(20.0)
    doubled = changed(whole, dict.fromkeys(range(15, 15 + nights), 1.125))
    assert 15 + nights not in bad(sizes(doubled))
    assert 15 + nights in bad(sizes(changed(doubled, {15 + nights: 0.7})))


@pytest.mark.parametrize("start", range(7))
@pytest.mark.parametrize(
    "values",
    [
        weekly(70, 0.3, level=50_000),
        weekly(70, 0.85, level=50_000, noise=0),
        np.convolve(weekly(72, noise=0.1), np.ones(3), "valid"),
        np.convolve(noisy(76, noise=0.2), np.ones(7), "valid"),
        noisy(70, 50_000, 0.1),
    ],
    ids=["weekly", "exactly weekly", "three days", "seven days", "noisy"],
)
def test_a_table_whose_size_swings_is_quiet_until_it_is_halved(values, start):
    found = sizes(changed(values, {-1: 0.4})[start:])
    assert bad(found) == [len(found) - 1]


def test_a_table_that_stops_growing_is_quiet():
    assert bad(sizes(np.minimum(10_000 + 100 * np.arange(40), 12_000))) == []


def test_a_loss_that_was_a_false_alarm_may_happen_again():
    values = changed([5_000] * 40, {20: 0.8, 30: 0.8})
    assert bad(sizes(values)) == [20, 30]
    assert bad(sizes(values, marks={20: Mark.FALSE_ALARM})) == []


def shares(share, rows=900):
    return np.random.default_rng(0).binomial(rows, share, 60)


def test_a_small_segment_that_vanishes_or_a_large_one_that_doubles_fails():
    assert last([*shares(0.03), 0], Shape.PART, rows=[900] * 60 + [873], watched=100).state is State.ANOMALOUS
    assert last([*shares(0.15), 270], Shape.PART, rows=[900] * 60 + [1_035], watched=100).state is State.ANOMALOUS


def test_a_segment_of_a_few_rows_may_vanish_for_a_day():
    assert not last([*shares(0.02, 300), 0], Shape.PART, rows=300, watched=30).state.is_bad


@pytest.mark.parametrize("factor", [0.5, 2])
@pytest.mark.parametrize("share", [0, 0.03, 0.4, 1])
def test_a_half_or_double_load_leaves_shares_alone(factor, share):
    rows = [900] * 60 + [900 * factor]
    assert last([*shares(share), rows[-1] * share], Shape.PART, rows=rows, watched=30).state is State.NORMAL


@pytest.mark.parametrize("rows", [200, 3_000])
@pytest.mark.parametrize(("before", "after"), [(0, 5), (2, 7), (30, 35), (15, 26)])
def test_a_share_of_a_replaced_table_is_held_closely_from_the_start(rows, before, after):
    assert anomalies([before] * 8 + [after], Shape.PERCENT, at=times(9), rows=rows, watched=40) == [8]


def test_one_changed_row_of_a_small_replaced_table_is_no_finding():
    assert anomalies([0] * 8 + [1], Shape.PART, at=times(9), rows=16, watched=30) == []


def test_the_mean_of_a_column_that_is_nearly_always_zero_is_quiet():
    rows = noisy(200, 30, 0.5)
    means = (np.random.default_rng(0).poisson(0.01 * rows) / rows) ** 2
    assert [index for index in anomalies(means, Shape.LEVEL, rows=rows, watched=40) if index > 30] == []
