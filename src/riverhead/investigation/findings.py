"""Investigate one finding: state its symptom, and follow it until queries show where it began."""

from collections.abc import Iterator

from riverhead.artifacts.secrets import MASK
from riverhead.domain.changes import ChangeKind
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import GroupedFinding
from riverhead.domain.runs import AnomalyKind, Outcome
from riverhead.investigation import monitored
from riverhead.investigation.core.origins import Origin
from riverhead.investigation.core.symptoms import Kind, Symptom, built_in_sql, orphans_of, symptom_of_sql
from riverhead.investigation.edits import bad_rows
from riverhead.investigation.leads import Lead, first_lead, is_missing, query_of
from riverhead.investigation.probe import DeadEndError, Probe, all_of
from riverhead.investigation.walk import Walk
from riverhead.lineage.parser import parse_query
from riverhead.lineage.relation import normalize_column

_OF_DATA = (AnomalyKind.FEWER_ROWS, AnomalyKind.MORE_ROWS, AnomalyKind.NULLS, AnomalyKind.VALUES, AnomalyKind.STALE)


def priority(finding: GroupedFinding) -> int | None:
    """Return in which order to try a finding, or None if no query can bear on it. A test's rows prove the most."""
    kinds = {sign.trouble for sign in finding.signs}
    if finding.outcome is Outcome.ERROR:
        return 3 if monitored.named_columns(finding) else None
    if finding.kind == CheckKind.TEST:
        return 1 if finding.check.startswith("test.") else None
    if AnomalyKind.SCHEMA in kinds:
        return 0
    return None if kinds.isdisjoint(_OF_DATA) else 2 if finding.resource.startswith("source.") else 4


def origins(probe: Probe, walk: Walk, finding: GroupedFinding) -> Iterator[Origin]:
    node = finding.resource
    if finding.kind == CheckKind.TEST and finding.outcome is not Outcome.ERROR:
        yield from _of_test(probe, walk, finding)
    elif probe.case.is_origin(node) and finding.outcome is not Outcome.ERROR:
        yield from filter(None, [monitored.origin_at_source(probe, finding)])
    elif finding.outcome is Outcome.ERROR or any(sign.trouble is AnomalyKind.SCHEMA for sign in finding.signs):
        yield from monitored.origins_of_error(probe, finding, walk.edits)
    else:
        key, window = monitored.scope_of(probe, finding)
        for sign in finding.signs:
            is_null = sign.trouble is AnomalyKind.NULLS
            if sign.column and (is_null or (sign.trouble is AnomalyKind.MORE_ROWS and not key.dimensions)):
                nulls = is_missing(probe, node, sign.column, or_blank=True) if is_null else ""
                symptom = Symptom(node, Kind.NULL if is_null else Kind.DUPLICATE, (sign.column,), nulls)
                yield from _of_rows(
                    probe, walk, first_lead(probe, symptom, monitored.rows_watched(probe, node, key, window))
                )
                break
        else:
            if walk.edits.are_made and (figure := monitored.figure_of(probe, finding)):
                yield from filter(None, [walk.edits.cause(figure, [node])])
        yield from monitored.origins_of_move(probe, finding, walk.inputs)


def _of_test(probe: Probe, walk: Walk, finding: GroupedFinding) -> Iterator[Origin]:
    test = probe.case.lineage.nodes[finding.check]
    if symptom := _symptom_of_test(probe, finding):
        # A test that was made stricter finds rows that were always there.
        is_edited = probe.case.evidence.change(ChangeKind.CODE, finding.check, finding) and finding.good_at
        yield from _of_rows(probe, walk, first_lead(probe, symptom)._replace(is_weak=bool(is_edited)))
        return
    if test.sql and test.sql in probe.case.vetted and MASK not in test.sql:
        figure, read = bad_rows(test.sql.strip().removesuffix(";"), None), [finding.resource, *test.parents]
        yield from filter(None, [walk.edits.cause(figure, read)])
    raise DeadEndError(f"{finding.name} is not a trusted filter on the rows of one table")


def _of_rows(probe: Probe, walk: Walk, lead: Lead) -> Iterator[Origin]:
    symptom = lead.symptom
    query, read = query_of(probe, symptom, lead.among), [lead.node, *(symptom.parent or ())[:1]]
    if origin := walk.edits.cause(bad_rows(query, lead.bad_rows), read):
        column = symptom.columns[0] if origin.node == lead.node and symptom.kind in (Kind.NULL, Kind.VALUE) else None
        yield origin._replace(column=column, query=query, trail=tuple(dict.fromkeys([*origin.trail, lead.node])))
    # An edit that could not be tested may have let in rows that were always there.
    yield from walk.origins(lead._replace(is_weak=lead.is_weak or bool(walk.edits.untested)))


def _symptom_of_test(probe: Probe, finding: GroupedFinding) -> Symptom | None:
    case, adapter, dialect = probe.case, probe.warehouse.target.type, probe.dialect.name
    test, sql = case.tests.get(finding.check), case.lineage.nodes[finding.check].sql
    if test is None:
        raise DeadEndError(f"the definition of {finding.name} is not recorded")
    where = "" if test.unvetted else str(test.config.get("where") or "")
    if (orphans := orphans_of(test)) and orphans.parent:
        child, (parent, field) = probe.column(orphans.node, orphans.columns[0]), orphans.parent
        match = f"SELECT 1 FROM {probe.table(parent)} AS p WHERE p.{probe.column(parent, field)} = t.{child}"
        return orphans._replace(
            condition=all_of(where and f"{where}\n", f"{child} IS NOT NULL AND NOT EXISTS ({match})")
        )
    node = test.subject or next(iter(test.parents), "")
    if not (sql and sql in case.vetted and MASK not in sql):
        column = normalize_column(test.column_name)
        sql = (
            built_in_sql(test, probe.column(node, column), dialect) if column and not test.config.get("where") else None
        )
    query = parse_query(sql, adapter) if sql and len(test.parents) == 1 else None
    return symptom_of_sql(query, node, dialect) if query else None
