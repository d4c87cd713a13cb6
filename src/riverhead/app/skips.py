"""What dbt skipped because of each failure."""

from collections.abc import Iterable

from riverhead.app.incident_list import FindingView
from riverhead.domain.runs import Outcome
from riverhead.incidents.skips import Blocker, skipped_because_of
from riverhead.store import overview
from riverhead.store.database import Connection


def skipped_by_check(db: Connection, scope_id: int, findings: Iterable[FindingView]) -> dict[str, list[str]]:
    blockers = [
        Blocker(finding.check, finding.since, finding.last_seen_at)
        for finding in findings
        if finding.active and finding.outcome != Outcome.WARN and finding.kind in ("run", "test")
    ]
    skips = overview.standing_skips(db, scope_id) if blockers else {}
    return skipped_because_of(blockers, skips, overview.load_graph(db, scope_id)) if skips else {}
