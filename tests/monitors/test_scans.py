import csv
import math
import statistics
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from msgspec.structs import replace

from riverhead.domain.errors import WarehouseError
from riverhead.domain.metrics import Bucket, Measure, ScanKey
from riverhead.monitors.scans.probes import probe_scans, run_probe
from riverhead.monitors.scans.runner import run_scan, statements
from tests.support.engines import every_route, every_route_but, on
from tests.support.paths import SHARED, needs_shared
from tests.support.scans import (
    DAILY,
    DAY,
    DOUBLE,
    FRESHNESS,
    HOUR,
    INSTANT,
    ROWS,
    all_measures,
    at,
    fill,
    scan_of,
    values,
)


def read(engine, *arguments, **more):
    with engine.open() as warehouse:
        return run_scan(scan_of(engine, warehouse, *arguments, **more), warehouse)


def everything(engine, slicing=DAILY):
    """Every metric that fits each column of a table with one bucket."""
    with engine.open() as warehouse:
        scan = scan_of(engine, warehouse, (), slicing)
        points = run_scan(replace(scan, measures=tuple(all_measures(scan.columns))), warehouse).points
    return {(point.measure.column, point.measure.metric): point for point in points}


@every_route
def test_column_metrics_follow_their_definitions(engine):
    rows = [(1, "né", True), (0, " ", False), (None, "NuLL", None), (8, None, True), (3, "nulls", True)]
    fill(engine, {"ts": "TIMESTAMP", "n": "INT", "s": "VARCHAR", "b": "BOOLEAN"}, [("2026-12-02", *r) for r in rows])
    points = everything(engine)
    nulls = {"null_count": 1, "null_percent": 20, "not_null_percent": 80}
    expected = {
        "n": {"min": 0, "max": 8, "average": 3, "sum": 12, "variance": 38 / 3, "standard_deviation": (38 / 3) ** 0.5}
        | {
            "zero_count": 2,
            "zero_percent": 40,
            "not_zero_percent": 60,
            "nonpositive_percent": 20,
            "typical_size": ((1 + 8**0.5 + 3**0.5) / 4) ** 2,
        },
        "s": {"min_length": 1, "max_length": 5, "average_length": 3}
        | {"missing_count": 3, "missing_percent": 60, "not_missing_percent": 40},
        "b": {"count_true": 3, "count_false": 1, "duplicate_count": 2},
    }
    for column, metrics in expected.items():
        found = {metric: point.value for (name, metric), point in points.items() if name == column}
        assert found == pytest.approx({"duplicate_count": 0} | metrics | nulls)
    assert {point.start for point in points.values()} == {at("2026-12-02")}
    assert (points["n", "average"].rows, points["n", "null_percent"].rows) == (4, 5)


@every_route
def test_a_day_without_rows_counts_zero_and_the_end_is_left_out(engine):
    times = ["2026-11-30 23:59:59.999", "2026-12-01", "2026-12-03 23:59:59.999", "2026-12-03 01:00", "2026-12-04", None]
    fill(engine, {"ts": "TIMESTAMP"}, [(time,) for time in times])
    assert values(read(engine, [ROWS])) == values(read(engine, [ROWS, FRESHNESS])) == [1, 0, 2]


@every_route
def test_every_kind_of_time_column_gives_the_same_days(engine):
    # Tokyo's last minute of the 1st, and its first of the 2nd.
    first = ("2026-12-01 23:59:00", "2026-12-01 14:59:00+00:00", "2026-12-01", "2026-12-01T23:59:00")
    second = ("2026-12-02 00:00:00", "2026-12-01 10:00:00-05:00", "2026-12-02", "2026-12-02")
    kinds = {"plain": "TIMESTAMP", "zoned": INSTANT, "day": "DATE", "words": "VARCHAR", "zoned_words": "VARCHAR"}
    rows = [(*first, "2026-12-01T14:59:00Z"), (*second, "2026-12-01 10:00:00-05:00"), (None, None, None, "", None)]
    fill(engine, kinds, rows)
    with engine.open() as warehouse:
        for written in [*kinds, "PLAIN", "coalesce(zoned, zoned)", "plain + interval '0' hour -- as it is"]:
            slicing = ScanKey(written, timezone="Asia/Tokyo", column_timezone="Asia/Tokyo")
            scan = scan_of(engine, warehouse, [ROWS, FRESHNESS], slicing, "2026-11-30 15:00", "2026-12-03 15:00")
            readings = run_scan(scan, warehouse)
            assert values(readings) == [1, 1, 0], written
            assert readings.points[-1].source_value == "2026-12-01T15:00:00+00:00", written


