"""Taking the place of Elementary's relations, and giving it back."""

import pytest

from riverhead.domain.engines import ENGINES
from riverhead.domain.errors import RiverheadError, WarehouseError
from riverhead.integrations.elementary.history.importer import import_elementary
from riverhead.integrations.elementary.publish.publisher import publish, undo_adoption
from riverhead.runtime.connections import dbt_command
from riverhead.runtime.context import Context
from riverhead.warehouses.base import Warehouse
from riverhead.warehouses.duckdb import DuckDB
from riverhead.warehouses.relatives import PostgresRelative
from tests.support.elementary_schema import ElementarySchema
from tests.support.engines import every_route_but, on
from tests.support.helpers import cli, cli_json
from tests.support.runs import when
from tests.support.watched import Watched

THEIRS = ("dbt_models", "dbt_invocations", "dbt_run_results", "model_run_results", "alerts_dbt_models")


class Move:
    """Elementary has recorded one run, and Riverhead another."""

    def __init__(self, engine, riverhead, warnings):
        self.sql, self.engine, self.context = engine.execute, engine, Context(warn=warnings.append)
        shop = Watched(engine, riverhead).model("orders", database=engine.database)
        shop.settings(publish={"schema": engine.schema})
        self.old = ElementarySchema(engine).models("orders").nights([when(-9)], {"orders": "success"})
        if engine.name == "postgres":
            self.sql("alter table dbt_run_results alter status type varchar(4096), alter execution_time type numeric")
        self.sql(f"create view model_run_results as select name, status from {engine.schema}.dbt_run_results")
        self.sql(f"create view alerts_dbt_models as select status from {engine.schema}.model_run_results")
        riverhead.ingest(shop.build())

    def adopt(self):
        import_elementary(self.context, dbt_command(self.context), None)
        return publish(self.context, dbt_command(self.context), adopt=True)

    def undo(self):
        return undo_adoption(self.context, dbt_command(self.context))

    def rows(self, *names):
        return [self.sql(f"select count(*) from {name}")[0][0] for name in names]

    def state(self):
        with self.engine.open() as warehouse:
            listed = warehouse.tables([self.engine.schema])
        names = sorted(table.name for table in listed if not table.name.lower().startswith("riverhead_"))
        return {name: self.sql(f"select * from {name}") for name in names}


@pytest.fixture
def move(engine, local, warnings):
    return Move(engine, local, warnings)


def failing_writes(monkeypatch, fails, error=None):
    write = Warehouse.write

    def attempt(self, statements, label):
        if any(map(fails, statements)):
            raise error or WarehouseError("refused")
        write(self, statements, label)

    monkeypatch.setattr(Warehouse, "write", attempt)


def copy_views(monkeypatch):
    """As on BigQuery, a view cannot be renamed, and a new one is checked against what it reads."""
    definition = "SELECT regexp_extract(sql, ' AS (.*);', 1) FROM duckdb_views() WHERE view_name = '{}'"
    monkeypatch.setattr(DuckDB, "_view_definition_sql", lambda _, view: definition.format(view.name))
    failing_writes(monkeypatch, lambda sql: sql.startswith("ALTER VIEW"))


@every_route_but("dbt-postgres", "bqemulator")  # the emulator cannot drop a view
@pytest.mark.long("postgres", "trino", "fakesnow", "zetasql", "chdb")
def test_one_command_undoes_it_and_it_can_be_done_again(move, warnings):
    move.sql(f"create view board as select status from {move.engine.schema}.dbt_run_results")
    move.sql(f"create view everything as select * from {move.engine.schema}.dbt_run_results")
    before = move.state()
    move.adopt()
    assert move.rows("board", "alerts_dbt_models") == [2, 0]
    if move.engine.name == "trino":
        broken = [warning for warning in warnings if move.engine.schema in warning]
        assert broken == [f"view {move.engine.schema}.everything can no longer be read; create it again"]
    else:
        assert move.rows("everything") == [2]
    is_shared = move.engine.name != "spark"  # this Spark keeps its tables in the test's own process
    restored = cli_json("publish", "--undo-adopt")["restored"] if is_shared else move.undo().restored
    assert sorted(restored) == sorted(THEIRS)
    assert move.state() == before
    with pytest.raises(RiverheadError, match="nothing to undo"):
        move.undo()

    move.old.nights([when(-8)], {"orders": "error"})
    assert move.rows("board", "alerts_dbt_models") == [2, 2]
    move.adopt()
    assert move.rows("board", "alerts_dbt_models") == [3, 1]


