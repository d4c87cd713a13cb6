"""Weigh what investigations have proved or refuted as evidence for the grouping."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from riverhead.domain.definitions import ProjectNode
from riverhead.domain.formats import join_some, plural
from riverhead.domain.incidents import Aspect, Diagnosis, GroupedFinding, Suspect
from riverhead.domain.investigations import Investigation, Trouble
from riverhead.incidents.core import costs

_MORE_ROWS, _BAD_VALUES = (Aspect.DUPLICATES, Aspect.EXTRA_ROWS), (Aspect.NULLS, Aspect.VALUES)
# The suspects at an origin that each trouble bears out. The first stands for it.
_ASPECTS = {
    Trouble.NULLS: _BAD_VALUES,
    Trouble.VALUES: _BAD_VALUES[::-1],
    Trouble.SCHEMA: (*_BAD_VALUES[::-1], Aspect.ERROR),
    Trouble.DUPLICATES: _MORE_ROWS,
    Trouble.EXTRA_ROWS: _MORE_ROWS[::-1],
    Trouble.MISSING_ROWS: (Aspect.MISSING_ROWS,),
    Trouble.NO_LOAD: (Aspect.MISSING_ROWS,),
    Trouble.EDIT: (Aspect.CHANGE,),
}
_TITLES = {
    Trouble.NULLS: "Nulls in {column}",
    Trouble.VALUES: "Unexpected values in {column}",
    Trouble.SCHEMA: "The columns of {table} changed",
    Trouble.DUPLICATES: "Duplicate rows in {table}",
    Trouble.EXTRA_ROWS: "More rows than usual in {table}",
    Trouble.MISSING_ROWS: "Rows are missing from {table}",
    Trouble.NO_LOAD: "{label} is stale",
    Trouble.EDIT: "Checks fail after a change to {table}",
}


def investigation_of(findings: Iterable[GroupedFinding], root: str) -> Investigation | None:
    """Return the investigation that speaks for an incident: that of its root, else a confirmed one, else the last."""
    found = (each.investigation for each in findings if each.investigation and each.investigation.reason)
    return max(found, key=lambda each: (each.origin == root, each.is_confirmed, len(each.steps), each.at), default=None)


def with_proofs(findings: Sequence[GroupedFinding]) -> list[GroupedFinding]:
    """Return the findings with the suspects that remain after their investigations and those of the others."""
    proofs: dict[str, list[tuple[Investigation, GroupedFinding]]] = {}
    for each in findings:
        if (proof := each.investigation) and proof.origin and proof.trouble:
            proofs.setdefault(proof.origin, []).append((proof, each))
    if not any(each.investigation for each in findings):
        return list(findings)
    return [replace(each, suspects=_suspects(each, proofs)) if each.suspects else each for each in findings]


def _suspects(
    finding: GroupedFinding, proofs: Mapping[str, list[tuple[Investigation, GroupedFinding]]]
) -> tuple[Suspect, ...]:
    own = finding.investigation
    if own and own.origin and own.trouble:
        # An edit of a macro may be behind several such origins.
        macros = (s for s in finding.suspects if s.prior == costs.SHARED_EDIT and own.trouble is Trouble.EDIT)
        shared = (replace(each, prior=costs.ALSO_PROVED, link=costs.CERTAIN) for each in macros)
        return (*_proved(own, finding, Suspect(own.origin, Aspect.LOAD, "", 0, distance=len(own.trail))), *shared)
    cleared = own.cleared if own else ()
    suspects = [each for each in finding.suspects if not (each.aspect is Aspect.CHANGE and each.node in cleared)]
    for suspect in tuple(suspects):
        for proof, proved in proofs.get(suspect.node, ()):
            assert proof.trouble
            is_alike = suspect.aspect in _ASPECTS[proof.trouble] and (
                suspect.aspect not in _BAD_VALUES or suspect.detail == (proof.column or suspect.detail).lower()
            )
            if is_alike or suspect.aspect is Aspect.LOAD:
                suspects += _proved(proof, proved, suspect)
    return tuple(sorted(suspects, key=lambda each: each.prior))


def _proved(proof: Investigation, proved: GroupedFinding, path: Suspect) -> list[Suspect]:
    """Return the suspects that stand for a proof. The second one makes all faults of one load one incident."""
    assert proof.trouble
    aspect = _ASPECTS[proof.trouble][0]
    detail = (proof.column or "").lower() if aspect in _BAD_VALUES else ""
    if aspect is Aspect.CHANGE:  # the id of the change tells whether the model has been edited again
        detail = next((s.detail for s in proved.suspects if (s.node, s.aspect) == (proof.origin, aspect)), "")
    exact = replace(path, aspect=aspect, detail=detail, prior=costs.PROVED, note="")
    return [exact, replace(exact, aspect=Aspect.LOAD, detail="", prior=costs.ALSO_PROVED)]


def as_proved(inferred: Diagnosis, findings: Sequence[GroupedFinding], nodes: Mapping[str, ProjectNode]) -> Diagnosis:
    """Return a diagnosis in the words of the investigation that confirmed its root, if one did."""
    proof = investigation_of(findings, inferred.root)
    cleared = sorted({node for each in findings if each.investigation for node in each.investigation.cleared})
    labels = [nodes[node].label for node in cleared if node in nodes and node != inferred.root]
    refuted = [f"The edit{'s' * (len(labels) > 1)} of {join_some(labels)} did not cause it."] if labels else []
    if not (proof and proof.origin == inferred.root and (node := nodes.get(inferred.root))):
        return replace(inferred, reasons=(*inferred.reasons, *refuted))
    assert proof.trouble
    table = f"the source {node.label}" if node.type == "source" else node.label
    title = _TITLES[proof.trouble].format(
        label=node.label, table=table, column=f"{table}.{proof.column}" if proof.column else table
    )
    reached = [*reversed(proof.trail), *(each.resource for each in findings if each.active)]
    names = [nodes[key].label for key in dict.fromkeys(reached) if key != inferred.root and key in nodes]
    more = f" and {plural(len(names) - 1, 'more model')}" if len(names) > 1 else ""
    reach = [f"It reaches {names[0]}{more}."] if names else []
    # One load may have several faults.
    others = (
        each.investigation for each in findings if each.investigation and each.investigation.origin == proof.origin
    )
    faults = {(each.trouble, each.column): each.reason for each in (proof, *others, proof)}
    return Diagnosis(inferred.root, title, (*faults.values(), *reach, *refuted), "high")
