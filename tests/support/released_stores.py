"""Restore the dumps of stores that earlier releases wrote."""

import sqlite3
from contextlib import closing

from alembic import command
from sqlalchemy import BigInteger, Integer, MetaData, TableClause, column, create_engine, text, update

from riverhead.store.functions import time_of
from riverhead.store.invocations import TIMINGS
from riverhead.store.location import Location
from riverhead.store.migrate import alembic_config
from riverhead.store.version import CURRENT
from riverhead.store.views import create_views, drop_views
from tests.support.helpers import count
from tests.support.paths import ROOT

STORES = ROOT / "tests" / "stores"


def copy_to_postgres(release, file, url):
    source, target, tables = create_engine(f"sqlite:///{file}"), Location(url).engine(10), MetaData()
    with source.connect() as old, target.connect() as new, new.execution_options(writes=True).begin():
        command.upgrade(alembic_config(new), release)
        tables.reflect(old)
        for table in (table for table in tables.sorted_tables if table.name not in ("alembic_version", "booleans")):
            for each in (each for each in table.c if isinstance(each.type, Integer)):
                each.type = BigInteger()  # as SQLite's are
            if rows := old.execute(table.select()).mappings().all():
                new.execute(table.insert(), rows)
            if rows and "id" in table.c:
                new.execute(text(f"SELECT setval(pg_get_serial_sequence('{table.name}', 'id'), max(id)) FROM {table}"))
        if release == CURRENT:  # no migration will make them
            create_views(new)
    source.dispose()
    target.dispose()


def restore(release, location, edit=""):
    file = "released.db" if "://" in location else location
    with closing(sqlite3.connect(file)) as db:
        db.executescript((STORES / f"{release}.sql").read_text() + edit)
    if file != location:
        copy_to_postgres(release, file, location)


def back_to_format_0006(db):
    """Rewrite a store as format 0006 had it. It keeps the points of its tables, and loses their verdicts."""
    db.exec_driver_sql("CREATE TABLE measured AS SELECT * FROM data_monitoring_metrics")
    drop_views(db)
    script = """
        ALTER TABLE series ADD COLUMN properties TEXT;
        UPDATE series SET properties = (SELECT properties FROM series_properties WHERE id = properties_id);
        ALTER TABLE series DROP COLUMN properties_id;
        DROP TABLE traces; DROP TABLE sessions;
        ALTER TABLE results DROP COLUMN parts_of; ALTER TABLE results DROP COLUMN sample_sql;
        ALTER TABLE changes DROP COLUMN git_commit; ALTER TABLE definitions DROP COLUMN loader;
        ALTER TABLE findings DROP COLUMN investigation; ALTER TABLE compiled_code DROP COLUMN vetted;
        DROP TABLE verdicts; DROP TABLE points; DROP TABLE point_details; DROP TABLE verdict_forms;
        DROP TABLE series_properties; DROP TABLE profiles; DROP TABLE label_keys; DROP TABLE personal_columns;
        CREATE TABLE points AS SELECT row_number() OVER () AS id, s.id AS series_id, m.id AS public_id, bucket_start,
            bucket_end, metric_value AS value, 1 AS row_count, source_value, CAST(NULL AS TEXT) AS mark,
            updated_at AS measured_at
            FROM measured m JOIN series s ON s.metric = m.metric_type AND s.segment = m.dimension_value;
        CREATE TABLE verdicts AS SELECT id AS point_id, id AS check_id, mark AS state, mark AS sentence,
            value AS expected, value AS low, value AS high, value AS score, value AS spread, id AS trained_on,
            bucket_end AS trained_from FROM points WHERE 1 = 0;
        CREATE UNIQUE INDEX pk_points ON points (id); CREATE UNIQUE INDEX pk_verdicts ON verdicts (point_id);
        DROP TABLE measured;
        UPDATE alembic_version SET version_num = '0006'
    """
    for name in ("at", *TIMINGS.values()):
        db.exec_driver_sql(f"ALTER TABLE results RENAME COLUMN {name} TO old_{name}")
    for name in ("at", *TIMINGS):
        db.exec_driver_sql(f"ALTER TABLE results ADD COLUMN {name} TIMESTAMP")
    db.execute(update(TableClause("results", column("at"))).values(at=time_of(column("old_at"))))
    db.exec_driver_sql("DROP INDEX ix_results_check_id_at")
    for name in ("at", *TIMINGS.values()):
        db.exec_driver_sql(f"ALTER TABLE results DROP COLUMN old_{name}")
    db.exec_driver_sql("CREATE INDEX ix_results_check_id_at ON results (check_id, at)")
    for statement in script.split(";"):
        db.exec_driver_sql(statement)


def shown(riverhead, relations):
    return {
        "status": riverhead.status(),
        "incident": riverhead.incident(2),
        "incidents": riverhead.incidents(include_resolved=True),
        "search": riverhead.search("has_active_incident = true"),
        "rows": {name: count(riverhead, name) for name in relations},
    }
