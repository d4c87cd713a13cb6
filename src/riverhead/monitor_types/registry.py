"""Register the monitor types. To add one, list its class in `_CLASSES`."""

from collections.abc import Iterable, Mapping
from typing import Any

from riverhead.domain.errors import RiverheadError
from riverhead.domain.options import match_choice, read_options
from riverhead.monitor_types.base import Monitor
from riverhead.monitor_types.business import Business
from riverhead.monitor_types.columns import Columns
from riverhead.monitor_types.deadline import Deadline
from riverhead.monitor_types.dimension import Dimension
from riverhead.monitor_types.event_freshness import EventFreshness
from riverhead.monitor_types.freshness import Freshness
from riverhead.monitor_types.schema import DeclaredSchema, Schema
from riverhead.monitor_types.segments import Segments
from riverhead.monitor_types.volume import Volume
from riverhead.monitor_types.volume_change import VolumeChange

_CLASSES: list[type[Monitor]] = [
    Volume,
    Freshness,
    EventFreshness,
    Dimension,
    Segments,
    Columns,
    VolumeChange,
    Deadline,
    Schema,
    DeclaredSchema,
    Business,
]
MONITOR_TYPES = {each.type_name(): each for each in _CLASSES}
FRESHNESS_TYPES = [name for name, each in MONITOR_TYPES.items() if each.replaces_pipeline_freshness]


def all_options() -> list[str]:
    """Return the names of the options that any type has."""
    fields = (name for each in MONITOR_TYPES.values() for name in each.__struct_fields__)
    return ["type", *dict.fromkeys(name for name in fields if name != "automatic")]


def monitor_from(options: Mapping[str, Any], explicit: Iterable[str] = (), *, automatic: bool = False) -> Monitor:
    """Return the monitor that these options describe, or raise `RiverheadError`. Keys are in lower case.

    The options in `explicit` were written for this monitor, so its type must have them. The rest are inherited, and are
    ignored if they belong to another type.
    """
    for key in options:
        match_choice(key, all_options(), "option")
    if options.get("type") is None:
        raise RiverheadError(f"a monitor needs a type, one of: {', '.join(MONITOR_TYPES)}")
    name = match_choice(options["type"], MONITOR_TYPES, "type of monitor")
    fields = MONITOR_TYPES[name].__struct_fields__
    if unknown := [key for key in explicit if key not in ("type", *fields)]:
        raise RiverheadError(f"a {name} monitor has no `{unknown[0]}` option")
    fitting = {key: value for key, value in options.items() if key in fields}
    monitor = read_options(MONITOR_TYPES[name], fitting | {"automatic": automatic}, owner=f"a {name} monitor")
    monitor.validate()
    return monitor
