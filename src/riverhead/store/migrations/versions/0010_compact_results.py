"""The times of results as whole numbers, and the stored traces of column lineage."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_STEPS = ("compile_started", "compile_completed", "execute_started", "execute_completed")


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        _convert_on_sqlite()
    else:
        _convert_on_postgres()
    op.create_table(
        "traces",
        sa.Column("id", Key, nullable=False),
        sa.Column("scope_id", Key, sa.ForeignKey("scopes.id", name="fk_traces_scope_id"), nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("digest", "trace")),
        sa.PrimaryKeyConstraint("id", name="pk_traces"),
    )


def _convert_on_sqlite() -> None:
    micros = "(strftime('%s', substr({0}, 1, 19)) * 1000000 + CAST(substr({0}, 21) AS INTEGER))".format
    op.execute("PRAGMA secure_delete = ON")  # a later purge does not reach free pages
    op.execute("DROP INDEX ix_results_check_id_at")
    leads = (f"{step}_at = {micros('at')} - {micros(f'{step}_at')}" for step in _STEPS)
    op.get_bind().exec_driver_sql(f"UPDATE results SET at = {micros('at')}, {', '.join(leads)}")
    op.execute("PRAGMA legacy_alter_table = ON")  # or a user's view on one of ours would fail the renaming
    with op.batch_alter_table("results") as results:
        results.alter_column("at", type_=sa.BigInteger)
        for step in _STEPS:
            results.alter_column(f"{step}_at", type_=sa.BigInteger, new_column_name=f"{step}_lead")
    op.execute("PRAGMA legacy_alter_table = OFF")
    op.create_index("ix_results_check_id_at", "results", ["check_id", "at"])


def _convert_on_postgres() -> None:
    times = {"at": "at", **{f"{step}_at": f"at - {step}_at" for step in _STEPS}}
    changes = (f"ALTER {name} TYPE bigint USING extract(epoch FROM {time}) * 1000000" for name, time in times.items())
    op.execute(f"ALTER TABLE results {', '.join(changes)}")  # one statement, so that the table is rewritten once
    for step in _STEPS:
        op.alter_column("results", f"{step}_at", new_column_name=f"{step}_lead")
