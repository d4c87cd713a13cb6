"""Find everything that could have caused a finding."""

from collections.abc import Iterator

from riverhead.domain.changes import ChangeKind
from riverhead.domain.definitions import RESOURCE_TYPES
from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import NOT_TRACED, Aspect, DataTest, GroupedFinding, Suspect
from riverhead.domain.runs import Outcome, was_interrupted
from riverhead.domain.self_checks import self_check_of
from riverhead.incidents.core import costs, error_messages
from riverhead.incidents.core.costs import CERTAIN, LIKELY, PLAUSIBLE, POSSIBLE
from riverhead.incidents.core.evidence import Evidence
from riverhead.incidents.core.explanations import ACCESS_DENIED, CONNECTION, CONNECTION_FAILED, DBT_VERSION
from riverhead.incidents.core.leads import KIND_OF_TEST, Fault, Lead, column_leads, probe_of, value_leads
from riverhead.incidents.core.monitor_suspects import suspect_anomalies
from riverhead.incidents.core.traces import Tracer
from riverhead.incidents.core.trails import Trails
from riverhead.lineage.graph import reachable
from riverhead.lineage.relation import ROWS, Derivation, Ref, Value, normalize_column

_MAX_SUSPECTS = 200


def find_suspects(finding: GroupedFinding, trails: Trails) -> tuple[Suspect, ...]:
    if self_check_of(finding.check, finding.resource):  # it shares its cause with no other finding
        return (Suspect(finding.resource, Aspect.CHECK, str(finding.id), costs.HINTED_FAULT),)
    tracer, evidence = Tracer(finding, trails), trails.evidence
    here = Lead(CERTAIN, 0, finding.resource, Fault.UNKNOWN)
    if finding.kind in (CheckKind.MONITOR, CheckKind.METRIC):
        if not (finding.signs and finding.outcome is Outcome.ERROR and _suspect_access(finding, tracer, here)):
            suspect_anomalies(finding, evidence, tracer, here)
    elif finding.kind == CheckKind.JOB or finding.outcome is Outcome.ERROR:
        _suspect_error(finding, evidence, tracer, here)
    elif finding.kind == CheckKind.SOURCE_FRESHNESS:
        tracer.suspect(here, Aspect.MISSING_ROWS, prior=costs.HINTED_FAULT)
    elif test := evidence.tests.get(finding.check):
        _suspect_test(test, finding, evidence, tracer, here)
    elif edit := evidence.edit(finding.resource, finding):  # a unit test sees its model's code and no data
        tracer.blame(here, edit)
    # Every finding can be its own cause, at a cost that only loses to a real explanation.
    tracer.suspect(here._replace(link=LIKELY), Aspect.CHECK, str(finding.id), costs.UNSEEN_FAULT + costs.STEP * 10)
    # A root must be in the catalog, and a manifest may give a node any parent, such as a group.
    nodes = evidence.lineage.nodes
    possible = (s for s in tracer.conclude() if s.node not in nodes or nodes[s.node].type in RESOURCE_TYPES)
    # In a dense graph only the nearest are kept, with the tables at the top, where far-apart findings still meet.
    parents = evidence.lineage.graph.parents
    ranked = sorted(possible, key=lambda s: (s.prior + s.link, s.distance if parents(s.node) else 0, s.key))
    return tuple(ranked[:_MAX_SUSPECTS])


