"""Investigate a scope's incidents within their limits and the day's budget, and feed the results to the grouping."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import groupby, islice
from time import monotonic

from msgspec.structs import replace

from riverhead.domain.errors import OverLimitError, RiverheadError, UnreachableError
from riverhead.domain.findings import CheckKind
from riverhead.domain.formats import join_some
from riverhead.domain.incidents import MACHINE, Event, GroupedFinding, Incident, Severity
from riverhead.domain.investigations import RECENT, Investigation, InvestigationState, Trouble
from riverhead.domain.tables import Usage
from riverhead.incidents.queries.findings import load_findings, save_investigations
from riverhead.incidents.update import regroup
from riverhead.investigation.case import Case, load_case
from riverhead.investigation.core.origins import Origin, sentences
from riverhead.investigation.core.segments import Segment
from riverhead.investigation.findings import origins, priority
from riverhead.investigation.probe import DeadEndError, Probe, as_stored
from riverhead.investigation.sample_rules import SampleRules
from riverhead.investigation.walk import Walk
from riverhead.monitors.budget import Budget
from riverhead.monitors.context import MonitorRun
from riverhead.privacy.core.values import withhold_lookalikes
from riverhead.privacy.policy import Privacy
from riverhead.store import incidents
from riverhead.store.lineage import ProjectIndex
from riverhead.warehouses.base import Warehouse

_MAX_ROUNDS = 3
_MAX_LOGIN_SECONDS = 30  # that are not taken from the time for queries
_MAX_CANDIDATES, _MAX_TRIED = 8, 2  # of an incident's findings of one kind


def investigate(run: MonitorRun, only: Collection[int] = ()) -> None:
    """Investigate the incidents that need it, or these whatever is known of them. All share one limit of seconds."""
    deadline = monotonic() + run.settings.investigation.seconds
    # A proof may split an incident, and what is left of it is then investigated too.
    for _ in range(1 if only else _MAX_ROUNDS):
        investigator = _Investigator(run, deadline)
        if not (results := investigator.run(only)):
            return
        with run.writing() as db:
            save_investigations(db, results)
            if investigator.budget:
                investigator.budget.save(db)
            if any(each.is_confirmed or each.cleared for each in results.values()):
                regroup(db, run.scope, run.now, run.now)
            events = [
                (finding.incident_id, Event(run.now, MACHINE, "investigated", f"Investigated the cause: {each.state}."))
                for finding in load_findings(db, run.scope.id, {})
                if finding.incident_id and (each := results.get(finding.id)) and each.queries
            ]
            incidents.add_events(db, dict(events).items())


class _Investigator:
    def __init__(self, run: MonitorRun, deadline: float) -> None:
        self._run, self._deadline = run, deadline
        self.budget: Budget | None = None
        self._rules = SampleRules(run.settings, run.command.scoped_vars, run.secrets)

    def run(self, only: Collection[int]) -> dict[int, Investigation]:
        run, of_incident = self._run, defaultdict(list)
        with run.store.reading() as db:
            self._active = [each for each in load_findings(db, run.scope.id, {}) if each.active]
            found = incidents.active_incidents(db, run.scope.id)
        for finding in self._active:
            of_incident[finding.incident_id].append(finding)

        results, due = dict[int, Investigation](), []
        for incident in sorted(found, key=lambda each: -Severity(each.severity).rank):
            if incident.root.startswith("job.") and incident.id not in only:
                continue  # the tables of a job that has not run say nothing of the cause
            members = of_incident[incident.id]
            new = [each for each in members if not each.investigation and each.bad_at > run.now - RECENT]
            new = members if incident.id in only else [] if only else new
            is_proved = not only and any(each.investigation and each.investigation.is_confirmed for each in members)
            if not is_proved and any(priority(each) is not None for each in new):
                due.append((incident, new))
            else:
                why = "No query can show the cause of these failures." if only else ""
                results |= {each.id: self._result(each, InvestigationState.SKIPPED, why) for each in new}
        if due:
            try:
                with run.connect() as warehouse:
                    warehouse.require("investigations")
                    began = monotonic()
                    warehouse.log_in()
                    self._deadline += min(monotonic() - began, _MAX_LOGIN_SECONDS)
                    self.budget = Budget(run, warehouse, "investigation")
                    for incident, new in due:
                        if monotonic() < self._deadline:
                            results |= self._of_incident(warehouse, incident, new)
            except RiverheadError as error:
                why = f"The warehouse could not be read: {run.secrets.mask(str(error))}"
                waiting = (each for _, new in due for each in new if each.id not in results)
                results |= {each.id: self._result(each, InvestigationState.SKIPPED, why) for each in waiting}
        # What was proved stays so, even if the rows have been repaired since.
        proved = {each.id for each in self._active if each.investigation and each.investigation.is_confirmed}
        return {key: each for key, each in results.items() if each.is_confirmed or key not in proved}

    @cached_property
    def _privacy(self) -> Privacy:
        with self._run.store.reading() as db:
            return Privacy.from_store(db, self._run.scope, self._rules.marks)

    def _of_incident(
        self, warehouse: Warehouse, incident: Incident, findings: Sequence[GroupedFinding]
    ) -> dict[int, Investigation]:
        run, budget = self._run, self.budget
        assert budget
        if not budget.left:
            why = f"The day's budget of {budget.limit_text} is spent ({budget.setting})."
            return {each.id: self._result(each, InvestigationState.SKIPPED, why) for each in findings}
        ranked = [each for each in findings if priority(each) is not None]
        ranked.sort(key=lambda each: (priority(each), each.resource != incident.root, each.check))
        # If no test can be followed, a source's own monitor still can.
        chosen = [each for _, alike in groupby(ranked, priority) for each in islice(alike, _MAX_CANDIDATES)]
        with run.store.reading() as db:
            case = load_case(db, run.scope, ProjectIndex(db, run.scope.id), chosen, self._active)
        probe = Probe(case, warehouse, self._privacy, run.settings.investigation.queries, self._deadline)
        usage, began, results = Usage(), monotonic(), dict[int, Investigation]()
        with warehouse.metered(usage, budget.left):
            tried: Counter[int | None] = Counter()
            for finding in (each for each in chosen if tried[priority(each)] < _MAX_TRIED):
                results[finding.id] = self._of_finding(probe, finding)
                tried[priority(finding)] += bool(results[finding.id].steps)
                if results[finding.id].is_confirmed:
                    break
        budget.spend(usage)
        cost = {"queries": probe.queries, "seconds": round(monotonic() - began, 2)}
        unasked = {each.id: self._result(each, InvestigationState.SKIPPED, "") for each in findings}
        is_proved = any(each.is_confirmed for each in results.values())
        return ({} if is_proved else unasked) | {key: replace(each, **cost) for key, each in results.items()}

    def _of_finding(self, probe: Probe, finding: GroupedFinding) -> Investigation:
        walk, origin, case = Walk(probe, finding), None, probe.case
        probe.steps, queries = [], probe.queries
        try:
            origin = next(origins(probe, walk, finding), None)
            why = _dead_end(case, walk)
        except UnreachableError:
            raise
        except (DeadEndError, OverLimitError) as error:
            why = f"It stopped because {error}."
        except RiverheadError as error:
            tables = [step.resource for step in probe.steps[-1:]]
            why = f"A query failed: {self._privacy.error(str(error), None, tables).partition(' LINE ')[0]}"
        except Exception as error:  # no shape of SQL or data may fail a run; the text may quote a row
            if self._run.context.environ.get("RIVERHEAD_DEBUG"):
                raise
            why = f"It failed with an internal error: {type(error).__name__}; set RIVERHEAD_DEBUG=1 for a traceback."
        state = InvestigationState.INCONCLUSIVE if probe.queries > queries else InvestigationState.SKIPPED
        steps = tuple(replace(each, sql=withhold_lookalikes(each.sql)) for each in probe.steps)
        result = replace(self._result(finding, state, why), steps=steps, cleared=tuple(sorted(walk.edits.cleared)))
        result = self._confirmed(result, origin, case, finding) if origin else result
        return self._run.secrets.mask(replace(result, reason=f"{result.reason} {walk.edits.note}".strip()))

    def _confirmed(self, result: Investigation, origin: Origin, case: Case, finding: GroupedFinding) -> Investigation:
        test = case.tests.get(finding.check) if finding.kind == CheckKind.TEST else None
        if not (self._run.settings.sample_rows and (not test or self._rules.rows_for(test))):
            has_values = origin.segment.conditions or origin.trouble is Trouble.VALUES
            # Whoever keeps rows out of the store wants their values kept out too.
            text = sentences(origin._replace(segment=Segment())).partition(" No segment")[0]
            origin = origin._replace(segment=Segment(), query=None if has_values else origin.query)
        else:
            text = sentences(origin)
        return replace(
            result,
            state=InvestigationState.CONFIRMED,
            reason=text,
            origin=origin.node,
            trouble=origin.trouble,
            column=origin.column,
            segment=origin.segment.conditions,
            bad_share=origin.segment.bad_share,
            good_share=origin.segment.good_share,
            since=origin.since,
            bad_rows=origin.bad_rows,
            trail=tuple(dict.fromkeys([origin.node, *origin.trail])),
            query=origin.query and withhold_lookalikes(as_stored(origin.query)),
            cleared=tuple(each for each in result.cleared if each != origin.node),
        )

    def _result(self, finding: GroupedFinding, state: InvestigationState, reason: str) -> Investigation:
        return Investigation(state, reason, self._run.now, finding.bad_at)


def _dead_end(case: Case, walk: Walk) -> str:
    text = "No load and no edit upstream accounts for it."
    if walk.dead_end:
        text = walk.dead_end
    elif lead := walk.furthest:
        is_source = case.is_origin(lead.node)
        then = "but nothing shows that they are new there" if is_source else "but no input or edit accounts for them"
        text = f"The bad rows were followed to {case.label(lead.node)}, {then}."
    if untested := sorted(map(case.label, walk.edits.untested)):
        text += f" The edit of {join_some(untested)} could not be tested."
    return text
