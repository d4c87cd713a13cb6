"""Turn a resource's YAML, its Elementary tests and the settings into its monitor declarations."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from dataclasses import replace as with_fields
from typing import Any

from msgspec.structs import replace

from riverhead.domain.alerts import ALERTS_KEY
from riverhead.domain.definitions import Definition
from riverhead.domain.errors import RiverheadError
from riverhead.domain.jinja import map_texts, render
from riverhead.domain.monitors import META_KEY, PIPELINE_KEY, Subject
from riverhead.domain.options import lower_keys, match_choice
from riverhead.domain.pipeline import SLA_TEST
from riverhead.domain.settings import MonitoringSettings
from riverhead.domain.values import as_list
from riverhead.monitor_types.base import Declaration, Monitor
from riverhead.monitor_types.columns import Columns
from riverhead.monitor_types.registry import MONITOR_TYPES, all_options, monitor_from
from riverhead.monitor_types.segments import Segments
from riverhead.monitors.core import approval
from riverhead.monitors.core.elementary_tests import Options, block_of, options_of_test, type_of_test
from riverhead.privacy.core.marks import PERSONAL_KEY

_AUTOMATIC = "automatic"  # in a list of monitors, it stands for these types
_AUTOMATIC_TYPES = ("volume", "freshness", "schema", "segments", "columns")
# A table's other options, such as limits, are meant for its row count or for the monitors that it declares.
_OPTIONS_OF_CONTENTS = (
    *("enabled", "severity", "time_column", "bucket", "timezone", "column_timezone", "where", "delay", "history"),
    *("window", "sensitivity", "holidays", "exclude_dates", "exclude_points", "exclude_columns"),
)
_MAX_NAME_LENGTH = 200

Selected = tuple[Options, str | None]  # an entry of the setting `monitors`, and the column that it selected, if any


@dataclass(frozen=True)
class DeclarationReader:
    settings: MonitoringSettings
    environ: Mapping[str, str]
    variables: Mapping[str, Any]
    names: Mapping[str, Any] | None = None  # what else Jinja may use
    compiled: Mapping[str, Any] = field(default_factory=dict)  # dbt's value for each template, or a RiverheadError
    jinja_only_in: Set[str] | None = None

    def propose(self, subject: Subject, selected: Sequence[Selected], trusted: Subject | None) -> list[Declaration]:
        """Return what an untrusted version declares. Only Jinja from the settings or the trusted version is run."""
        written = [self.settings.defaults, *(entry for entry, _ in selected), trusted and approval.as_written(trusted)]
        return with_fields(self, jinja_only_in=set(approval.texts_in(written))).declare(subject, selected)

    def declare(self, subject: Subject, selected: Sequence[Selected] = ()) -> list[Declaration]:
        """Return a resource's declarations. If two share a name, `meta` wins, and then the later settings entry."""
        node = subject.definition
        try:
            table = options_in(node.meta if node else {})
            columns = [(options_in(column.meta), column.name) for column in (node.columns if node else ())]
            listed, _ = table.pop("monitors", None), table.pop(PIPELINE_KEY, None)
            for name in table:
                match_choice(name, (*all_options(), "monitors", PIPELINE_KEY, ALERTS_KEY), f"key of meta.{META_KEY}")
        except RiverheadError as error:
            written = [node and node.meta, [c.meta for c in node.columns] if node else (), [e for e, _ in selected]]
            return [invalid_declaration(subject, META_KEY, str(error), [*written, self.settings.defaults])]
        defaults = lower_keys(self.settings.defaults, "defaults")
        if column := block_of(node).get("timestamp_column"):
            table.setdefault("time_column", column)

        lists = [
            (entry.get("monitors"), {k: v for k, v in entry.items() if k not in ("select", "monitors")}, column)
            for entry, column in selected
        ]
        automatic: Options | None = {} if self.settings.sources and node and node.type == "source" else None
        found: list[Declaration] = []
        for entries, shared, column in [*lists, (listed, {}, None)] if listed else lists:
            named = [entry for entry in as_list(entries) if str(entry).lower() != _AUTOMATIC]
            if len(named) < len(as_list(entries)):
                automatic = shared
            if named or not entries:
                found += self._from_list(subject, named, defaults | shared | table, column)
        for options, column in columns:
            if options:
                found += self._from_list(subject, options.pop("monitors", None), defaults | table | options, column)
        inherited = {key: value for key, value in (defaults | table).items() if key != "enabled"}
        tests = [(key, test) for key, test in subject.tests if test.generic_name != SLA_TEST]  # that is a schedule
        found += [each for key, test in tests for each in self._from_test(subject, key, test, inherited)]
        if automatic is not None:
            found += list(self._automatic(subject, found, defaults | automatic | table | _time_options(found)))
        return [d for d in {d.id: d for d in found}.values() if d.monitor is None or d.monitor.enabled]

    def _automatic(self, subject: Subject, declared: Sequence[Declaration], shared: Options) -> Iterator[Declaration]:
        """Yield the automatic monitors for all that the declared ones leave open."""
        if "time_column" in shared:
            shared["time_column"] = shared["time_column"] or ""  # an explicit null asks for the whole table
        for kind in _AUTOMATIC_TYPES:
            alike = [
                each.monitor for each in declared if each.type == kind or (each.type, kind) == ("dimension", "segments")
            ]
            taken = [getattr(each, "columns", None) or getattr(each, "dimensions", ()) for each in alike]
            named = _named(subject, kind, kind)
            if not all(taken) or named.id in (each.id for each in declared):
                continue
            is_narrow = MONITOR_TYPES[kind].reads_contents
            options = {key: value for key, value in shared.items() if key in _OPTIONS_OF_CONTENTS or not is_narrow}
            found = self._validate(named, options | {"type": kind}, {}, rendered=False, automatic=True)
            if taken and isinstance(monitor := found.monitor, Columns | Segments):
                names = (re.escape(name.strip('"`')) + "$" for group in taken for name in group or ())
                excluded = "|".join(filter(None, [monitor.exclude_columns, *names]))
                found = replace(found, monitor=replace(monitor, exclude_columns=excluded))
            yield found

    def _from_list(
        self, subject: Subject, entries: object, shared: Options, column: str | None
    ) -> Iterator[Declaration]:
        """Yield a declaration for each entry. A column's options without a list are one monitor of that column."""
        if not entries and not column:
            problem = "an entry of the setting `monitors` does not list any monitors to run"
            yield invalid_declaration(subject, "monitors", problem, shared)
        taken: Counter[str] = Counter()
        for entry in as_list(entries) or ([{}] if column else []):
            explicit = lower_keys(entry, "") if isinstance(entry, dict) else {"type": entry}
            implied = {"type": "columns"} if column or "columns" in explicit else {}
            implied = {"type": "business"} if explicit.keys() & {"aggregate", "query", "rows_of"} else implied
            options = shared | implied | explicit
            kind = str(options.get("type", "monitor")).lower()
            role = MONITOR_TYPES.get(kind, Monitor).column_option
            if column and role:
                options.setdefault(role, column)
            about = as_list(options.get("columns" if role == "columns" else "dimensions"))
            name = str(options.get("name") or "_".join([kind, *sorted(map(str, about))]))[:_MAX_NAME_LENGTH]
            taken[name] += 1
            name += f"_{taken[name]}" if taken[name] > 1 else ""
            yield self._validate(_named(subject, name, kind), options, explicit, rendered=False)

    def _from_test(self, subject: Subject, key: int, test: Definition, inherited: Options) -> Iterator[Declaration]:
        kind = type_of_test(test)
        named = Declaration(subject, test.unique_id, test.name, kind, column=test.column_name, test_key=key)
        try:
            variants = options_of_test(test, subject.definition, self.variables, self._render)
            inherited, explicit = self._render([inherited, options_in(test.meta)])
        except RiverheadError as error:
            yield replace(named, problem=str(error), may_block=_says_blocking([inherited, test.meta]))
            return
        for options in variants:
            suffix = f".{options['type']}" if len(variants) > 1 else ""
            variant = replace(named, id=named.id + suffix, name=named.name + suffix, type=options["type"])
            yield self._validate(variant, inherited | options | explicit, explicit, rendered=True)

    def _validate(
        self, named: Declaration, options: Options, explicit: Options, *, rendered: bool, automatic: bool = False
    ) -> Declaration:
        try:
            monitor = monitor_from(options if rendered else self._render(options), explicit, automatic=automatic)
        except RiverheadError as error:
            return replace(named, problem=str(error), may_block=_says_blocking(options))
        if named.subject.table is None and monitor.enabled:
            problem = f"{named.subject.label} has no table in the warehouse"
            return replace(named, problem=problem, may_block=monitor.blocking)
        return replace(named, monitor=monitor, column=monitor.only_column)

    def _render(self, value: Any) -> Any:
        if self.jinja_only_in is not None:
            approval.refuse_jinja(value, self.jinja_only_in)
        return map_texts(value, self._render_text)

    def _render_text(self, text: str) -> Any:
        if text not in self.compiled:
            return render(text, self.environ, self.variables, self.names)
        if isinstance(value := self.compiled[text], RiverheadError):
            raise value
        return value


