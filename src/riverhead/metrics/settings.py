"""Collect the options of each pipeline metric of each model and job in a scope."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from riverhead.domain.digests import digest
from riverhead.domain.errors import RiverheadError
from riverhead.domain.metrics import FRESHNESS
from riverhead.domain.monitors import META_KEY, PIPELINE_KEY, Subject
from riverhead.domain.options import lower_keys, match_choice
from riverhead.domain.pipeline import JOB_LATENESS, PIPELINE_METRICS, SLA_TEST
from riverhead.domain.scopes import Scope
from riverhead.domain.settings import Settings
from riverhead.metrics.core.options import DEFAULTS, INHERITED, PipelineOptions, options_of
from riverhead.metrics.queries.pipeline import Key
from riverhead.metrics.queries.polled_jobs import PolledJob, polled_jobs
from riverhead.monitors.core.approval import refuse_jinja, texts_in
from riverhead.monitors.core.elementary_tests import SLA_ARGUMENTS, own_arguments
from riverhead.monitors.queries.templates import with_saved_values
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace
from riverhead.store import subjects
from riverhead.store.database import Connection

_USES_VAR = re.compile(r"\bvar\s*\(")


class PipelineSettings:
    """Options come from these sources, and the first wins.

    They are `meta`, Elementary's `execution_sla`, the entries of the setting `pipeline` from last to first, and dbt
    Cloud.
    """

    def __init__(self, db: Connection, scope: Scope, settings: Settings, context: Context) -> None:
        self.errors: list[str] = []  # the errors in options that could not be read
        self._environ = Workspace(context).declarations_environ if context.serving else context.environ
        self.unmatched: list[str] = []  # the queries that select nothing
        self._inherited = {k.lower(): v for k, v in settings.monitoring.defaults.items() if k.lower() in INHERITED}
        self._options: dict[str, PipelineOptions | str] = {}
        self.written: dict[Key, dict[str, Any]] = defaultdict(dict)
        for number, entry in enumerate(settings.pipeline, 1):
            try:
                self._read_entry(db, scope, entry, context.clock())
            except RiverheadError as error:
                self.errors.append(f"entry {number} of the setting `pipeline` is ignored: {error}")
        for subject in subjects.load_subjects(db, scope.id, subjects.pipeline_keys(db, scope.id)):
            try:
                self._read_yaml(db, scope, subject)
            except RiverheadError as error:
                self.errors.append(f"meta.{META_KEY}.{PIPELINE_KEY} of {subject.label} is ignored: {error}")
        for message in self.errors:
            context.warn(message)
        self.polled: dict[int, PolledJob] = {}
        self.imported_until: dict[int, datetime] = {}  # for each polled job, until when its runs are imported
        self.declared_at: dict[int, datetime] = {}  # since when dbt Cloud has had a job's schedule
        polled = polled_jobs(db, scope)
        for job_id, key in subjects.subject_keys(db, scope.id, polled).items() if polled else ():
            self._read_polled(key, polled[job_id])

    @property
    def is_partial(self) -> bool:
        """Return whether some options could not be read, in which case no finding ends because they are missing."""
        return bool(self.errors)

    def of(self, key: Key) -> PipelineOptions | str:
        """Return a metric's options, or the error message if they are invalid."""
        written = self._inherited | self.written[key] if key in self.written else self._inherited
        if not written:
            return DEFAULTS[key[1]]
        if (text := digest([key[1], written])) not in self._options:
            self._options[text] = self._validate(key[1], written)
        return self._options[text]

    def stored_form(self, key: Key) -> dict[str, Any]:
        """Return the options that the user wrote, in the form in which the store returns them."""
        if key not in self.written:
            return {}
        written = {name: value for name, value in self.written[key].items() if (name, value) != ("enabled", True)}
        return msgspec.json.decode(msgspec.json.encode(written), type=dict)

    def is_on(self, key: Key) -> bool:
        options = self.of(key)
        return isinstance(options, str) or options.enabled

    def is_judged(self, key: Key) -> bool:
        """Return whether a metric is checked. An insight is checked only once the user has set an option for it."""
        return self.is_on(key) and (key in self.written or not PIPELINE_METRICS[key[1]].is_insight)

    def _validate(self, metric: str, written: dict[str, Any]) -> PipelineOptions | str:
        from riverhead.domain.jinja import render  # loads Jinja

        if any(map(_USES_VAR.search, texts_in(written))):  # runs are recorded where there is no dbt project to ask
            return "var() cannot be used in the setting `pipeline`: use env_var(), or the model's meta"
        try:
            return options_of(metric, render(written, self._environ, {}))
        except RiverheadError as error:
            return str(error)

    def _read_entry(self, db: Connection, scope: Scope, written: object, now: datetime) -> None:
        from riverhead.catalog.search import Finder  # loads the parser of EQL
        from riverhead.eql.parser import parse

        entry = lower_keys(written, "the entry")
        query = entry.pop("select", "true")
        metrics = dict(_metrics_in(entry))
        rows = Finder(db, [scope], now).rows(parse(str(query)))
        self.unmatched += [] if rows else [str(query)]
        for key in set(subjects.subject_keys(db, scope.id, (row.public_id for row in rows)).values()):
            for metric, options in metrics.items():
                self.written[key, metric] |= options

    def _read_polled(self, key: int, job: PolledJob) -> None:
        self.polled[key] = job
        self.imported_until[key] = job.heard_at or job.look_from
        written = self.written.get((key, JOB_LATENESS), {})
        if written.keys() & {"cron", "deadline"}:
            return
        if not job.is_expected:
            self.written[key, JOB_LATENESS] = written | {"enabled": False}
        elif job.cron:
            self.written[key, JOB_LATENESS] = written | {"cron": job.cron, "timezone": "UTC"}
            self.declared_at |= {key: job.cron_since} if job.cron_since else {}

    def _read_yaml(self, db: Connection, scope: Scope, subject: Subject) -> None:
        from riverhead.monitors.core.declarations import options_in  # loads Jinja

        meta = subject.definition.meta if subject.definition else {}
        block = options_in(meta).get(PIPELINE_KEY)
        refuse_jinja(block if subject.definition and subject.definition.unvetted else None)
        refuse_jinja([own_arguments(t) for _, t in subject.tests if t.unvetted and t.generic_name == SLA_TEST])
        for _, test in subject.tests:
            if test.generic_name == SLA_TEST:
                arguments = with_saved_values(db, scope, own_arguments(test))
                given = {ours: arguments.get(theirs) for theirs, ours in SLA_ARGUMENTS.items()}
                given |= {"deadline": given["deadline"] or "(none)", "severity": test.severity}
                self.written[subject.key, FRESHNESS] |= {name: value for name, value in given.items() if value}
        for metric, options in _metrics_in(block):
            self.written[subject.key, metric] |= options


def _metrics_in(block: object) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each metric with its options, which may also be written as true, false or a cron expression."""
    for name, written in lower_keys(block, "the value").items():
        metric = match_choice(name, PIPELINE_METRICS, "metric")
        if isinstance(written, str) and len(written.split()) == 5:
            yield metric, {"enabled": True, "cron": written}
        elif written is None or isinstance(written, dict | list):
            yield metric, {"enabled": True} | lower_keys(written, metric)
        else:
            yield metric, {"enabled": written}
