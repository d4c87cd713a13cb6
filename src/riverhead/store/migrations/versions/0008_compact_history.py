"""Narrow rows for points and verdicts, the profiles of automatic monitors, and investigations."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_BATCH_SIZE = 5_000
_MD5 = re.compile("[0-9a-f]{32}")
_OLD_POINTS = """
    SELECT p.series_id, p.bucket_end, p.bucket_start, p.public_id, p.value, p.row_count, p.mark,
        s.slicing_digest, s.resource_id, p.measured_at, p.source_value
    FROM old_points p JOIN series s ON s.id = p.series_id ORDER BY p.series_id, p.bucket_end
"""
_OLD_VERDICTS = """
    SELECT p.series_id, p.bucket_end, v.check_id, v.state, v.sentence,
        v.expected, v.low, v.high, v.score, v.spread, v.trained_on, v.trained_from
    FROM old_points p JOIN old_verdicts v ON v.point_id = p.id ORDER BY p.series_id, p.bucket_end
"""


def upgrade() -> None:
    db = op.get_bind()
    is_sqlite = db.dialect.name == "sqlite"
    if is_sqlite:
        op.execute("PRAGMA legacy_alter_table = ON")  # or a user's view on one of ours would fail the renaming
        op.execute("PRAGMA secure_delete = ON")  # a later purge does not reach free pages
    for name in ("points", "verdicts"):
        op.rename_table(name, f"old_{name}")
        if not is_sqlite:
            op.execute(f"ALTER INDEX pk_{name} RENAME TO pk_old_{name}")
    _share_properties()
    if is_sqlite:
        op.execute("PRAGMA legacy_alter_table = OFF")
    op.add_column("definitions", sa.Column("loader", sa.Text))
    op.add_column("results", sa.Column("parts_of", Key))
    op.add_column("results", sa.Column("sample_sql", sa.Text))
    op.add_column("changes", sa.Column("git_commit", sa.Text))
    op.add_column("findings", sa.Column("investigation", sa.Text))
    op.add_column("compiled_code", sa.Column("vetted", sa.Boolean))
    _create_tables()
    _copy_points(db)
    # Stored verdicts keep their exact numbers, so each keeps a row of its own.
    for rows in _batches(db, _OLD_VERDICTS):
        _insert(db, "verdicts", [(row[0], _seconds(row[1]), *row[2:-1], _seconds(row[-1])) for row in rows])
    op.drop_table("old_verdicts")
    op.drop_table("old_points")


def _share_properties() -> None:
    resource = _refers("series_properties", "resource_id", "resources")
    _create("series_properties", resource, sa.Column("properties", sa.Text, nullable=False))
    op.create_index("ix_series_properties_resource_id", "series_properties", ["resource_id"])
    op.execute(
        "INSERT INTO series_properties (resource_id, properties) "
        "SELECT DISTINCT resource_id, properties FROM series WHERE slicing_digest <> ''"
    )
    op.add_column("series", sa.Column("properties_id", Key))
    op.execute(
        "UPDATE series SET properties_id = (SELECT id FROM series_properties shared "
        "WHERE shared.resource_id = series.resource_id AND shared.properties = series.properties)"
    )
    with op.batch_alter_table("series") as series:  # SQLite's own DROP COLUMN would fail on a user's view too
        series.drop_column("properties")


def _create_tables() -> None:
    op.create_table(
        "points",
        _refers("points", "series_id", "series"),
        sa.Column("bucket_end", sa.Double, nullable=False),
        sa.Column("hours", sa.Double),
        sa.Column("public_id", sa.LargeBinary),
        sa.Column("value", sa.Double, nullable=False),
        sa.Column("row_count", sa.BigInteger),
        sa.Column("mark", sa.Text),
        *_columns(Key, "detail_id form_id"),
        *_columns(sa.Double, "expected low high score"),
        sa.PrimaryKeyConstraint("series_id", "bucket_end", name="pk_points"),
        sqlite_with_rowid=False,
    )
    point_key = ["series_id", "bucket_end"]
    op.create_table(
        "verdicts",
        sa.Column("series_id", Key, nullable=False),
        sa.Column("bucket_end", sa.Double, nullable=False),
        _refers("verdicts", "check_id", "checks"),
        *_columns(sa.Text, "state sentence", nullable=False),
        *_columns(sa.Double, "expected low high score spread"),
        sa.Column("trained_on", sa.Integer, nullable=False),
        sa.Column("trained_from", sa.Double),
        sa.PrimaryKeyConstraint(*point_key, "check_id", name="pk_verdicts"),
        sa.ForeignKeyConstraint(point_key, [f"points.{name}" for name in point_key], name="fk_verdicts_series_id"),
        sqlite_with_rowid=False,
    )
    is_bad = sa.text("state IN ('anomalous', 'shifted')")
    op.create_index("ix_verdicts_bad", "verdicts", ["check_id"], sqlite_where=is_bad, postgresql_where=is_bad)
    _create(
        "point_details",
        _refers("point_details", "resource_id", "resources"),
        sa.Column("measured_at", sa.DateTime, nullable=False),
        sa.Column("source_value", sa.Text),
        sa.Column("trained_on", sa.Integer),
        sa.Column("trained_from", sa.DateTime),
    )
    op.create_index("ix_point_details_resource_id_measured_at", "point_details", ["resource_id", "measured_at"])
    _create(
        "verdict_forms",
        _refers("verdict_forms", "check_id", "checks"),
        *_columns(sa.Text, "state sentence", nullable=False),
        *_columns(sa.Text, "shape edges"),
        *_columns(sa.Double, "scale sensitivity", nullable=False),
    )
    op.create_index("ix_verdict_forms_check_id", "verdict_forms", ["check_id"])
    _create(
        "profiles",
        _refers("profiles", "scope_id", "scopes"),
        _refers("profiles", "resource_id", "resources"),
        sa.Column("state", sa.Text, nullable=False),
    )
    op.create_index("ix_profiles_resource_id", "profiles", ["resource_id"], unique=True)


def _copy_points(db: sa.Connection) -> None:
    known: dict[tuple[Any, ...], int] = {}
    last_key = 0
    for rows in _batches(db, _OLD_POINTS):
        if len(known) > 10 * _BATCH_SIZE:  # it does no harm to store the same details twice
            known.clear()
        points, details = [], []
        for series_id, end, start, public_id, value, row_count, mark, is_of_table, *rest in rows:
            shared = tuple(rest)
            if is_of_table and shared not in known:
                known[shared] = last_key = last_key + 1
                details.append((last_key, *shared, None, None))
            hours = start and (_seconds(end) - _seconds(start)) / 3_600
            id_bytes = bytes.fromhex(public_id) if _MD5.fullmatch(public_id) else public_id.encode().ljust(17)
            id_bytes, detail_id = (id_bytes, known[shared]) if is_of_table else (None, None)
            points.append((series_id, _seconds(end), hours, id_bytes, value, row_count, mark, detail_id, *[None] * 5))
        _insert(db, "point_details", details)
        _insert(db, "points", points)
    if last_key and db.dialect.name == "postgresql":
        op.execute(f"SELECT setval(pg_get_serial_sequence('point_details', 'id'), {last_key})")


def _seconds(stored: datetime | str | None) -> Any:
    time = datetime.fromisoformat(stored) if isinstance(stored, str) else stored
    return time and time.replace(tzinfo=UTC).timestamp()


def _batches(db: sa.Connection, query: str) -> Iterator[Sequence[Any]]:
    with db.execute(sa.text(query).execution_options(stream_results=True)) as result:
        yield from result.partitions(_BATCH_SIZE)


def _insert(db: sa.Connection, table: str, rows: list[tuple[Any, ...]]) -> None:
    if rows:
        places = ", ".join(["?" if db.dialect.name == "sqlite" else "%s"] * len(rows[0]))
        db.exec_driver_sql(f"INSERT INTO {table} VALUES ({places})", rows)


def _columns(kind: Any, names: str, *, nullable: bool = True) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name in names.split()]


def _refers(table: str, name: str, target: str) -> sa.Column[int]:
    return sa.Column(name, Key, sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{name}"), nullable=False)


def _create(table: str, *columns: sa.schema.SchemaItem) -> None:
    key = sa.Column("id", Key, nullable=False), sa.PrimaryKeyConstraint("id", name=f"pk_{table}")
    op.create_table(table, *key, *columns)
