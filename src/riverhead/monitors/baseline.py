"""Keep the last trusted version of a scope's tables, and of what the setting `monitors` selects."""

from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from riverhead.catalog.search import subjects_selected
from riverhead.domain.errors import RiverheadError
from riverhead.domain.monitors import Subject
from riverhead.domain.options import lower_keys
from riverhead.domain.runs import Recording
from riverhead.domain.scopes import Scope
from riverhead.monitors.core.approval import snapshot, vetted_part
from riverhead.monitors.queries.baseline import Baseline, Selections, is_current, load_baseline, save_baseline
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store import subjects
from riverhead.store.database import Connection


class SubjectVersions:
    """This holds the current and the trusted version of each table that may have monitors.

    The store is read only when it is created.
    """

    def __init__(self, db: Connection, scope_id: int, selections: Selections, keys: Collection[int] = ()) -> None:
        self._baseline = baseline = load_baseline(db, scope_id)
        every_selection = [*selections.values(), *(baseline.selections.values() if baseline else ())]
        selected = {key for chosen in every_selection for key, _ in chosen}
        keys = selected.union(keys, baseline.declaring if baseline else ())
        self.current = {subject.key: subject for subject in subjects.load_subjects(db, scope_id, keys)}
        self.current_selections = selections
        self.trusted = {key: trusted for key, subject in self.current.items() if (trusted := self._trusted(subject))}
        if baseline:  # a table that an upload has removed keeps its monitors too
            live = subjects.table_keys(db, scope_id)
            gone = (old for key, old in baseline.subjects.items() if old.definition and key not in live)
            self.trusted |= {old.key: replace(old, is_removed=True) for old in gone}
        self.trusted_selections = {query: self._trusted_selection(query) for query in selections}

    def is_unchanged(self, key: int) -> bool:
        if key not in self.trusted or key not in self.current:
            return False
        return snapshot(self.trusted[key]) == snapshot(self.current[key])

    def _trusted(self, subject: Subject) -> Subject | None:
        """Return a table's trusted version. One with no definition was discovered, which no upload can cause."""
        if self._baseline is None or subject.definition is None:
            return vetted_part(subject)
        old = self._baseline.subjects.get(subject.key)
        return old and replace(subject, table=old.table, definition=old.definition, tests=old.tests)

    def _trusted_selection(self, query: str) -> list[tuple[int, str | None]]:
        baseline, chosen = self._baseline, self.current_selections[query]
        if baseline is None:
            return chosen
        if query not in baseline.selections:  # the entry is newer than the baseline
            return [each for each in chosen if self.is_unchanged(each[0])]
        discovered_since = [each for each in chosen if each[0] in self.trusted and each[0] not in baseline.subjects]
        return list(dict.fromkeys([*baseline.selections[query], *discovered_since]))


def preserve_baseline(db: Connection, scope: Scope, recording: Recording, context: Context) -> None:
    """Save what is trusted, before an upload-only token's recording changes it. The caller holds the scope's lock."""
    manifest = recording.manifest
    if scope.manifest_at and not recording.catalog and (manifest is None or is_current(db, scope.id, manifest)):
        return
    baseline, selections = load_baseline(db, scope.id), {}
    for entry in Workspace(context).settings_for(db, scope).monitors:
        with suppress(RiverheadError):  # an invalid entry is reported when the monitors run
            query = lower_keys(entry, "the entry").get("select")
            if isinstance(query, str) and not (baseline and query in baseline.selections):
                selections[query] = subjects_selected(db, scope, query, context.clock())
    if baseline is None or selections:
        save_baseline(db, scope.id, _with_selections(db, scope.id, selections))


def trust_current(db: Connection, scope_id: int, versions: SubjectVersions, keys: set[int]) -> None:
    """Make these tables' current versions the trusted ones. The caller holds the scope's lock."""
    baseline = _with_selections(db, scope_id, versions.current_selections)
    selections = {
        query: [each for each in baseline.selections[query] if each[0] not in keys]
        + [each for each in chosen if each[0] in keys]
        for query, chosen in versions.current_selections.items()
    }
    approved = {key: subject for key, subject in baseline.subjects.items() if key not in keys}
    approved |= {key: snapshot(versions.current[key]) for key in keys & versions.current.keys()}
    save_baseline(db, scope_id, Baseline(approved, baseline.declaring | keys, baseline.selections | selections))


def _with_selections(db: Connection, scope_id: int, selections: Selections) -> Baseline:
    """Return the scope's baseline, or a new one, with what these queries select of the trusted tables."""
    if baseline := load_baseline(db, scope_id):
        trusted_selections = SubjectVersions(db, scope_id, selections).trusted_selections
        return replace(baseline, selections=baseline.selections | trusted_selections)
    versions = SubjectVersions(db, scope_id, selections, subjects.table_keys(db, scope_id))
    trusted = {key: snapshot(subject) for key, subject in versions.trusted.items()}
    return Baseline(trusted, subjects.declaring_keys(db, scope_id, sources=False), selections)