@every_route
@pytest.mark.parametrize(("start", "end", "hours"), [("03-27 23", "03-30 22", 23), ("10-23 22", "10-26 23", 25)])
def test_each_row_counts_once_when_the_clocks_change(engine, start, end, hours):
    start, end = f"2026-{start}:00", f"2026-{end}:00"
    times = [at(start) + timedelta(hours=n) for n in range(-3, 80)]
    rows = [(time, time.astimezone(ZoneInfo("Europe/Berlin")).replace(tzinfo=None)) for time in times]
    fill(engine, {"zoned": INSTANT, "plain": "TIMESTAMP"}, rows)
    for column in ("zoned", "plain"):
        slicing = ScanKey(column, timezone="Europe/Berlin", column_timezone="Europe/Berlin")
        readings = read(engine, [ROWS, FRESHNESS], slicing, start, end)
        assert values(readings) == [24, hours, 24]
        if (column, hours) != ("plain", 25):  # a reading of the repeated hour does not say which it was
            assert values(readings, FRESHNESS) == [HOUR] * 3


@every_route
def test_weeks_begin_on_monday_and_months_on_the_first(engine):
    fill(engine, {"ts": "DATE"}, [(day,) for day in ("2026-01-31", "2026-02-01", "2026-02-02", "2026-03-31")])
    assert values(read(engine, [ROWS], ScanKey("ts", Bucket("week")), "2026-01-26", "2026-02-09")) == [2, 1]
    assert values(read(engine, [ROWS], ScanKey("ts", Bucket("month")), "2026-01-01", "2026-05-01")) == [1, 2, 1, 0]


@every_route
def test_freshness_is_the_longest_wait_that_ends_in_the_bucket(engine):
    times = ["2026-11-30 04:00", "2026-12-01 02:00", "2026-12-01 20:00", "2026-12-03 01:00", "2026-12-03 01:00"]
    times += ["2026-12-03 23:00", "2026-12-04 01:00", "2026-12-04 22:00"]
    fill(engine, {"ts": "TIMESTAMP"}, [(time,) for time in times])
    readings = read(engine, [FRESHNESS], end="2026-12-05")
    assert values(readings, FRESHNESS) == [22 * HOUR, 28 * HOUR, 29 * HOUR, 21 * HOUR]
    assert [point.source_value[8:13] for point in readings.points] == ["01T20", "01T20", "03T23", "04T22"]


@every_route
def test_an_outage_longer_than_the_look_back_keeps_growing(engine):
    fill(engine, {"ts": "TIMESTAMP"}, [("2026-11-01",)])
    assert values(read(engine, [FRESHNESS]), FRESHNESS) == []
    assert values(read(engine, [FRESHNESS], newest_before=at("2026-11-01")), FRESHNESS) == [
        31 * DAY,
        32 * DAY,
        33 * DAY,
    ]


@every_route
def test_event_freshness_is_the_longest_delay_or_the_age_of_the_newest_event(engine):
    rows = [("2026-12-01 10:00", "2026-12-01 09:00"), ("2026-12-01 11:00", "2026-12-01 10:59")]
    fill(engine, {"ts": "TIMESTAMP", "happened": "TIMESTAMP"}, rows)
    events = Measure("event_freshness", "happened")
    assert values(read(engine, [events], end="2026-12-03"), events) == [HOUR, DAY]
    [point] = read(engine, [events], ScanKey(column_timezone="Asia/Tokyo"), *["2026-12-01 02:00"] * 2).points
    assert (point.value, point.source_value) == (60, "2026-12-01T01:59:00+00:00")


