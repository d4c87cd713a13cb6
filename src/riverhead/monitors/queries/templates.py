"""Keep the values that the templates in Elementary's tests last had, for commands that run outside the dbt project."""

from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection

from riverhead.domain.jinja import is_template, map_texts
from riverhead.domain.scopes import Scope
from riverhead.store.cursors import read_cursor, save_cursor


class SavedValues(Struct, frozen=True):
    at: datetime
    values: dict[str, Any]  # by template


def load_values(db: Connection, scope: Scope) -> SavedValues | None:
    return read_cursor(db, _name(scope), SavedValues)


def save_values(db: Connection, scope: Scope, saved: SavedValues) -> None:
    save_cursor(db, _name(scope), saved)


def with_saved_values(db: Connection, scope: Scope, arguments: Any) -> Any:
    """Replace each template that has a saved value."""

    def value_of(text: str) -> Any:
        saved = load_values(db, scope) if is_template(text) else None
        return saved.values.get(text, text) if saved else text

    return map_texts(arguments, value_of)


def _name(scope: Scope) -> str:
    return f"templates:{scope.id}"
