"""Elementary's relations as views, each defined once for both stores.

They are rebuilt around migrations, so a change to one needs a migration too, even an empty one.
"""

from typing import Any

from sqlalchemy import Connection, Select, inspect

from riverhead.store.views import alerts, metadata, run_history


def definitions() -> dict[str, Select[Any]]:
    return {**metadata.views(), **run_history.views(), **alerts.views()}


def create_views(db: Connection) -> None:
    for name, query in definitions().items():
        sql = query.compile(dialect=db.dialect, compile_kwargs={"literal_binds": True})
        db.exec_driver_sql(f"CREATE VIEW {name} AS {sql}")


def drop_views(db: Connection) -> None:
    """Views that users made are left alone."""
    for name in definitions().keys() & set(inspect(db).get_view_names()):
        db.exec_driver_sql(f"DROP VIEW {name}")
