"""The dbt v2 that `.ci/dbt-v2` installs, and a project that both it and dbt 1 can build."""

import os
from pathlib import Path

import duckdb
import pytest

from tests.support.init_project import write

_PROGRAM = os.environ.get("RIVERHEAD_TEST_DBT_V2")
_UNDER_CI = bool(os.environ.get("CI"))
PROPERTIES = """
sources:
  - name: raw
    config: {meta: {owner: raw@example.com}, tags: [landed]}
    tables:
      - name: orders
        config: {meta: {riverhead: {monitors: [{type: volume, min: 1, blocking: true}]}}}
        columns: [{name: id}, {name: email, config: {tags: [pii]}}]
      - name: rates
models:
  - name: sales
    config: {tags: [money], meta: {riverhead: {monitors: [{type: volume, max: 100}]}}}
    columns:
      - {name: id, data_tests: [unique]}
      - {name: amount, config: {tags: [money], meta: {unit: euro}}}
"""
FILES = {
    "dbt_project.yml": "{name: shop, profile: shop, models: {shop: {+materialized: table}}}",
    "profiles.yml": """
shop:
  target: dev
  outputs:
    dev: {type: duckdb, path: shop.duckdb, threads: 4}
    prod: {type: duckdb, path: shop.duckdb, schema: prod, threads: 4}
""",
    "selectors.yml": "selectors: [{name: most, definition: {union: [+sales, prices]}}]",
    "models/schema.yml": PROPERTIES,
    "models/lines.sql": "{{ config(materialized='ephemeral') }}\nselect * from {{ source('raw', 'orders') }}",
    "models/sales.sql": "select id,\n    amount\nfrom {{ ref('lines') }}",
    "models/prices.sql": "select id from {{ source('raw', 'rates') }}",
}
DUPLICATE = "insert into raw.orders select * from raw.orders where id = 2"


def program():
    if not _PROGRAM:
        (pytest.fail if _UNDER_CI else pytest.skip)("no dbt v2: run `.ci/dbt-v2 DIR`, and set RIVERHEAD_TEST_DBT_V2")
    return _PROGRAM


def execute(sql):
    with duckdb.connect("shop.duckdb", config={"storage_compatibility_version": "v1.0.0"}) as warehouse:
        warehouse.execute(sql)


def write_project():
    write(FILES)
    execute("""create schema raw; create table raw.rates as select 1 as id;
        create table raw.orders as select i::int as id, i as amount, i || '@example.com' as email from range(9) r(i)""")


def remove(*names):
    for name in names:
        Path(name).unlink()
