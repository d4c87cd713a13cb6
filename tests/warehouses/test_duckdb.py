"""DuckDB's files: attached ones, and the lock that dbt needs."""

import subprocess
import tempfile
import time
from pathlib import Path

import duckdb
import pytest

from riverhead.domain.errors import UnreachableError
from riverhead.domain.tables import Table
from riverhead.warehouses import duckdb as module
from tests.support.engines import connect
from tests.support.helpers import wait_until
from tests.support.paths import DBT

SHOP = {"type": "duckdb", "path": "shop.duckdb"}
# It keeps dbt, and so its lock, until the test lets it go.
WAITING_MODEL = """
import pathlib, time
def model(dbt, session):
    orders = dbt.ref('orders')
    pathlib.Path('waiting').touch()
    while pathlib.Path('waiting').exists():
        time.sleep(0.05)
    return orders
"""


def make(file, sql="CREATE TABLE orders AS SELECT 1 AS n"):
    with duckdb.connect(file) as database:
        database.execute(sql)


def orders(warehouse):
    return warehouse.query("SELECT n FROM shop.main.orders", "test").rows


def test_attached_files_are_read_under_their_aliases_or_names():
    Path("elsewhere").mkdir()
    make("shop.duckdb")
    make("raw.duckdb", "CREATE TABLE a AS SELECT 2 AS n")
    make("elsewhere/raw.duckdb", "CREATE TABLE b AS SELECT 3 AS n")
    attach = [{"path": "raw.duckdb"}, {"path": "elsewhere/raw.duckdb", "alias": "lake", "read_only": False}]
    with connect(SHOP | {"attach": attach}) as warehouse:
        assert warehouse.query("SELECT * FROM orders, raw.main.a, lake.main.b", "test").rows == [(1, 2, 3)]
        assert list(warehouse.tables(["lake.main"])) == [Table("lake", "main", "b")]


def test_a_view_finds_its_file_from_another_folder_and_settings_apply(tmp_path, monkeypatch):
    Path("orders.csv").write_text("n\n4\n")
    make("shop.duckdb", "CREATE VIEW orders AS FROM 'orders.csv'")
    with connect(SHOP | {"settings": {"integer_division": True, "TimeZone": "Asia/Tokyo"}}) as warehouse:
        monkeypatch.chdir(tmp_path.parent)
        assert warehouse.query("SELECT n / 3, current_setting('TimeZone') FROM orders", "test").rows == [(1, "UTC")]


def test_no_file_is_changed_or_left_behind_even_by_a_kill(tmp_path, monkeypatch):
    def files():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    make("shop.duckdb")
    before = files()
    with connect(SHOP) as warehouse:
        assert orders(warehouse) == [(1,)]
        assert files() == before
    assert list(tmp_path.iterdir()) == list(before)


def test_a_copy_that_a_write_overtakes_is_made_again_until_the_deadline(monkeypatch):
    make("shop.duckdb")
    copy, writes = module._copy_file, [2]

    def copy_and_write(*files):
        copy(*files)
        if writes:
            time.sleep(0.02)  # a file's clock is coarse
            make("shop.duckdb", f"UPDATE orders SET n = {writes.pop()}")

    monkeypatch.setattr(module, "_copy_file", copy_and_write)
    with connect(SHOP) as warehouse:
        assert orders(warehouse) == [(2,)]
    writes += range(3, 100)
    with connect(SHOP, timeout_seconds=0.1) as warehouse, pytest.raises(UnreachableError, match="still being written"):
        orders(warehouse)


@pytest.mark.dbt
def test_dbt_builds_while_we_read_and_we_read_while_it_builds(tmp_path):
    make("shop.duckdb")
    make("raw.duckdb", "CREATE TABLE a AS SELECT 2 AS n")
    connection = SHOP | {"attach": [{"path": "raw.duckdb"}]}
    Path("models").mkdir()
    Path("dbt_project.yml").write_text("{name: shop, profile: shop, models: {+materialized: table}}")
    Path("profiles.yml").write_text(str({"shop": {"outputs": {"default": connection}}}))
    Path("models/orders.sql").write_text("select n from raw.main.a")
    Path("models/waiting.py").write_text(WAITING_MODEL)
    with connect(connection) as before:
        assert orders(before) == [(1,)]
        with subprocess.Popen([DBT, "build"], stdout=subprocess.PIPE, text=True) as dbt:
            try:
                wait_until(lambda: Path("waiting").exists() or dbt.poll() is not None)
                with pytest.raises(duckdb.IOException, match="lock"):
                    duckdb.connect("shop.duckdb", read_only=True)
                with connect(connection) as meanwhile:
                    assert (orders(before), orders(meanwhile)) == ([(1,)], [(2,)])
                    Path("waiting").unlink()
                    output, _ = dbt.communicate(timeout=120)
            finally:
                dbt.kill()
    assert dbt.returncode == 0, output