@every_route
def test_a_table_without_a_time_column_gives_one_point(engine):
    fill(engine, {"n": "INT"}, [(1,), (3,)])
    measures = [ROWS, Measure("average", "n")]
    found = [(point.start, point.end, point.value) for point in read(engine, measures, ScanKey()).points]
    assert found == [(None, at("2026-12-04"), 2), (None, at("2026-12-04"), 2)]
    assert [point.value for point in read(engine, measures, ScanKey(where="n > 5")).points] == [0]


@every_route
def test_a_filter_passes_as_written_and_cannot_escape_the_time_range(engine):
    rows = [("2026-12-01", "50%\n  :a"), ("2026-12-02", "b"), ("2026-12-03", "c"), ("2020-01-01", "b")]
    fill(engine, {"ts": "TIMESTAMP", "s": "VARCHAR"}, rows)
    quote = "'''" if engine.name == "bigquery" else "'"
    slicing = ScanKey("ts", where=f"t.s = {quote}50%\n  :a{quote} or s like 'b%' -- not c; really")
    assert values(read(engine, [ROWS], slicing)) == [1, 1, 0]


@every_route
def test_segments_are_capped_to_the_largest_and_those_that_are_kept(engine):
    names = ["big"] * 4 + [None] * 3 + ["small"] * 2 + ["it's \\"]
    fill(engine, {"ts": "TIMESTAMP", "s": "VARCHAR"}, [("2026-12-02", name) for name in names])
    slicing = ScanKey("ts", dimensions=("s",))
    some = read(engine, [ROWS], slicing, max_segments=2, kept_segments=("it's \\", "gone"))
    assert ({p.segment: p.value for p in some.points}, some.capped) == ({"big": 4, "NULL": 3, "it's \\": 1}, True)
    whole = read(engine, [ROWS], slicing, max_segments=3, kept_segments=("it's \\",))
    assert (len(whole.points), whole.capped) == (4, False)


@every_route
def test_column_metrics_are_segmented_by_several_dimensions(engine):
    fill(engine, {"b": "BOOLEAN", "n": "INT"}, [(True, 1), (True, 3), (None, 4)])
    readings = read(engine, [Measure("average", "n")], ScanKey(dimensions=("b", "mod(n, 2)")))
    assert {point.segment: (point.value, point.rows) for point in readings.points} == {
        "true; 1": (2, 2),
        "NULL; 0": (4, 1),
    }


@every_route
def test_an_hour_that_the_clocks_repeat_is_two_buckets(engine):
    fill(engine, {"ts": INSTANT}, [(f"2026-10-25 02:30:00+0{offset}:00",) for offset in (2, 1, 1)])
    slicing = ScanKey("ts", Bucket("hour"), "Europe/Berlin")
    assert values(read(engine, [ROWS], slicing, "2026-10-24 23:00", "2026-10-25 03:00")) == [0, 1, 2, 0]


@on("postgres")
def test_only_the_cap_of_twenty_thousand_segments_leaves_the_warehouse(engine):
    engine.execute("CREATE TABLE t AS SELECT timestamp '2026-12-01' AS ts, n FROM generate_series(1, 20000) n")
    with engine.open() as warehouse:
        [sql] = statements(scan_of(engine, warehouse, [ROWS], ScanKey("ts", dimensions=("n",))), warehouse)
    assert len(engine.execute(sql)) == 100


@every_route
def test_reserved_and_quoted_names_are_measured(engine):
    columns = {"Seen At": "TIMESTAMP", "values": "INT", "order": "INT", "Unit Price": "INT", "MixedCase": "INT"}
    fill(engine, columns, [("2026-12-01", 1, 2, 3, 4)])
    points = everything(engine, ScanKey('"Seen At"', dimensions=("order",)))
    found = {name.lower(): point.value for (name, metric), point in points.items() if metric == "max"}
    assert found == {"values": 1, "order": 2, "unit price": 3, "mixedcase": 4}


