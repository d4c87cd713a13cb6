"""Follow a finding's leads upstream, and collect every place where its fault could have begun."""

import heapq
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from riverhead.domain.findings import CheckKind
from riverhead.domain.incidents import NO_LONGER_READ, Aspect, DataTest, GroupedFinding, Suspect
from riverhead.domain.runs import Outcome
from riverhead.incidents.core import costs
from riverhead.incidents.core.costs import CERTAIN, LIKELY, PLAUSIBLE, POSSIBLE
from riverhead.incidents.core.edits import CodeEdit
from riverhead.incidents.core.leads import STRUCTURAL, Fault, Lead, clears
from riverhead.incidents.core.trails import Trails
from riverhead.lineage.relation import Derivation

_MAX_LEADS = 5_000
_ASPECTS = {Fault.NULL: Aspect.NULLS, Fault.VALUE: Aspect.VALUES, Fault.DUPLICATE: Aspect.DUPLICATES}


class Tracer:
    """Collects the suspects of one finding."""

    def __init__(self, finding: GroupedFinding, trails: Trails) -> None:
        self._finding, self._evidence, self.trails = finding, trails.evidence, trails
        self._found: dict[tuple[str, Aspect, str], Suspect] = {}
        self._harmless: list[tuple[Lead, CodeEdit]] = []
        self._recompiled: set[str] = set()
        self.cleared_by: list[DataTest] = []

    def conclude(self) -> list[Suspect]:
        """Return the suspects. An edit that looks harmless is believed only if no source can be at fault."""
        nodes = self._evidence.lineage.nodes
        possible = (s for s in self._found.values() if costs.is_credible_data_fault(s))
        sources = [s for s in possible if s.node in nodes and nodes[s.node].is_entry] if self._harmless else []
        for lead, edit in self._harmless:
            self.blame(lead, edit, is_doubted=bool(sources))
        best_link = min((suspect.link for suspect in sources), default=CERTAIN)
        best = [suspect for suspect in sources if suspect.link == best_link]
        if len({suspect.node for suspect in best}) == 1:
            edited, source = nodes[self._harmless[0][0].node].label, nodes[best[0].node].label
            note = f"The edit of {edited} looks harmless here, so the data of {source} is the likelier cause."
            favoured = min(best, key=lambda suspect: (suspect.prior, suspect.key))
            self._found[favoured.key] = replace(favoured, prior=costs.ONLY_SOURCE, note=note)
        return list(self._found.values())

    def suspect(
        self, lead: Lead, aspect: Aspect, detail: str = "", prior: float = costs.UNSEEN_FAULT, note: str = ""
    ) -> None:
        node = "" if aspect is Aspect.JOB else lead.node
        self._keep(Suspect(node, aspect, detail, prior, lead.link, lead.distance, lead.via, note))

    def blame(self, lead: Lead, edit: CodeEdit, *, is_doubted: bool = False) -> None:
        """Suspect an edit. One that is doubted is believed only if another finding points at it."""
        finding, change = self._finding, edit.change
        has_passed = finding.passed_at is not None and finding.passed_at >= change.at
        # A monitor may have passed on a bucket from before the edit, so its pass is no full acquittal.
        is_weaker = has_passed and finding.kind in (CheckKind.MONITOR, CheckKind.METRIC)
        link = max(lead.link, PLAUSIBLE) if is_weaker else lead.link
        prior = costs.ONLY_IF_SEEN if is_doubted or edit.dropped else edit.prior
        blamed = Suspect(lead.node, Aspect.CHANGE, str(change.id), prior, link, lead.distance, lead.via, edit.note)
        self._keep(replace(blamed, has_passed_since=has_passed))
        for name, note in edit.shared.items():
            self.suspect(lead._replace(link=link), Aspect.JOB, name, max(prior, costs.SHARED_EDIT), note)
        if edit.dropped and lead.node not in self._recompiled:
            # The SQL moved because a macro looks at its parent's columns, so the cause lies there.
            self._recompiled.add(lead.node)
            self.follow(lead.on(ref, Fault.DROPPED) for ref in edit.dropped_from(lead.column))

    def follow(self, starts: Iterable[Lead], complete: Iterable[str] = ()) -> None:
        """Trace leads upstream and add suspects on the way. `complete` are tables known to have lost no rows."""
        queue = sorted((lead, lead) for lead in set(starts))  # each with the lead that it came from
        seen = {(table, Fault.MISSING, "") for table in complete}
        while queue and len(seen) < _MAX_LEADS:
            lead, below = heapq.heappop(queue)
            if (lead.node, lead.kind, lead.column) in seen or lead.node not in self._evidence.lineage.nodes:
                continue
            seen.add((lead.node, lead.kind, lead.column))
            if test := next((t for t in self._evidence.passing(lead.node, self._finding) if clears(t, lead)), None):
                self._note_cleared(test, lead, below)
                continue
            self._add_suspects(lead)
            self._suspect_edit(lead)
            for following in self.trails.after(lead):
                heapq.heappush(queue, (following, lead))

    def follow_rows(self, start: Lead, aspects: Sequence[Aspect], prior: float) -> None:
        """Suspect the tables upstream of having gained or lost rows."""
        evidence = self._evidence
        for node, distance in self.trails.tables_above(start.node).items():
            lead = start._replace(node=node, distance=distance)
            for aspect in aspects:
                self.suspect(lead, aspect, "", prior)
            if (edit := evidence.edit(node, self._finding)) and edit.admits_rows and node not in evidence.unbuilt:
                self.blame(lead, edit, is_doubted=not (edit.essence or edit).admits_rows)

    def _keep(self, new: Suspect) -> None:
        old = self._found.get(new.key)
        if old is None or (new.prior + new.link, new.distance) < (old.prior + old.link, old.distance):
            self._found[new.key] = new

    def _note_cleared(self, test: DataTest, lead: Lead, below: Lead) -> None:
        self.cleared_by.append(test)
        if below == lead or below.kind is not lead.kind or lead.link > below.link:
            return
        label = self._evidence.lineage.nodes[lead.node].label
        note = f"The {test.generic_name} test on {label}.{test.column} passes, so the problem does not come from there."
        key = (below.node, _ASPECTS[below.kind], below.column if below.kind is not Fault.DUPLICATE else "")
        if key in self._found and not self._found[key].note:
            self._found[key] = replace(self._found[key], note=note)

    def _add_suspects(self, lead: Lead) -> None:
        evidence, node = self._evidence, self._evidence.lineage.nodes[lead.node]
        if lead.kind in (Fault.NULL, Fault.VALUE):
            self.suspect(lead, _ASPECTS[lead.kind], lead.column)
        elif lead.kind is Fault.DUPLICATE:
            self.suspect(lead, Aspect.DUPLICATES)
            # Counts and sums see doubled rows only as more rows, so that is where they meet a test of uniqueness.
            self.suspect(lead, Aspect.EXTRA_ROWS, "", costs.UNSEEN_ROWS)
        elif lead.kind is Fault.MISSING:
            if shrank := evidence.shrinkage(lead.node, self._finding):
                table = evidence.lineage.nodes[shrank.unique_id or ""].label
                note = f"{table} shrank from {shrank.old_value} to {shrank.new_value} rows."
                self.suspect(lead, Aspect.MISSING_ROWS, "", costs.HINTED_FAULT, note)
            self.suspect(lead, Aspect.MISSING_ROWS, "", costs.UNSEEN_ROWS)
            self.suspect(
                lead._replace(link=max(lead.link, PLAUSIBLE), via="a table that was not rebuilt"), Aspect.FAILED_BUILD
            )
        elif lead.kind is Fault.UNREADABLE:
            # If the code is as it was when it worked, the column changed where it enters the project.
            hinted = node.type == "source" and self._finding.good_at is not None
            note = f"The error names the column {lead.column}." if self._finding.outcome is Outcome.ERROR else ""
            self.suspect(lead, Aspect.VALUES, lead.column, costs.HINTED_FAULT if hinted else costs.UNSEEN_FAULT, note)
            self.suspect(lead._replace(link=max(lead.link, PLAUSIBLE)), Aspect.NULLS, lead.column)
        elif lead.kind is Fault.DROPPED and node.is_entry:
            note = f"A model that nobody edited no longer reads the column {lead.column} in its compiled SQL."
            self.suspect(lead._replace(via=NO_LONGER_READ), Aspect.VALUES, lead.column, costs.ONLY_SOURCE, note)
        elif lead.kind is Fault.UNKNOWN:
            self.suspect(lead, Aspect.ANYTHING)

    def _suspect_edit(self, lead: Lead) -> None:
        edit = self._evidence.edit(lead.node, self._finding)
        if not edit or lead.node in self._evidence.unbuilt or (link := _link_to_edit(lead, edit)) is None:
            return
        if edit.essence and lead.kind not in STRUCTURAL:  # a cast or a new name does break a query
            has_same_nulls = lead.kind is Fault.NULL and lead.column in edit.same_nulls
            real = None if has_same_nulls else _link_to_edit(lead, edit.essence)
            if real is None:
                self._harmless.append((lead._replace(link=max(lead.link, link)), edit))
                return
            link = real
        self.blame(lead._replace(link=max(lead.link, link)), edit)


def _link_to_edit(lead: Lead, edit: CodeEdit) -> float | None:
    """Return the cost of believing that an edit gives this kind of bad data, or None if it cannot."""
    rows_changed = bool(edit.added or edit.removed)
    if lead.kind is Fault.MISSING:
        return CERTAIN if edit.drops_rows else PLAUSIBLE if edit.config else None
    if lead.kind is Fault.UNKNOWN:
        return CERTAIN if edit.is_opaque or rows_changed or edit.columns else POSSIBLE if edit.config else None
    if lead.kind is Fault.DUPLICATE:
        altered = edit.multiplies_rows or (lead.column and edit.alters(lead.column))
        return CERTAIN if altered else PLAUSIBLE if edit.config else None
    if edit.alters(lead.column):
        return CERTAIN
    if lead.kind in STRUCTURAL:
        return POSSIBLE if rows_changed or edit.config else None
    value = edit.new.value(lead.column) if edit.new else None
    if (
        rows_changed
        and value
        and lead.kind is Fault.VALUE
        and any(Derivation.AGGREGATED in how for how in value.inputs.values())
    ):
        return LIKELY
    return PLAUSIBLE if edit.admits_rows else None
