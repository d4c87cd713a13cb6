"""Monitor a table's columns against those that were last accepted, or those that its YAML declares."""

from collections.abc import Callable
from datetime import datetime
from typing import ClassVar, NamedTuple

from riverhead.domain.elementary_ids import elementary_hash
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some, plural
from riverhead.domain.metrics import MetricContext
from riverhead.domain.monitors import Layout, Recovery, ResultPart
from riverhead.domain.resources import name_key
from riverhead.domain.runs import Anomaly, AnomalyKind, Outcome
from riverhead.monitor_types.base import ActiveMonitor, MonitorResult, SchemaMonitor, Traits

SameType = Callable[[str, str], bool]
_ADDED = "column_added"


class Difference(NamedTuple):
    kind: str
    column: str
    text: str


class Schema(SchemaMonitor, frozen=True, kw_only=True):
    @staticmethod
    def traits() -> Traits:
        return Traits("validity", MetricContext.OPERATIONAL, "schema_change")

    def expected(self, active: ActiveMonitor) -> Layout | None:
        return active.progress.accepted

    def evaluate(self, active: ActiveMonitor, found: Layout, same_type: SameType, now: datetime) -> MonitorResult:
        progress, table, expected = active.progress, active.declaration.subject.table, self.expected(active)
        assert table
        differences = _differences(expected or found, found, same_type)
        bad = [each for each in differences if each.kind != _ADDED or self.fail_on_added]
        # A new column breaks nothing, so it is reported once. Any other change fails until undone or accepted.
        accepted = expected if any(each.kind != _ADDED for each in differences) else found
        bad_since = (progress.bad_since or now) if bad else None
        active = active.with_progress(seen=found, accepted=accepted, bad_since=bad_since)
        summary = join_some([each.text for each in differences], 4)  # a new column may be a lost one's new name
        if not bad:
            state = "saved as the baseline" if expected is None else "as expected"
            unchanged = f"{plural(len(found), 'column')}, {state}"
            is_repaired = progress.bad_since and (progress.seen != found or self.follows_yaml)
            recovery = Recovery.REPAIRED if is_repaired else None
            return MonitorResult(active, Outcome.PASS, f"{summary or unchanged}.", recovery=recovery)
        name = table.full_name.upper()
        parts = tuple(
            ResultPart(kind, len(bad), f"{text}.", Outcome.FAIL, column, elementary_hash(name, column, kind, now))
            for kind, column, text in bad
        )
        anomalies = tuple(Anomaly(AnomalyKind.SCHEMA, name_key(each.column)) for each in bad)
        return MonitorResult(active, Outcome.FAIL, f"{summary}.", anomalies, parts, failures=len(bad))


class DeclaredSchema(Schema, frozen=True, kw_only=True):
    follows_yaml: ClassVar = True

    def expected(self, active: ActiveMonitor) -> Layout:
        subject = active.declaration.subject
        if not (declared := subject.definition.columns if subject.definition else ()):
            raise RiverheadError(f"the YAML of {subject.label} declares no columns to compare the table with")
        expected = tuple((column.name.strip('"`'), column.data_type or "") for column in declared)
        if self.enforce_types and (untyped := [name for name, data_type in expected if not data_type]):
            raise RiverheadError(f"enforce_types is set, but the YAML gives no data_type for {join_some(untyped)}")
        return expected


def _differences(expected: Layout, found: Layout, same_type: SameType) -> list[Difference]:
    old, new = ({name_key(name): (name, data_type) for name, data_type in layout} for layout in (expected, found))
    differences = []
    for key, (name, data_type) in old.items():
        if key not in new:
            differences.append(Difference("column_removed", name, f"column {name} was removed"))
        elif data_type and data_type != new[key][1] and not same_type(data_type, new[key][1]):
            text = f"column {name} changed type from {data_type} to {new[key][1]}"
            differences.append(Difference("type_changed", name, text))
    added = (new[key] for key in new if key not in old)
    return differences + [Difference(_ADDED, name, f"column {name} ({kind}) was added") for name, kind in added]