def _suspect_test(test: DataTest, finding: GroupedFinding, evidence: Evidence, tracer: Tracer, here: Lead) -> None:
    change = evidence.change(ChangeKind.CODE, test.unique_id, finding)
    dbt_changed = evidence.change(ChangeKind.DBT_VERSION, None, finding) is not None
    if change and (change.code_changed or change.config_changes(dbt_changed=dbt_changed)):
        tracer.suspect(here, Aspect.CHECK, str(finding.id), costs.EDIT, f"The test {finding.name} was edited.")

    if (test.generic_name or "").endswith(("_anomalies", "schema_changes")):
        tracer.suspect(here, Aspect.ANYTHING)  # Elementary's own run of a test that is a monitor too

    kind = KIND_OF_TEST.get(test.generic_name or "")
    column = normalize_column(test.column)
    if kind is None or test.subject is None or (column and not column.replace(" ", "_").isidentifier()):
        tracer.follow(_leads_of_query(test, column, evidence))
        return
    by_column = kind is not Fault.MISSING
    tracer.follow([Lead(CERTAIN, 0, test.subject, kind, column if by_column else "", probe_of(test))])

    if (test.generic_name or "").startswith("relationships"):
        # Either the key is wrong, or the row that it refers to is gone. Not so where the same key finds its match.
        complete = [table for passed in tracer.cleared_by for table in _referred_to(passed)]
        for table in _referred_to(test):
            start = Lead(CERTAIN, -1, table, Fault.MISSING)
            field = (table, str(test.arguments.get("field", "")).lower())
            tracer.follow(
                [start.on((table, ""), Fault.MISSING), *column_leads(start, [field], PLAUSIBLE, "a key")], complete
            )


def _referred_to(test: DataTest) -> list[str]:
    others = [parent for parent in test.parents if parent != test.subject]
    return (others or list(test.parents)) if "to" in test.arguments else []


def _leads_of_query(test: DataTest, column: str, evidence: Evidence) -> Iterator[Lead]:
    """Yield leads for a test of unknown meaning, from whatever its SQL filters on."""
    start = Lead(LIKELY, -1, test.unique_id, Fault.VALUE)
    if test.subject and column.isidentifier():
        yield start.on((test.subject, column), Fault.VALUE, probe=probe_of(test))
        yield start.on((test.subject, column), Fault.NULL, PLAUSIBLE, "an expression")
    relation = evidence.lineage.relation(test.unique_id)
    if relation is None or not relation.rows.tables:
        if not column:
            yield from (start.on((table, ""), Fault.UNKNOWN, POSSIBLE, NOT_TRACED) for table in test.parents)
        return
    counted = {ref for value in relation.rows.filters for ref in value.inputs}
    if relation.rows.group_keys and len(relation.rows.tables) == 1 and {name for _, name in counted} == {ROWS}:
        # `group by ... having count(*) > 1` is a test of uniqueness, whatever it is called.
        yield from (start.on((table, ""), Fault.DUPLICATE) for table in relation.rows.tables)
    for value in relation.rows.filters or relation.columns.values():
        yield from value_leads(start, value)
        # A comparison with a null finds no rows, so only a test that looks for nulls fails on one.
        seen = {ref: how for ref, how in value.inputs.items() if Derivation.CONDITIONAL in how}
        if seen:
            yield from value_leads(start._replace(kind=Fault.NULL), Value(seen, value.outer_joins))
    yield from column_leads(start, relation.rows.join_keys, POSSIBLE, "a join")


def _suspect_access(finding: GroupedFinding, tracer: Tracer, here: Lead) -> bool:
    """Add suspects for a connection or permission error, and return whether the error is one."""
    headline = error_messages.headline(finding.message)
    if error_messages.is_connection_error(finding.message):
        tracer.suspect(here, Aspect.JOB, CONNECTION, costs.LOST_CONNECTION, f"{CONNECTION_FAILED}: {headline}")
        return True
    if denial := error_messages.permission_error(finding.message):
        tracer.suspect(here, Aspect.JOB, denial, costs.SAME_DENIAL, f"{ACCESS_DENIED}: {headline}")
        tracer.suspect(here, Aspect.ERROR, error_messages.signature(finding.message))
    return denial is not None


