"""The import lists the tests whose verdicts differ from Elementary's."""

import pytest

from tests.support.elementary_schema import ElementarySchema
from tests.support.engines import on
from tests.support.helpers import cli, cli_json
from tests.support.watched import Watched, day

DAYS = range(-45, 0)
# For each table: its unusual days, and the days on which Elementary failed it.
TABLES = {
    "dip": ({-4: 960}, [-3, -2]),
    "outage": ({-6: 0, -5: 0}, [-5]),
    "agreed": ({-10: 0}, [-9, -8]),
    "long_ago": ({}, [-40]),
}


@on("duckdb", "postgres")
@pytest.mark.long("duckdb")
def test_the_verdicts_that_differ_are_listed(engine, local):
    shop, old = Watched(engine, local), ElementarySchema(engine, "raw_elementary")
    points, results = [], []
    for name in (*TABLES, "refiltered", "dropped"):
        unusual, failed = TABLES.get(name, ({}, []))
        where = "id > 0" if name == "refiltered" else None
        shop.table(name).elementary("volume_anomalies", name, timestamp_column="created_at", where_expression=where)
        series = {"full_table_name": f"{engine.database}.raw.{name}".upper(), "metric_name": "row_count"}
        series["metric_properties"] = {"timestamp_column": "created_at", "time_bucket": {"period": "day", "count": 1}}
        test = {"test_unique_id": shop.id(f"elementary_volume_anomalies_{name}"), "test_type": "anomaly_detection"}
        for n in DAYS:
            bucket = {"bucket_start": day(n - 1, 0), "bucket_end": day(n, 0)}
            points.append(series | bucket | {"metric_value": unusual.get(n - 1, 1_000 + n * 7 % 11)})
            run = {"id": f"{name}{n}", "invocation_id": f"run{n}", "detected_at": day(n)}
            results.append(test | run | {"status": "fail" if n in failed else "pass"})
    old.add("data_monitoring_metrics", *points).add("elementary_test_results", *results)
    engine.execute("drop table dropped")
    shop.parse()
    local.ingest("target/manifest.json")

    lines = cli("import", "elementary").stdout.replace("elementary_volume_anomalies_", "").splitlines()
    assert [line.partition(" is ")[0] for line in lines[1:]] == [
        "Replayed 4 anomaly tests over Elementary's last 30 days: 2 would have had other verdicts.",
        "Only Elementary fails:",
        f"- dip, in 2 of 31 runs, last on {day(-2).date()}. Riverhead: rows on {day(-4).date()}: 960",
        "Only Riverhead fails:",
        f"- outage, in 2 of 31 runs, last on {day(-3).date()}. Riverhead: rows on {day(-5).date()}: 0",
        "To keep Elementary's rule for a test, set `method: zscore` under its meta.riverhead.",
        "Not replayed: dropped, refiltered. --json says why.",
    ]
    assert local.incidents() == []

    shop.settings(monitoring={"defaults": {"method": "zscore"}})
    again = cli_json("import", "elementary")["replay"]
    assert not [each for each in again["differences"] if "dip" in each["name"]]
    assert "has no points with this filter" in again["not_replayed"]["elementary_volume_anomalies_refiltered"]
