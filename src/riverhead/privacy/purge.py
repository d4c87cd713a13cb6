"""Remove a column's stored values once a user marks it as personal. A guess never removes anything."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from typing import Any

from msgspec import Struct

from riverhead.domain.definitions import Definition
from riverhead.domain.digests import digest
from riverhead.domain.findings import CheckKind
from riverhead.domain.metrics import COLUMN_METRICS, Series
from riverhead.domain.monitors import Subject
from riverhead.domain.scopes import Scope
from riverhead.privacy.core.errors import redact_error, value_spans, withhold_values
from riverhead.privacy.core.labels import hidden_label, is_hidden
from riverhead.privacy.core.marks import Basis, MarkRules
from riverhead.privacy.core.names import words_in
from riverhead.privacy.core.values import WITHHELD
from riverhead.privacy.policy import Privacy, stored_marks
from riverhead.privacy.queries import purge
from riverhead.privacy.queries.columns import ensure_label_key
from riverhead.store import series
from riverhead.store.cursors import read_cursor, save_cursor
from riverhead.store.database import Connection
from riverhead.store.definitions import load_compiled, load_definitions

_METRICS_WITH_VALUES = [name for name, metric in COLUMN_METRICS.items() if metric.shows_values]
# This and the patterns built on it match monitors' messages, including those that earlier releases stored.
_WHEN = r"(?= (?:on|at|from|in the [\w ]{1,20} from) \d{4}-\d\d-\d\d)"
_ANOMALY_FIELDS = ("metric_name", "column_name", "dimension")
_MIN_UNQUOTED_LENGTH = 5


class _AppliedMarks(Struct, frozen=True):
    """Holds hashes of the settings and marks that the stored data has been checked against."""

    rules: str = ""
    marks: frozenset[str] = frozenset()


def apply_new_marks(db: Connection, scope: Scope, rules: MarkRules, *, redefined: bool) -> bool:
    """Purge the values of newly marked columns. Return whether a mark was added to a scope that has history.

    The caller holds the scope's lock. This is one small query unless the project or its settings have changed.
    """
    name = f"personal:{scope.id}"
    before = read_cursor(db, name, _AppliedMarks) or _AppliedMarks()
    if before.rules == digest(rules) and not redefined:
        return False
    marks, _ = stored_marks(db, scope, rules)
    hashes = frozenset(digest(ref)[:12] for ref, reason in marks.items() if reason.basis is Basis.MARKED)
    now = _AppliedMarks(digest(rules), hashes)
    if now.marks - before.marks:
        purge.overwrite_deleted_bytes(db)
        privacy = Privacy.from_store(db, scope, rules)
        _purge_samples(db, scope, privacy)
        _purge_errors(db, scope, privacy)
        _purge_investigations(db, scope, privacy)
        for key, unique_id in purge.measured_resources(db, scope.id).items():
            purge_series(db, scope, privacy, key, unique_id)
    if now != before:
        save_cursor(db, name, {"rules": now.rules, "marks": sorted(now.marks)})
    return bool(before.rules and now.marks - before.marks)


def needs_purge(privacy: Privacy, unique_id: str, stored: Sequence[Series]) -> bool:
    """Return whether any of a table's series shows a marked column, by its values or by its label."""
    kinds = {(s.metric, s.column_name, None if is_hidden(s.segment or "") else s.dimension) for s in stored}
    return any(_shows_marked(privacy, unique_id, *kind) for kind in kinds)


def purge_series(db: Connection, scope: Scope, privacy: Privacy, resource_id: int, unique_id: str) -> None:
    """Delete the series that show a marked column's values, and hide the labels that are taken from one."""
    stored = series.load_series(db, resource_id)
    shows = cache(partial(_shows_marked, privacy, unique_id))
    value_series = {each for each in stored if shows(each.metric, each.column_name, None)}
    label_series = [each for each in stored if shows("", None, each.dimension)]
    if not (value_series or label_series):
        return
    from riverhead.domain.series import relabeled

    purge.overwrite_deleted_bytes(db)
    series.forget_series(db, (each.id for each in value_series))
    if shown := [each for each in label_series if each not in value_series and not is_hidden(each.segment or "")]:
        key, table = ensure_label_key(db), shown[0].full_table_name.rpartition(".")[2]
        node = privacy.columns.nodes.get(unique_id)
        columns = node.catalog_columns if node else ()
        renamed = [relabeled(each, hidden_label(key, table, each.segment or ""), columns) for each in shown]
        series.relabel_series(db, resource_id, renamed)

    kinds = "|".join(name.replace("_", " ") for name in _METRICS_WITH_VALUES)
    patterns = [
        rf"(where {re.escape(dimension)} is )(?!hidden [0-9a-f]{{12}} )(?s:.{{0,80}}?){_WHEN}"
        for dimension in {each.dimension or "" for each in label_series}
    ]
    patterns += (
        rf"(\b(?:{kinds}) of {re.escape(column)} [^\n]{{0,300}}?\d{{4}}-\d\d-\d\d[^\n]{{0,20}}?: )[^\n]+"
        for column in {each.column_name or "" for each in value_series}
    )
    purge.rewrite_monitor_texts(db, scope.id, resource_id, lambda text: _withhold_matches(text, patterns))


def purge_metric(
    db: Connection, scope: Scope, privacy: Privacy, subject: Subject, metric: str, columns: Sequence[str]
) -> None:
    """Delete the series of a business metric if one of the columns whose values it shows is marked."""
    stored = [each.id for each in series.load_series(db, subject.key) if each.metric == metric]
    if stored and _any_marked(privacy, subject.id, columns):
        purge.overwrite_deleted_bytes(db)
        series.forget_series(db, stored)
        pattern = rf"(\b{re.escape(metric.replace('_', ' '))}{_WHEN}[^\n]{{0,60}}?: )[^\n]+"
        purge.rewrite_monitor_texts(db, scope.id, subject.key, lambda text: _withhold_matches(text, [pattern]))