def _suspect_error(finding: GroupedFinding, evidence: Evidence, tracer: Tracer, here: Lead) -> None:
    if _suspect_access(finding, tracer, here):
        return
    signature = error_messages.signature(finding.message)
    upgrade = evidence.change(ChangeKind.DBT_VERSION, None, finding)
    if upgrade and upgrade.old_value != upgrade.new_value:
        note = f"dbt changed from version {upgrade.old_value} to {upgrade.new_value}."
        tracer.suspect(here._replace(link=PLAUSIBLE), Aspect.JOB, DBT_VERSION, costs.UPGRADE, note)
    if finding.kind == CheckKind.JOB:
        # Fifty tasks that meet one parse error have one cause. Two jobs that were killed need not have.
        shared = "" if was_interrupted(finding.message) else signature
        tracer.suspect(here, Aspect.JOB, shared or str(finding.id))
        return

    lineage = evidence.lineage
    is_test = finding.kind == CheckKind.TEST
    if edit := evidence.edit(finding.check, finding):
        if is_test:
            tracer.suspect(here, Aspect.CHECK, str(finding.id), edit.prior, edit.note)
        else:
            missing = error_messages.missing_columns(finding.message)
            tracer.blame(here, edit, is_doubted=edit.reads_as_before(missing))
    if finding.check.startswith("unit_test.") and (edit := evidence.edit(finding.resource, finding)):
        tracer.blame(here, edit)

    names = error_messages.names_in(finding.message)
    read = _executed_with(finding.check, evidence)
    executed = {node: distance for node, distance in tracer.trails.tables_above(finding.check).items() if node in read}
    for node, distance in executed.items():
        lead = Lead(CERTAIN, max(0, distance - is_test), node, Fault.UNKNOWN)
        described = lineage.nodes.get(node)
        if described is None or (is_test and not distance):
            continue
        if signature or not distance:
            tracer.suspect(lead, Aspect.ERROR, signature)
        if (described.table_name or "").lower() in names and (distance or described.type == "source"):
            hinted = described.type == "source" and finding.good_at is not None
            note = f"The error names the table {described.table_name}."
            tracer.suspect(lead, Aspect.ERROR, "", costs.HINTED_FAULT if hinted else costs.UNSEEN_FAULT, note)
            tracer.suspect(lead, Aspect.FAILED_BUILD)
        elif distance and (is_test or not described.holds_rows):
            tracer.suspect(lead._replace(link=PLAUSIBLE, via="a table that was not rebuilt"), Aspect.FAILED_BUILD)
    tracer.follow(_leads_of_error(finding, evidence, executed, names))


def _executed_with(node: str, evidence: Evidence) -> dict[str, int]:
    """Return the nodes that a node's query reads: its parents, and through views their parents too."""
    nodes = evidence.lineage.nodes

    def read_by(key: str) -> tuple[str, ...]:
        return nodes[key].parents if key in nodes and (key == node or not nodes[key].holds_rows) else ()

    return reachable([node], read_by)


def _leads_of_error(
    finding: GroupedFinding, evidence: Evidence, executed: dict[str, int], names: set[str]
) -> Iterator[Lead]:
    lineage = evidence.lineage
    own_steps = 1 if finding.kind == CheckKind.TEST else 0
    if finding.kind == CheckKind.SOURCE_FRESHNESS:
        yield from (Lead(CERTAIN, 0, finding.resource, Fault.UNREADABLE, name) for name in names)
    for node, distance in executed.items():
        if distance and node in lineage.nodes and lineage.nodes[node].holds_rows:
            continue
        start = Lead(CERTAIN, distance - own_steps, node, Fault.READ)
        for ref in _columns_read(node, names, error_messages.missing_columns(finding.message), evidence):
            if ref[1] in names:
                yield start.on(ref, Fault.UNREADABLE)
            else:
                yield start.on(ref, Fault.READ, PLAUSIBLE, "a column read by the failing query")


def _columns_read(node: str, names: set[str], missing: set[str], evidence: Evidence) -> set[Ref]:
    relation = evidence.lineage.relation(node)
    if relation is None:
        return {(parent, name) for parent in evidence.lineage.graph.parents(node) for name in names or {""}}
    # A missing column may be one that `select *` brings from a table whose columns are not known.
    values = [*relation.columns.values(), *filter(None, map(relation.value, missing))]
    refs = {ref for value in values for ref in value.inputs}
    return {ref for ref in refs if ref[1] != ROWS} | {ref for ref, _ in relation.rows.refs()}
