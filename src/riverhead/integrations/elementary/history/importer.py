"""Run `riverhead import elementary`. Each batch is one transaction, and what is already stored is not read again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, datetime

from msgspec import Struct

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.manifest import most_common
from riverhead.artifacts.recording import UNKNOWN
from riverhead.artifacts.secrets import Secrets
from riverhead.catalog.queries.attachments import attach_own_incidents
from riverhead.catalog.queries.resources import sync_resources
from riverhead.domain.elementary_relations import INVOCATIONS, METRICS, SNAPSHOTS
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import plural
from riverhead.domain.runs import Invocation, Recording, Request
from riverhead.domain.scopes import Scope
from riverhead.integrations.elementary.batches import in_batches
from riverhead.integrations.elementary.history.privacy import PastPrivacy
from riverhead.integrations.elementary.history.project import read_project
from riverhead.integrations.elementary.history.replay import Replay, replay
from riverhead.integrations.elementary.history.runs import RunReader
from riverhead.integrations.elementary.history.source import DAY_OF, HistorySource, ListedInvocation
from riverhead.integrations.elementary.history.tables import read_layouts, read_points
from riverhead.integrations.elementary.queries import tables
from riverhead.integrations.elementary.queries.runs import PastRunWriter, imported_marks
from riverhead.integrations.elementary.rows import NO_ROW, ElementaryRow
from riverhead.integrations.elementary.schemas import ElementarySchema, find_schema
from riverhead.investigation.sample_rules import SampleRules
from riverhead.metrics.runs import measure_imported_runs
from riverhead.monitors.context import MonitorRun
from riverhead.privacy.policy import Privacy
from riverhead.privacy.queries.columns import ensure_label_key
from riverhead.runs.pending import open_with_pending
from riverhead.runs.queries import project
from riverhead.runtime.connections import connect
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store import scopes
from riverhead.store.cursors import read_cursor, save_cursor
from riverhead.store.database import Store
from riverhead.store.locks import lock_scope
from riverhead.store.nodes import NodeTable


class ElementaryImport(Struct):
    """Reports one import. The counts cover only what was new."""

    project: str
    environment: str
    schema: str
    invocations: int = 0
    results: int = 0
    samples: int = 0
    points: int = 0
    layouts: int = 0
    replay: Replay = Replay()  # of the recent history, whether or not it is new


class ImportProgress(Struct):
    days: dict[str, dict[str, int]] = {}  # for each table of measurements, each day's row count when imported
    finished: dict[str, int] | None = None  # the tables' sizes when the last complete import began


def progress_name(scope: Scope, schema: ElementarySchema) -> str:
    return f"elementary:{scope.id}:{schema}".lower()


def import_elementary(context: Context, command: DbtCommand, schema_name: str | None) -> ElementaryImport:
    workspace = Workspace(context, command.project_folder)
    with connect(workspace, command) as warehouse:
        schema = find_schema(warehouse, workspace, command, schema_name)
        source = HistorySource(schema)
        if not (sizes := source.sizes()):
            raise RiverheadError(f"found no Elementary history tables in {schema}; choose the schema with --schema")
        with open_with_pending(workspace) as store:
            report = _Importer(store, workspace, command, source).run(sizes)
    for table, count in source.unplaced.items():
        context.warn(f"skipped {plural(count, 'row')} of {table} with no invocation id or no timestamp")
    return report


class _Importer:
    def __init__(self, store: Store, workspace: Workspace, command: DbtCommand, source: HistorySource) -> None:
        self._store, self._workspace, self._command = store, workspace, command
        self._context, self._schema, self._source = workspace.context, source.schema, source
        self._secrets = Secrets(self._context.environ, [command.vars])
        self._listed = source.invocations()
        kind = self._schema.warehouse.target.type
        self._project = read_project(source.project(), self._secrets, kind, self._context.clock())
        self._scope = self._enter_scope()
        self._report = ElementaryImport(self._scope.project, self._scope.environment, str(self._schema))
        self._privacy = self._rules_for_personal_data()
        self._cursor = progress_name(self._scope, self._schema)

    def run(self, sizes: dict[str, int]) -> ElementaryImport:
        with self._store.reading() as db:
            progress = read_cursor(db, self._cursor, ImportProgress) or ImportProgress()
            marks = imported_marks(db, (each.invocation_id for each in self._listed))
        reader = RunReader(self._project, self._context.environ, self._command.vars, self._privacy)
        runs = {each: each.rows for each in self._listed if marks.get(each.invocation_id) != str(each.rows)}
        days = {name: self._changed_days(name, progress.days.setdefault(name, {})) for name in (METRICS, SNAPSHOTS)}
        done, total = 0, sum(runs.values()) + sum(sum(counts.values()) for counts in days.values())
        self._context.show_progress(done, total)
        for batch in in_batches(runs):
            self._import_runs(reader, batch)
            self._context.show_progress(done := done + sum(each.rows for each in batch), total)
        for name, counts in days.items():
            for some in in_batches(counts):
                progress.days[name] |= {str(day): counts[day] for day in some}
                self._import_measurements(name, self._source.measurements(name, some), progress)
                self._context.show_progress(done := done + sum(counts[day] for day in some), total)
        progress.finished = sizes
        with self._store.writing() as db:
            lock_scope(db, self._scope.id)
            attach_own_incidents(db, self._scope.id)  # this also updates the trust scores
            save_cursor(db, self._cursor, progress)
        with self._context.warn_on_error("the history was imported, but its verdicts were not compared: {}"):
            run = MonitorRun(self._store, self._scope, self._workspace, self._command, self._context.clock())
            self._report.replay = replay(run, self._source, self._listed[-1].at) if self._listed else Replay()
        return self._report

    def _changed_days(self, name: str, imported: Mapping[str, int]) -> dict[date, int]:
        return {day: rows for day, rows in self._source.days(name).items() if imported.get(str(day)) != rows}

    def _enter_scope(self) -> Scope:
        """Find or create the scope to import into.

        Elementary's schema belongs to one target, so one scope takes it all.
        """
        manifest, now = self._project, self._context.clock()
        last = self._listed[-1].invocation_id if self._listed else ""
        row = next(iter(self._source.runs([last], [INVOCATIONS])[last][INVOCATIONS]), NO_ROW)
        packages = (node.definition.package for node in manifest.nodes.values())
        named, environment = self._context.names()
        name = named or self._command.project_name or row.text("project_name") or most_common(filter(None, packages))
        request = Request(target_name=row.text("target_name") or self._command.args["target"])
        here, there = self._places(row)
        recording = Recording(name or UNKNOWN, environment, None, (Invocation(last, now, now, request),), places=here)
        with self._store.writing() as db:
            scope = scopes.lock_or_create_scope(db, recording)
            if scope.manifest_at is None:
                scopes.save_places(db, scope, {*here, *there}, self._schema.warehouse.target.type)
            if scope.manifest_at is None and manifest.nodes:
                nodes = NodeTable(db, scope.id)
                project.apply_manifest(db, nodes, manifest, first=True)
                nodes.save()
                sync_resources(db, scope.id, nodes, manifest, manifest.generated_at, None)
            return scopes.list_scopes(db, scope.project, scope.environment)[0]

    def _places(self, last: ElementaryRow) -> tuple[dict[str, int], dict[str, int]]:
        """Return where the models are now, and where they were.

        A database may have been restored under another name.
        """
        places, old = self._project.places(), (last.text("target_database") or "").lower()
        is_same_target = last.text("target_name") == self._command.args["target"]
        new = (is_same_target and old and self._schema.warehouse.default_database) or old
        here: Counter[str] = Counter()
        for place, count in places.items():
            database, dot, schema = place.partition(".")
            here[f"{new.lower()}{dot}{schema}" if database == old else place] += count
        return dict(here), places

    def _rules_for_personal_data(self) -> PastPrivacy:
        variables = self._command.scoped_vars
        with self._store.reading() as db:
            settings = self._workspace.settings_for(db, self._scope)
            rules = SampleRules(settings, variables, self._secrets)
            privacy = Privacy.from_store(db, self._scope, rules.marks)
        with self._store.writing() as db:
            key = ensure_label_key(db)
        return PastPrivacy(privacy, rules, key, keeps_samples=bool(settings.sample_rows))

    def _import_runs(self, reader: RunReader, batch: Sequence[ListedInvocation]) -> None:
        ids = [each.invocation_id for each in batch]
        rows, samples = self._source.runs(ids), self._source.samples(ids)
        runs = [reader.read(key, at, rows.pop(key), samples, str(count)) for at, key, count in batch]
        with self._store.writing() as db:
            lock_scope(db, self._scope.id)
            writer = PastRunWriter(db, self._scope, runs)
            writer.save()
            if writer.nodes.redefined:
                sync_resources(db, self._scope.id, writer.nodes, None, batch[-1].at, None)
            measure_imported_runs(db, self._scope, self._context, set(writer.new_keys), self._listed[-1].at)
        self._report.invocations += len(writer.new_keys)
        self._report.results += writer.results
        self._report.samples += writer.samples

    def _import_measurements(
        self, name: str, by_table: Mapping[str, list[ElementaryRow]], progress: ImportProgress
    ) -> None:
        scope_id, folded = self._scope.id, self._schema.warehouse.dialect.folded
        with self._store.writing() as db:
            lock_scope(db, scope_id)
            for table, rows in by_table.items():
                at: datetime = rows[-1].time(DAY_OF[name]) or self._context.clock()
                key, public_id = tables.subject_of(db, scope_id, table, at)
                if name == SNAPSHOTS:
                    self._report.layouts += tables.add_layouts(db, scope_id, key, read_layouts(rows))
                elif points := list(read_points(rows, folded, self._secrets, self._privacy, public_id)):
                    self._report.points += tables.add_points(db, scope_id, key, points)
            save_cursor(db, self._cursor, progress)