def _withhold_matches(text: str, patterns: Collection[str]) -> str:
    for pattern in sorted(patterns):
        text = re.sub(pattern, rf"\1{WITHHELD}", text)
    return text


def _shows_marked(privacy: Privacy, key: str, metric: str | None, column: str | None, dimension: str | None) -> bool:
    names = [*words_in(dimension), *(dimension or "").split("; "), column if metric in _METRICS_WITH_VALUES else None]
    return _any_marked(privacy, key, filter(None, names))


def _any_marked(privacy: Privacy, unique_id: str, columns: Iterable[str]) -> bool:
    return any(reason.basis is Basis.MARKED for reason in privacy.columns.of_node(unique_id, columns).values())


def _purge_samples(db: Connection, scope: Scope, privacy: Privacy) -> None:
    by_test, anomalies = defaultdict(list), []
    for row in purge.stored_samples(db, scope.id):
        if row.part_id is None:
            by_test[row.definition_id, row.compiled_id].append(row)
        elif _shows_marked(privacy, row.resource or "", *map(row.content.get, _ANOMALY_FIELDS)):
            anomalies.append(row)
    changed: dict[int, dict[str, Any] | None] = dict.fromkeys(row.id for row in anomalies)
    tests = load_definitions(db, (key for key, _ in by_test if key))
    compiled = load_compiled(db, (key for _, key in by_test if key))
    for (definition_id, compiled_id), rows in by_test.items():
        columns = list(dict.fromkeys(name for row in rows for name in row.content))
        test = tests.get(definition_id or 0) or Definition("", "test", "")
        reasons = privacy.columns.of_query(compiled.get(compiled_id or 0, ""), test.parents, columns)
        marked = {name for name, reason in reasons.items() if reason.basis > Basis.GUESSED}
        for row in rows if marked else ():
            content = row.content | dict.fromkeys(marked.intersection(row.content), WITHHELD)
            if content != row.content:
                changed[row.id] = None if marked.issuperset(content) else content
    purge.replace_samples(db, changed)
    purge.withhold_imported_parts(db, anomalies, WITHHELD)


def _purge_investigations(db: Connection, scope: Scope, privacy: Privacy) -> None:
    for check_id, found in purge.stored_investigations(db, scope.id):
        marked = (each for each in found.segment if _any_marked(privacy, found.origin or "", [each.column]))
        values = {value for each in marked for value in each.values if value}
        # A value is a text of its own, a literal in a sentence, or one in SQL, where a number has no quotes.
        forms = (rf"^{v}$|(?<='){v}(?=')|(?<=[( ]){v}(?=[,)])" for v in map(re.escape, sorted(values)))
        patterns = [*forms, *(re.escape(value.replace("'", "''")) for value in values if "'" in value)]
        if found.origin:
            listed = re.findall(r'["`]([^"`]+)["`] IN \(', found.query or "")
            for name in (name for name in listed if _any_marked(privacy, found.origin, [name])):
                patterns.append(rf"(?<={re.escape(name)}[\"`] IN \()(?:'(?:[^']|'')*'|[^')])+")
        for name in re.findall(r"the mean size of (\w+) is", " ".join(step.answer for step in found.steps)):
            if any(_any_marked(privacy, node, [name]) for node in found.trail):
                patterns.append(rf"(?<=the mean size of {name} is )\S+ (?:too|instead of \S+)(?=\.)")
        if patterns:
            purge.rewrite_incident_texts(db, scope.id, [check_id], partial(re.sub, "|".join(patterns), WITHHELD))


def _purge_errors(db: Connection, scope: Scope, privacy: Privacy) -> None:
    stored = purge.stored_errors(db, scope.id)
    errors = [row for row in stored if value_spans(row.message) or redact_error(row.message) != row.message]
    defined = load_definitions(db, (row.definition_id for row in errors if row.definition_id))
    compiled = load_compiled(db, (row.compiled_id for row in errors if row.compiled_id))
    fragments: dict[int | None, set[str]] = defaultdict(set)
    for row in errors:
        sql, of_job = compiled.get(row.compiled_id or 0), row.kind == CheckKind.JOB
        parents = defined[row.definition_id].parents if row.unique_id and row.definition_id else ()
        tables = [row.unique_id or row.resource or "", *parents]
        basis = Basis.MARKED if of_job else privacy.columns.read_by(sql, tables)
        if basis and basis > Basis.GUESSED and (new := withhold_values(row.message, sql, of_job=of_job)) != row.message:
            purge.replace_error(db, scope.id, row.message, new, row.check_id)
            quoted = (" ".join(row.message[a:b].split()) for a, b in value_spans(row.message, sql, of_job=of_job))
            fragments[row.check_id].update(value for value in quoted if value != WITHHELD)
    for check_id, values in fragments.items():
        # A short value counts only in its quotes, or it would match ordinary words.
        spellings = (
            re.escape(value) if len(value) >= _MIN_UNQUOTED_LENGTH else rf"(?<=['\"]){re.escape(value)}(?=['\"])"
            for value in sorted(values, key=len, reverse=True)
        )
        pattern = re.compile(rf"(?<!\w)(?:{'|'.join(spellings) or '(?!)'})(?!\w)", re.IGNORECASE)
        if check_id:
            purge.rewrite_incident_texts(db, scope.id, [check_id], partial(_withhold_in_sentence, pattern))


def _withhold_in_sentence(values: re.Pattern[str], text: str) -> str:
    """Withhold values from a text, unless it is a single word: that is an id or a state, never an error."""
    return values.sub(WITHHELD, text) if " " in text else text