@every_route_but("fakesnow", "zetasql", "bqemulator", "spark")  # they cannot make such a table
def test_a_name_that_looks_like_sql_stays_a_name(engine):
    names = ['a"; drop table t; --', "it's 50% {é} :x ?", "*/ /*", "t"]
    quoted = ", ".join(f'{n} AS "{name.replace(chr(34), chr(34) * 2)}"' for n, name in enumerate(names))
    engine.execute(f"""CREATE TABLE "odd ""*/ 'table" AS SELECT {quoted}""")
    measures = [Measure("max", name) for name in names]
    points = read(engine, measures, ScanKey(dimensions=(names[0],)), table="odd \"*/ 'table").points
    assert [(point.segment, point.value) for point in points] == [("0", n) for n in range(4)]


@every_route
@pytest.mark.parametrize(
    ("where", "said"),
    [("no_such > 1", "(?i)no_such"), ("1 = 1)) AS a; DROP TABLE t; SELECT ((1", "single read-only statement")],
)
def test_a_bad_filter_is_an_error_and_the_next_scan_works(engine, where, said):
    fill(engine, {"n": "INT"}, [(1,)])
    with engine.open() as warehouse:
        with pytest.raises(WarehouseError, match=said):
            run_scan(scan_of(engine, warehouse, [ROWS], ScanKey(where=where)), warehouse)
        assert values(run_scan(scan_of(engine, warehouse, [ROWS], ScanKey()), warehouse)) == [1]


@every_route_but("fakesnow", "bqemulator")  # their integers are shorter than the service's
def test_huge_numbers_do_not_overflow_and_nested_types_count_their_nulls(engine):
    big, wide = [9 * 10**18, 8 * 10**18, 7 * 10**18], [10**38 - 1, 9 * 10**37, 8 * 10**37]
    fill(engine, {"big": "BIGINT", "wide": "DECIMAL(38, 0)"}, zip(big, wide, strict=True), "numbers")
    record = {"postgres": "CAST('{}' AS json)", "trino": "CAST(ROW(1) AS ROW(a INT))", "clickhouse": "tuple(1)"}
    nested = "ARRAY[1] AS list, " + record.get(engine.name, "{'a': 1}")
    engine.execute(f"CREATE TABLE t AS SELECT *, {nested} AS record FROM numbers")
    points = everything(engine, ScanKey())
    for name, numbers in (("big", big), ("wide", wide)):
        assert points[name, "sum"].value == pytest.approx(sum(numbers))
        assert points[name, "variance"].value == pytest.approx(statistics.variance(numbers))
    assert points["list", "null_count"].value == points["record", "null_count"].value == 0


@every_route
def test_nan_and_infinity_are_left_out_and_never_become_points(engine):
    rows = [(1, "NaN", "1e300"), (3, "Infinity", "1e300"), ("NaN", None, "-1e308"), ("-Infinity", None, 1)]
    fill(engine, {"some": DOUBLE, "none": DOUBLE, "vast": DOUBLE}, rows)
    points = everything(engine, ScanKey())
    assert all(math.isfinite(point.value) for point in points.values())
    assert [points["some", metric].value for metric in ("min", "max", "average", "variance")] == [1, 3, 2, 2]
    assert points["vast", "max"].value == 1e300
    assert not {("none", "max"), ("none", "average"), ("vast", "average"), ("vast", "variance")} & set(points)


@on("postgres")
def test_a_decimal_that_is_no_number_and_a_time_at_infinity_do_no_harm(engine):
    fill(engine, {"n": "NUMERIC", "ts": "TIMESTAMP"}, [("NaN", "infinity"), (2, "2026-12-01"), (4, "-infinity")])
    assert everything(engine, ScanKey())["n", "average"].value == 3
    assert values(read(engine, [ROWS, FRESHNESS])) == [1, 0, 0]