@on("postgres")
def test_views_move_over_and_back_whatever_their_types(move, warnings):
    move.sql("""
        grant select on dbt_run_results to public;
        create view public.board with (security_barrier) as select status, execution_time from dbt_run_results;
        grant select on public.board to public;
        create view public.above as select status, round(execution_time, 1) from public.board;
        create view public.rounded as select round(execution_time, 1) from dbt_run_results;
        create view public.everything as select * from model_run_results;
        create materialized view public.frozen as select status from dbt_run_results
    """)
    views = ("public.board", "public.above", "public.rounded", "public.everything")
    kept = """select reloptions, has_table_privilege('public', oid, 'select'),
        has_table_privilege('public', 'dbt_run_results', 'select') from pg_class where relname = 'board'"""
    move.adopt()
    assert (move.rows(*views), move.sql(kept)) == ([2] * 4, [(["security_barrier=true"], True, True)])
    assert [warning.partition(";")[0] for warning in warnings] == ["view public.frozen still reads the old tables"]
    noticed = [check for check in cli_json("doctor")["checks"] if check["area"] == "publish"]
    assert [(check["subject"], check["status"]) for check in noticed] == [("public.frozen", "warning")]

    move.sql("create view public.later as with dbt_models as (select * from dbt_models) select * from dbt_models")
    move.sql("create materialized view public.stuck as select name from dbt_models")
    with pytest.raises(RiverheadError, match=r"left as they were: first drop the view public\.stuck"):
        move.undo()
    assert move.rows(*views) == [2] * 4
    move.sql("drop materialized view public.stuck; grant select on dbt_models to public")
    move.undo()
    assert (move.rows(*views), move.sql(kept)) == ([1] * 4, [(["security_barrier=true"], True, True)])
    assert move.sql("select name, riverhead_project from public.later") == [("orders", None)]
    assert warnings[-1].startswith("view public.later now reads null for columns that are gone: riverhead_project")
    assert move.sql("select has_table_privilege('public', 'dbt_models', 'select')") == [(True,)]


@on("duckdb")
@pytest.mark.parametrize(
    ("statement", "error", "can_rename_views"),
    [
        ('"dbt_models" RENAME', WarehouseError("refused"), True),
        ('VIEW "warehouse"."raw"."job_run_results" AS', WarehouseError("refused"), False),
        ('VIEW "warehouse"."raw"."dbt_seeds" AS', KeyboardInterrupt(), True),
    ],
)
@pytest.mark.long("dbt_seeds")
def test_a_failure_leaves_what_was_there(move, monkeypatch, statement, error, can_rename_views):
    before = move.state()
    if not can_rename_views:
        copy_views(monkeypatch)
    failing_writes(monkeypatch, lambda sql: statement in sql, error)
    with pytest.raises(type(error), match="left as they were: refused" if str(error) else None):
        move.adopt()
    assert move.state() == before


@on("duckdb")
def test_what_a_lost_connection_left_half_done_can_be_undone(move, monkeypatch):
    before, lost = move.state(), []
    copy_views(monkeypatch)
    with monkeypatch.context() as patch:
        failing_writes(patch, lambda sql: lost.extend([sql] * ('"dbt_seeds" AS' in sql)) or lost)
        with pytest.raises(RiverheadError, match=r"partly changed: refused.* run `riverhead publish --undo-adopt`"):
            move.adopt()
    assert cli("publish", "--undo-adopt", "--adopt").returncode == 2
    move.undo()
    assert move.state() == before


@on("dbt-postgres")
@pytest.mark.long
def test_views_that_stay_bound_as_on_redshift_are_named_and_come_back(move, monkeypatch, warnings):
    monkeypatch.setitem(ENGINES, "postgres", ENGINES["postgres"]._replace(warehouse_class="relatives.PostgresRelative"))
    monkeypatch.setattr(PostgresRelative, "binds_views", True)
    move.sql("create view public.board as select status from dbt_run_results")
    before = move.state()
    move.adopt()
    assert warnings[-1] == "view public.board still reads the old tables; drop and recreate it"
    move.undo()
    assert move.state() == before


@on("duckdb", "postgres")
@pytest.mark.long("duckdb")
def test_tables_that_elementary_has_begun_anew_are_kept_aside(move, warnings):
    move.adopt()
    move.sql("drop view dbt_invocations cascade; create table dbt_invocations as select 'new' as invocation_id")
    move.undo()
    assert move.sql("select invocation_id from dbt_invocations") == [("run-2026022102",)]
    assert move.sql("select * from dbt_invocations_after_riverhead") == [("new",)]
    assert warnings[-1].endswith("is kept as dbt_invocations_after_riverhead")