def invalid_declaration(subject: Subject, name: str, problem: str, written: object) -> Declaration:
    """Return a declaration that reports invalid options as an error."""
    return replace(_named(subject, name, "unknown"), problem=problem, may_block=_says_blocking(written))


def _says_blocking(written: object) -> bool:
    """Return whether invalid options set `blocking` at any depth, even if it is misspelled."""
    if not isinstance(written, dict):
        return isinstance(written, list) and any(map(_says_blocking, written))
    enabled = (key for key, value in written.items() if str(value).lower() not in ("false", "no", "none"))
    is_set = difflib.get_close_matches("blocking", [str(key).lower() for key in enabled], cutoff=0.75)
    return bool(is_set) or _says_blocking(list(written.values()))


def _time_options(declarations: Sequence[Declaration]) -> Options:
    """Return the time options of another monitor, since the table may refuse a scan without a time filter."""
    timed = next((each.monitor for each in declarations if each.monitor and each.monitor.time_column), None)
    if timed is None:
        return {}
    names = ("time_column", "timezone", "column_timezone", "where")
    delay = {} if timed.delay is None else {"delay": f"{timed.delay.total_seconds() / 60:f} minutes"}
    return {name: getattr(timed, name) for name in names} | delay


def _named(subject: Subject, name: str, kind: str) -> Declaration:
    return Declaration(subject, f"monitor.{subject.id}.{name}", f"{subject.label}.{name}", kind)


def options_in(meta: Mapping[str, Any]) -> Options:
    options = lower_keys(lower_keys(dict(meta), "meta").get(META_KEY), f"meta.{META_KEY}")
    return {key: value for key, value in options.items() if key not in (ALERTS_KEY, PERSONAL_KEY)}
