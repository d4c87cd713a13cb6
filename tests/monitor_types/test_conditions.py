"""A condition on points means what it means in the warehouse. Postgres and DuckDB are asked for their own answers."""

from datetime import UTC, datetime, timedelta

import pytest

from riverhead.domain.errors import RiverheadError
from riverhead.monitor_types.conditions import check_condition, evaluate_condition
from tests.support.engines import on
from tests.support.watched import Watched, literal

NOW = datetime(2027, 1, 4, 6, tzinfo=UTC)
STARTS = [datetime.fromisoformat("2026-12-19") + timedelta(hours=13 * step) for step in range(45)]
STARTS += map(datetime.fromisoformat, ("2024-01-31 23:30", "2024-02-29", "2026-03-31 00:00:30"))
SEGMENTS = ("paid", None, "Open_1", "a%b", "")
POINTS = [
    {"bucket_start": start, "metric_date": start.date(), "dimension_value": SEGMENTS[number % 5]}
    | {"metric_value": number / 2 - 4, "average": None if number % 4 == 0 else float(number % 7)}
    for number, start in enumerate(STARTS)
]
TIMES = ("metric_date", "bucket_start")
PARTS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
SHARED = [
    "metric_date = date '2026-12-24' - interval '1 day'",
    "metric_date >= '2026-12-24' and bucket_start < '2026-12-30 13:00'",
    "metric_date < '2026-12-24 12:00:00'",
    "metric_date < timestamp '2026-12-24 12:00:00'",
    "bucket_start = metric_date",
    "metric_date + 3 > date '2027-01-01' or 1 + metric_date = '2026-12-21'",
    "metric_date - date '2026-12-20' between 2 and 5",
    "bucket_start - timestamp '2026-12-20' > interval '3 days 2 hours'",
    "bucket_start + interval '1 month' in ('2024-02-29 23:30:00', '2026-04-30 00:00:30')",
    "metric_date - interval '1' year = '2023-02-28'",
    "bucket_start + 2 * interval '90 minutes' - interval '1 week' > '2026-12-20 04:00'",
    "bucket_start + interval '-1.5 days' < '2026-12-25'::date",
    "bucket_start + '2 days'::interval < '2026-12-25'",
    "cast(bucket_start as date) not between '2026-12-22' and '2026-12-31'",
    "date(bucket_start) = make_date(2026, 12, 25)",
    "cast(metric_date as varchar) like '2026-12-2_'",
    "extract(epoch from bucket_start) > 1798000000",
    "extract(epoch from bucket_start - metric_date) / 3600 > 12",
    "extract(day from metric_date) / 2 = 10",
    "7 / 2 < metric_value - 0.25 and -7 % 3 = -1 and 0.1 + 0.2 = 0.3",
    "coalesce(average, 1) / 2 = 0.5",
    "case when average > 3 then 0.5 else 1 end / 2 > 0.3",
    "case dimension_value when 'paid' then true when '' then false end",
    "round(metric_value) = 2 or round(metric_value) = -3",
    "metric_value::int in (2, -2)",
    "cast(metric_value / 3 as decimal(10, 1)) = 0.2",
    "floor(metric_value) < ceil(metric_value) and abs(metric_value) > 2",
    "not (average > 2)",
    "average > 2 or metric_value > 10",
    "not (average > 2 and metric_value > 10)",
    "(average > 2) is not true",
    "average not in (1, 2, null) or average in (3, null)",
    "average is not null and dimension_value is null",
    "dimension_value is distinct from 'paid'",
    "average is not distinct from null",
    "metric_value / nullif(average, 0) > 2",
    "greatest(average, 2) = 2 or least(average, metric_value) < 0",
    "dimension_value like 'open%' or dimension_value like '%a%d'",
    "dimension_value not ilike 'open%'",
    r"dimension_value like 'a\%b'",
    "dimension_value not like '%!_1' escape '!'",
    "upper(dimension_value) || '!' = 'PAID!' or length(trim(lower(dimension_value))) = 0",
    *(f"date_trunc('{part}', {time}) = {time}" for part in PARTS for time in TIMES),
    *(f"date_trunc('{part}', bucket_start) < '2026-12-28'" for part in PARTS),
    *(f"extract({part} from bucket_start) % 3 = {rest}" for part in (*PARTS, "doy", "isoyear") for rest in (0, 1)),
    *(f"extract({part} from metric_date) in (0, 1, 7)" for part in ("dow", "isodow")),
    "date_part('dow', bucket_start) = 6",
]
OF_DUCKDB = [
    *(
        f"datediff('{part}', timestamp '2026-12-25 10:30:10', bucket_start) % 3 = -1"
        for part in PARTS
        if part != "week"
    ),
    *(f"{name}(metric_date) % 7 < 2" for name in ("dayofweek", "weekday", "isodow", "weekofyear", "dayofmonth")),
    "date_add(metric_date, interval 2 day) = '2026-12-25'",
    "dayname(metric_date) = 'Sunday' or last_day(metric_date) = metric_date",
    "if(average > 2, dimension_value < 'b', ifnull(average, 0) = 0)",
]


@on("duckdb", "postgres")
def test_conditions_give_the_warehouses_own_answers(engine):
    adapter = engine.connection["type"]
    types = "bucket_start timestamp, metric_date date, dimension_value varchar, metric_value float8, average float8"
    rows = (
        ", ".join(map(literal, (number, point["bucket_start"], str(point["metric_date"]), *list(point.values())[2:])))
        for number, point in enumerate(POINTS)
    )
    engine.execute(f"create table points (n integer, {types})")
    engine.execute(f"insert into points values ({'), ('.join(rows)})")
    conditions = [*SHARED, *(OF_DUCKDB if adapter == "duckdb" else ())]
    answers = engine.execute(f"select {', '.join(f'coalesce({c}, false)' for c in conditions)} from points order by n")
    theirs = dict(zip(conditions, map(list, zip(*answers, strict=True)), strict=True))
    assert [each for each in conditions if evaluate_condition(each, POINTS, adapter, NOW) != theirs[each]] == []


