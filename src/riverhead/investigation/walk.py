"""Walk upstream from a symptom, and ask each input whether the bad rows are already there."""

from collections.abc import Iterator, Sequence
from typing import Any

from riverhead.domain.formats import plural
from riverhead.domain.incidents import GroupedFinding
from riverhead.domain.investigations import Trouble
from riverhead.investigation import sources
from riverhead.investigation.core.origins import Origin, schema_change
from riverhead.investigation.core.rows import keys_of, label, oddity
from riverhead.investigation.core.symptoms import Kind, Symptom
from riverhead.investigation.edits import Edits
from riverhead.investigation.inputs import Inputs
from riverhead.investigation.leads import Lead, is_missing, next_lead, query_of, read_rows, related
from riverhead.investigation.orphans import origin_of_orphans
from riverhead.investigation.probe import Probe
from riverhead.lineage.relation import ROWS, Ref

_MOST, _OVERLAP = 0.5, 1.2


class Walk:
    """Each method yields origins, and queries only as far as it is read. A wrong turn yields none."""

    def __init__(self, probe: Probe, finding: GroupedFinding) -> None:
        self._probe, self._case, self._finding = probe, probe.case, finding
        self.inputs, self.edits = Inputs(probe), Edits(probe, finding)
        self.furthest: Lead | None = None
        self.dead_end = ""  # a sentence, if more is known than how far the rows were followed

    def origins(self, lead: Lead) -> Iterator[Origin]:
        if lead.symptom.kind is Kind.ORPHAN:
            assert lead.symptom.parent
            yield from self._of_orphans(lead, lead.symptom.columns[0], lead.symptom.parent, lead.trail)
            return
        for end in self.ends(lead):
            if origin := sources.origin_of_rows(self._probe, end) if isinstance(end, Lead) else end:
                yield origin

    def ends(self, lead: Lead) -> Iterator[Origin | Lead]:
        """Yield the models at which the bad rows begin, and the leads that reach a source."""
        if not self.furthest or len(lead.trail) > len(self.furthest.trail):
            self.furthest = lead
        node, kind = lead.node, lead.symptom.kind
        if self._case.is_origin(node):
            yield lead
            return
        if origin := self._of_lost_column(lead):
            yield origin
            return
        if kind is Kind.DUPLICATE:
            yield from self._of_duplicates(lead)
            return
        refs = self.inputs.of(node, lead.symptom.columns)
        if kind is Kind.NULL:
            or_blank = "TRIM(" in lead.symptom.condition
            nulls = (Symptom(ref[0], kind, ref[1:], is_missing(self._probe, *ref, or_blank=or_blank)) for ref in refs)
            yield from self._follow(lead, *nulls)
            yield from self._of_unmatched(lead)
        if kind is Kind.VALUE or any(refs.values()):
            yield from self._of_values(lead)

    def _follow(self, lead: Lead, *symptoms: Symptom) -> Iterator[Origin | Lead]:
        """Follow the inputs that have the bad rows, first the one that has most."""
        copies = (self.inputs.copies(lead.node, each.node, but=lead.symptom.columns) for each in symptoms)
        asked = (next_lead(self._probe, lead, *pair) for pair in zip(symptoms, copies, strict=True))
        found = sorted(filter(None, asked), key=lambda each: -each.share)
        # If several inputs have the same rows, a filter may have let in those of only one.
        if len({each.node for each in found}) > 1 and sum(each.share for each in found) > _OVERLAP * lead.share:
            found = [each for each in found if not self.inputs.is_filtered(lead.node, each.node)]
        for each in found:
            yield from self.ends(each)

    def _of_lost_column(self, lead: Lead) -> Origin | None:
        """Notice a macro that has put a constant in the place of a column that its source has lost."""
        edit = self.edits.of(lead.node)
        for name in lead.symptom.columns if edit and edit.old and not edit.change.code_changed else ():
            old = edit.old.value(name) if edit and edit.old else None
            for node, column in self.inputs.closure(old.inputs if old else ()):
                if column != ROWS and self._case.is_origin(node) and column not in self._probe.columns(node):
                    return schema_change(node, [column], [])._replace(trail=(node, *lead.trail))
        return None

    def _of_duplicates(self, lead: Lead) -> Iterator[Origin | Lead]:
        probe, node, key = self._probe, lead.node, lead.symptom.columns
        is_sound = True
        for parent, columns, is_partial in self.inputs.keys_that_multiply(node, key):
            filled = " AND ".join(f"{probe.column(parent, name)} IS NOT NULL" for name in columns[:1])
            copies = self.inputs.copies(node, parent)
            # Only a match on the key itself finds all the copies of a row.
            copies = {ours: theirs for ours, theirs in copies.items() if theirs in columns}
            # The key may always have had several rows there, of which a filter took one, or which no test saw.
            is_weak = lead.is_weak or is_partial or self.inputs.is_filtered(node, parent) or not self._finding.good_at
            symptom = Symptom(parent, Kind.DUPLICATE, columns, filled)
            if found := next_lead(probe, lead._replace(is_weak=is_weak), symptom, copies):
                is_sound = False
                yield from self.ends(found)
            is_sound &= bool(copies)
        is_asked = any(step.resource != node for step in probe.steps[-1:])
        is_incremental = self._case.lineage.nodes[node].materialization == "incremental"
        if is_sound and is_asked and is_incremental and (len(lead.trail) == 1 or not lead.is_weak):
            text = f"{lead.bad_rows:,} rows are duplicates, though the inputs have each once: a build added them again."
            text += f" {edit.note}" if (edit := self.edits.of(node)) else ""
            origin = Origin(node, Trouble.DUPLICATES, text, bad_rows=lead.bad_rows, trail=lead.trail)
            yield origin._replace(query=query_of(probe, lead.symptom))

    def _of_unmatched(self, lead: Lead) -> Iterator[Origin | Lead]:
        """Follow nulls that an outer join gives for a key that is null, or that has no match."""
        for near, far in self.inputs.outer_keys(lead.node, lead.symptom.columns[0]):
            ours = next((name for name, ref in self.inputs.copies(lead.node, near[0]).items() if ref == near[1]), "")
            if ours not in lead.rows[0] or 2 * sum(row[ours] is None for row in lead.rows) > len(lead.rows):
                yield from self._follow(lead, Symptom(near[0], Kind.NULL, (near[1],), is_missing(self._probe, *near)))
            if ours in lead.rows[0] and not any(row[ours] is not None for row in lead.rows):
                continue
            # Any row of the near side will do here, since the match is looked for next.
            copies = self.inputs.copies(lead.node, near[0], but=lead.symptom.columns)
            symptom = Symptom(near[0], Kind.ORPHAN, (near[1],), f"NOT ({is_missing(self._probe, *near)})", far)
            if ours in lead.rows[0]:
                yield from self._of_orphans(lead, ours, far, lead.trail)
            elif found := next_lead(self._probe, lead, symptom, copies):
                yield from self._of_orphans(found, near[1], far, lead.trail)

    def _of_orphans(self, lead: Lead, column: str, parent: Ref, trail: tuple[str, ...]) -> Iterator[Origin]:
        """Follow keys that a parent lacks. `trail` begins at the table in which the two meet."""
        probe, rows = self._probe, [row for row in lead.rows if row.get(column) is not None]
        if not rows or parent[1] not in probe.readable(parent[0], [parent[1]]):
            return
        values = list({label(row[column]): row[column] for row in rows}.values())
        if lead.symptom.kind is not Kind.ORPHAN or len(lead.trail) > 1:
            matched = self._present(parent, values)
            rows = [row for row in rows if label(row[column]) not in matched]
            if len(rows) < _MOST * len(lead.rows):
                return
            values = [each for each in values if label(each) not in matched]
        if not (lost := self._where_lost(parent, values)):
            return
        symptom = Symptom(lead.node, Kind.VALUE, (column,), probe.is_in(lead.node, column, values))
        for end in self.ends(lead._replace(symptom=symptom, rows=rows)):
            if origin := origin_of_orphans(probe, self._finding, end, lost, values) if isinstance(end, Lead) else end:
                is_parent = origin.node == lost[0][0]
                yield origin._replace(trail=(*(node for node, _ in lost), *trail)) if is_parent else origin

    def _present(self, ref: Ref, values: Sequence[Any]) -> set[str | None]:
        probe, (node, column) = self._probe, ref
        wanted = probe.is_in(node, column, values)
        sql = f"SELECT DISTINCT {probe.column(node, column)}\nFROM {probe.table(node)} AS t\nWHERE {wanted}"
        found = {label(row[column]) for row in probe.ask(node, sql, [column])} & set(map(label, values))
        probe.answer(f"It has {len(found):,} of the {plural(len(values), 'key')} that found no match.")
        return found

    def _where_lost(self, ref: Ref, values: Sequence[Any]) -> list[Ref]:
        """Return the path of a key from its source, unless these values are there and a model drops them."""
        path = [ref]
        while not self._case.is_origin(node := path[0][0]):
            above = [each for each, how in self.inputs.of(node, [path[0][1]]).items() if not how]
            if len(above) != 1:
                return []
            if len(self._present(above[0], values)) >= _MOST * len(values):
                names = self._case.label(above[0][0]), self._case.label(node)
                self.dead_end = "The keys that find no match are in {}, but {} does not have them.".format(*names)
                return []
            path.insert(0, above[0])
        return path

    def _of_values(self, lead: Lead) -> Iterator[Origin | Lead]:
        node, columns = lead.node, lead.symptom.columns
        refs = self.inputs.of(node, columns)
        if len(columns) == 1 and not any(refs.values()) and lead.symptom.kind is Kind.VALUE:
            same = (Symptom(ref[0], Kind.VALUE, ref[1:], self._same_values(lead, *ref)) for ref in refs)
            yield from self._follow(lead, *same)
            return
        found = []
        for parent in dict.fromkeys(parent for parent, _ in refs):
            found += self._odd_inputs(lead, parent, [column for each, column in refs if each == parent])
        for score, following in sorted(found, key=lambda each: -each[0]):
            if score >= 1:
                yield from self.ends(following)
        if len({parent for parent, _ in refs}) == 1 and not any(refs.values()) and lead.symptom.kind is Kind.VALUE:
            # No one column stands out, but the rows come with all these values from one table.
            yield from self._follow(lead, Symptom(next(iter(refs))[0], Kind.VALUE, tuple(column for _, column in refs)))

    def _same_values(self, lead: Lead, parent: str, column: str) -> str:
        probe, name = self._probe, lead.symptom.columns[0]
        values = [row.get(name) for row in lead.rows]
        is_exact = all(isinstance(each, str | int) for each in values) and column in probe.readable(parent, [column])
        return probe.is_in(parent, column, values) if is_exact and lead.symptom.condition else ""

    def _odd_inputs(self, lead: Lead, parent: str, columns: Sequence[str]) -> list[tuple[float, Lead]]:
        """Return a lead for each of an input's columns, with how much the bad rows' values differ from the others'."""
        probe = self._probe
        link, among = related(probe, lead, parent, self.inputs.copies(lead.node, parent, but=lead.symptom.columns))
        if not link:
            return []
        theirs, wanted = list(link.values()), set(keys_of(lead.rows, list(link)))
        rows = read_rows(probe, parent, among, [*columns, *theirs])
        rows = [row for row, key in zip(rows, keys_of(rows, theirs), strict=True) if key in wanted]
        count = round(len(rows) * lead.bad_rows / len(lead.rows))
        probe.answer(f"The bad rows are made from {plural(count, 'row')} here.", count)
        others = read_rows(probe, parent, f"NOT ({among})", columns) if rows else []
        scores = {
            name: oddity([r[name] for r in rows], [r[name] for r in others])
            for name in columns
            if rows and name in rows[0]
        }
        if rows:
            odd = [name for name, score in scores.items() if score >= 1]
            probe.answer(
                f"Their {', '.join(odd)} differs from that of other rows." if odd else "They are like other rows."
            )
        leads = []
        for name, score in scores.items():
            are_null = 2 * sum(row[name] is None for row in rows) > len(rows)
            symptom = (
                Symptom(parent, Kind.NULL, (name,), is_missing(probe, parent, name))
                if are_null
                else Symptom(parent, Kind.VALUE, (name,))
            )
            leads.append(
                (score, Lead(symptom, rows[:500], count, among, lead.is_weak, (parent, *lead.trail), lead.share))
            )
        return leads
