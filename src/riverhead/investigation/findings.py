"""Investigate one finding: state its symptom, and follow it until queries show where it began."""

from collections.abc import Iterator

from riverhead.artifacts.secrets import MASK
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import GroupedFinding
from riverhead.domain.runs import AnomalyKind, Outcome
from riverhead.investigation import monitored
from riverhead.investigation.core.origins import Origin
from riverhead.investigation.core.symptoms import Kind, Symptom, built_in_sql, orphans_of, symptom_of_sql
from riverhead.investigation.leads import first_lead, is_missing
from riverhead.investigation.loads import during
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
        yield from walk.origins(first_lead(probe, _symptom_of_test(probe, finding)))
    elif probe.case.is_origin(node) and finding.outcome is not Outcome.ERROR:
        yield from filter(None, [monitored.origin_at_source(probe, finding)])
    elif finding.outcome is Outcome.ERROR or any(sign.trouble is AnomalyKind.SCHEMA for sign in finding.signs):
        yield from monitored.origins_of_error(probe, finding, walk.edits)
    else:
        key, window = monitored.scope_of(probe, finding)
        for sign in finding.signs:
            is_null = sign.trouble is AnomalyKind.NULLS
            if sign.column and (is_null or (sign.trouble is AnomalyKind.MORE_ROWS and not key.dimensions)):
                among = during(probe, node, key, window)[0] if window else f"{key.where}\n" if key.where else ""
                nulls = is_missing(probe, node, sign.column, or_blank=True)
                symptom = Symptom(
                    node, Kind.NULL if is_null else Kind.DUPLICATE, (sign.column,), nulls if is_null else ""
                )
                yield from walk.origins(first_lead(probe, symptom, among))
                break
        yield from monitored.origins_of_move(probe, finding, walk.inputs, walk.edits)


def _symptom_of_test(probe: Probe, finding: GroupedFinding) -> Symptom:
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
    if not (symptom := symptom_of_sql(query, node, dialect) if query else None):
        raise DeadEndError(f"{finding.name} is not a trusted filter on the rows of one table")
    return symptom