@every_route
@pytest.mark.long("fakesnow", "zetasql")
def test_a_very_wide_table_takes_several_queries(engine):
    count = 70 if engine.name == "trino" else 300
    fill(engine, {f"c{n}": "INT" for n in range(count)}, [range(count), range(2, count + 2)])
    points = everything(engine, ScanKey())
    assert [points[f"c{n}", "average"].value for n in range(count)] == list(range(1, count + 1))


@on("duckdb")
def test_measures_share_one_query_that_names_only_their_columns(engine):
    fill(engine, {"ts": "TIMESTAMP", "n": "INT", "unused": "INT"}, [("2026-12-01", 1, 2)])
    measures = [ROWS, Measure("max", "n"), Measure("null_count", "n"), Measure("event_freshness", "ts")]
    with engine.open() as warehouse:
        [sql] = statements(scan_of(engine, warehouse, measures), warehouse)
        assert len(statements(scan_of(engine, warehouse, [*measures, FRESHNESS]), warehouse)) == 2
        assert len(statements(scan_of(engine, warehouse, [ROWS, FRESHNESS]), warehouse)) == 1
    assert "unused" not in sql


@on("postgres")
@pytest.mark.parametrize("kind", ["TIMESTAMP", INSTANT, "DATE", "TEXT"])
def test_partitions_outside_the_range_are_not_read(engine, kind):
    engine.execute(f"CREATE TABLE t (ts {kind}) PARTITION BY RANGE (ts)")
    engine.execute("CREATE TABLE old_part PARTITION OF t FOR VALUES FROM ('2020-01-01') TO ('2026-11-01')")
    engine.execute("CREATE TABLE new_part PARTITION OF t FOR VALUES FROM ('2026-11-01') TO ('2027-01-01')")
    slicing = ScanKey("ts", timezone="Europe/Berlin", column_timezone="Asia/Tokyo")
    with engine.open() as warehouse:
        queries = statements(scan_of(engine, warehouse, [FRESHNESS, Measure("null_count", "ts")], slicing), warehouse)
    plans = [str(engine.execute(f"EXPLAIN {sql}")) for sql in queries]
    assert [("new_part" in plan, "old_part" in plan) for plan in plans] == [(True, False)] * 2


@every_route
@pytest.mark.parametrize(("kind", "value", "said"), [("INT", 1, "not date"), ("VARCHAR", "1/12/2026", "YYYY-MM-DD")])
def test_a_column_that_holds_no_usable_time_is_an_error_and_no_empty_table(engine, kind, value, said):
    fill(engine, {"ts": kind}, [(value,)])
    with pytest.raises(WarehouseError, match=said):
        read(engine, [ROWS])


@every_route
@pytest.mark.long("trino", "fakesnow", "zetasql")
def test_the_doctors_probes_of_each_shape_of_query_pass(engine):
    with engine.open() as warehouse:
        scans = probe_scans(warehouse.dialect)
        assert [run_probe(scan, warehouse) for scan in scans.values()] == [None] * len(scans)


@needs_shared
@on("postgres", "dbt-postgres")
def test_elementarys_reference_values_are_reproduced(engine):
    folder = SHARED / "reference/metrics"
    engine.execute("DROP SCHEMA raw;" + (folder / "tables.sql").read_text())
    with (folder / "expected_metrics.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 504
    wanted = {}
    for row in rows:
        metric = row["metric_name"].replace("dimension", "row_count")
        column = "event_ts" if metric == "event_freshness" else row["column_name"].lower() or None
        key = (Measure(metric, column), row["dimension_value"] or None, at(row["bucket_end"]))
        table = row["full_table_name"].split(".")[-1].lower()
        wanted.setdefault((table, row["dimension"]), {})[key] = float(row["metric_value"])
    for (table, dimension), expected in wanted.items():
        slicing = ScanKey("ts", dimensions=(dimension,) if dimension else ())
        points = read(engine, {key[0] for key in expected}, slicing, "2026-12-11", "2026-12-25", table).points
        found = {(point.measure, point.segment, point.end): point.value for point in points}
        assert {key: found.get(key) for key in expected} == pytest.approx(expected, abs=0.002, rel=0)
