"""What a branch is compared with. A server sends it as JSON, so a new field needs a default."""

from typing import Any

from msgspec import Struct

from riverhead.domain.definitions import Node
from riverhead.domain.scopes import Scope


class BaselineMonitor(Struct, frozen=True):
    id: str
    name: str
    resource: str
    columns: list[str] | None  # the names that its options and its scans use, or None if it reads every column


class OpenIncident(Struct, frozen=True):
    id: str
    title: str
    severity: str
    resources: list[str]  # its root, and those with a failing check


class Baseline(Struct, frozen=True):
    """An environment's project, with its monitors and what is wrong there now."""

    scope: Scope
    nodes: dict[str, Node]
    settings: dict[str, Any]  # the saved ones that bear on monitors and personal data, by dotted key
    table_columns: dict[str, list[str]]  # as the warehouse last reported them
    personal_looking: list[tuple[str, str]]  # the columns whose values have looked personal
    passing: list[str]  # the tests whose latest result is a pass
    failing: list[str]  # the nodes with an active finding
    monitors: list[BaselineMonitor]
    incidents: list[OpenIncident]