# On Sunday, 3 January 2027 at 23:00, which is in the ISO week 53.
DOCUMENTED = {
    "snowflake": [
        "dayofweek(metric_date) = 0 and dayofweekiso(metric_date) = 7 and date_part(dw, metric_date) = 0",
        "extract(dayofweek from metric_date) = 0 and week(metric_date) = 53 and dayname(metric_date) = 'Sun'",
        "date_trunc(week, metric_date) = '2026-12-28' and dateadd(day, -1, current_date()) = metric_date",
        "datediff(day, bucket_start, current_timestamp) = 1 and datediff('week', metric_date, current_date) = 1",
        "iff(7 / 2 = 3.5, greatest(1, null) is null, false) and to_date('2027-01-03') = bucket_start::date",
    ],
    "bigquery": [
        "extract(dayofweek from metric_date) = 1 and extract(week from metric_date) = 1",
        "extract(isoweek from metric_date) = 53 and extract(date from bucket_start) = date(2027, 1, 3)",
        "date_trunc(metric_date, week) = metric_date and date_trunc(metric_date, week(monday)) = '2026-12-28'",
        'timestamp_trunc(bucket_start, isoweek) = timestamp("2026-12-28")',
        "date_sub(current_date(), interval 1 day) = metric_date",
        "date_add(metric_date, interval -1 month) < '2026-12-04'",
        "date_diff(current_date, metric_date, day) = 1 and timestamp_diff(current_timestamp(), bucket_start, day) = 0",
        "date_diff(metric_date, date '2027-01-02', week) = 1",
    ],
    "redshift": ["date_part(dow, metric_date) = 0 and datediff(day, bucket_start, getdate()) = 1 and 7 / 2 = 3"],
    "trino": ["day_of_week(metric_date) = 7 and date_diff('day', bucket_start, date_add('hour', 1, now())) = 0"],
    "databricks": [
        "dayofweek(metric_date) = 1 and weekday(metric_date) = 6 and datediff(current_date, metric_date) = 1"
    ],
    "alloydb": ["metric_date = current_date - 1 and bucket_start > now() - interval '8 hours' and 7 / 2 = 3"],
}


@pytest.mark.parametrize(("adapter", "condition"), [(key, each) for key in DOCUMENTED for each in DOCUMENTED[key]])
def test_other_warehouses_keep_their_meanings(adapter, condition):
    start = datetime(2027, 1, 3, 23, tzinfo=UTC)
    check_condition(condition)
    assert evaluate_condition(condition, [{"bucket_start": start, "metric_date": start.date()}], adapter, NOW) == [True]


@pytest.mark.parametrize(
    ("adapter", "condition", "said"),
    [
        ("postgres", "true or to_char(metric_date, 'Dy') = 'Sun'", "the function to_char is not supported"),
        ("postgres", "true or extract(century from metric_date) = 21", "the date part CENTURY"),
        ("postgres", "dimension_value < 'b'", "collation"),
        ("postgres", "value between symmetric 2 and 1", "not supported"),
        ("postgres", "bucket_start at time zone 'UTC' > now()", "AT TIME ZONE"),
        ("postgres", "bucket_start > '2026-01-01 00:00+02'", "without a time zone"),
        ("duckdb", "datediff('week', metric_date, current_date) > 1", r"`datediff\('week'.*count days"),
        ("duckdb", "left(dimension_value, 1) = 'a'", r"`left\("),
        ("duckdb", "metric_date > 3", "different types"),
        ("duckdb", "metric_value", "true or false"),
        ("duckdb", "1 / metric_value > 1", "division by zero"),
        ("duckdb", "cast(dimension_value as integer) > 1", "not a valid number"),
        ("duckdb", "value >", "cannot parse"),
        ("bigquery", "date(bucket_start, 'Asia/Tokyo') = metric_date", r"`date\(.*arguments"),
        ("clickhouse", "dayofweek(metric_date) = 1", "dayofweek.*not known"),
    ],
)
def test_what_cannot_be_evaluated_faithfully_is_an_error(adapter, condition, said):
    with pytest.raises(RiverheadError, match=f"(?i){said}"):
        evaluate_condition(condition, POINTS, adapter, NOW)


@on("duckdb", "postgres")
def test_a_monitor_uses_its_warehouses_dialect_and_the_runs_clock_and_an_error_stays_its_own(engine, local):
    conditions = {
        "clock": {"exclude_points": "metric_date = current_date - interval '1 day'"},
        "dialect": {"only_if": "1 / 2 = 0"},
        "broken": {"only_if": "1 / (metric_value - metric_value) > 0"},
    }
    monitors = [{"type": "volume", "name": name, "max": 200, **options} for name, options in conditions.items()]
    shop = Watched(engine, local).table("orders", *monitors).load("orders", range(-3, 0)).load("orders", [0], rows=300)
    results = {name.rpartition(".")[2]: result for name, result in shop.monitor(1).items()}
    assert {name: result.outcome for name, result in results.items()} == {
        "clock": "pass",
        "dialect": "fail" if engine.connection["type"] == "postgres" else "pass",
        "broken": "error",
    }
    assert "division by zero" in results["broken"].message
