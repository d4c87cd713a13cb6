"""Versioned models, unit tests and failed batches, as real dbt reports them."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.helpers import cli, failing
from tests.support.paths import DBT
from tests.support.run_project import FILES, write

BEGIN = (datetime.now(UTC) - timedelta(days=2)).date()
MICROBATCH = f"""{{{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='day',
    begin='{BEGIN}', batch_size='day') }}}}
select day, case when id = 1 then error('MESSAGE') else id end as id from {{{{ ref('base') }}}}"""
PROPERTIES = """
models:
  - {name: daily, versions: [{v: 1}, {v: 2}]}
  - {name: copy, versions: [{v: 1}, {v: 2}]}
unit_tests:
  - name: keeps_ids
    model: copy
    versions: {include: [1]}
    given: [{input: ref('base'), rows: [{id: 1}]}]
    expect: {rows: [{id: 5}]}
"""


@pytest.mark.dbt
@pytest.mark.long
def test_each_version_has_its_own_name_and_error_in_plain_text(local):
    write("dbt_project.yml", FILES["dbt_project.yml"])
    write("profiles.yml", FILES["profiles.yml"])
    days = f"select i as id, timestamp '{BEGIN}' + to_days(i::int) as day from range(3) as r(i)"
    write("models/base.sql", "{{ config(materialized='table', event_time='day') }} " + days)
    for version, message in ((1, "one broke"), (2, "another broke")):
        write(f"models/daily_v{version}.sql", MICROBATCH.replace("MESSAGE", message))
        write(f"models/copy_v{version}.sql", "select id from {{ ref('base') }}")
    write("models/schema.yml", PROPERTIES)
    assert cli("run", "--", DBT, "build", "--threads", "4").returncode == 1

    messages = {name: failure.message for name, failure in failing(local).items()}
    assert messages["daily.v1"].endswith("one broke") and messages["daily.v2"].endswith("another broke")
    assert "actual differs from expected" in messages["keeps_ids_v1"]
    assert not {"\x1b", "\r"} & set(messages["keeps_ids_v1"])
    titles = {incident.root: incident.title for incident in local.incidents()}
    assert titles["model.tiny.daily.v1"] == "daily.v1 fails to build"
    assert "keeps_ids_v1 fails" in titles.values()
    assert "one broke" in cli("incidents", "show", "1", "2", "3").stdout.partition("Checks")[2]
