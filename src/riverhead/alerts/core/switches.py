"""Decide which findings may alert."""

from collections.abc import Iterator, Mapping, Sequence, Set
from datetime import datetime
from typing import NamedTuple

from riverhead.alerts.core.config import meta_switch
from riverhead.alerts.core.types import AlertFinding
from riverhead.domain.alerts import Switch
from riverhead.domain.findings import CheckKind

# What each EQL query selects: resource keys, each with a lower-case column name if only that column was selected.
Selections = Mapping[str, Set[tuple[int, str | None]]]

MUTED, TESTS_OFF, CHECK_OFF = "muted", "alerts for dbt tests are off", "its alerts are off"
_ALL, _SELECTION, _RESOURCE, _CHECK = range(4)
_FILE, _META, _COMMAND = range(3)


class _Vote(NamedTuple):
    specificity: int
    source: int
    is_on: bool


def is_selected(finding: AlertFinding, selected: Set[tuple[int, str | None]]) -> bool:
    return (finding.resource_key, None) in selected or (
        finding.resource_key,
        (finding.column or "").lower(),
    ) in selected


def why_silenced(
    finding: AlertFinding, switches: Sequence[Switch], selections: Selections, now: datetime
) -> str | None:
    """Return why a finding may not alert, or None if it may.

    The most specific switch wins. Among equals a command beats `meta`, which beats the file, and then the last wins.
    """
    active = [switch for switch in switches if switch.until is None or now < switch.until]
    meta_votes = list(_meta_votes(finding))

    def is_on(*, mutes: bool, default: bool, least: int = _ALL) -> bool:
        relevant = [switch for switch in active if switch.mutes == mutes]
        # `alerts: true` in meta switches tests on, and lifts no mute.
        votes = [vote for vote in meta_votes if not (mutes and vote.is_on)]
        votes += _switch_votes(finding, relevant, selections)
        votes = [vote for vote in votes if vote.specificity >= least]
        return max(reversed(votes), key=lambda vote: (vote.specificity, vote.source)).is_on if votes else default

    if not is_on(mutes=True, default=True):
        return MUTED
    if finding.kind != CheckKind.TEST:  # `disable` is for tests, unless it names this very check
        return None if is_on(mutes=False, default=True, least=_CHECK) else CHECK_OFF
    return None if finding.skips_models or is_on(mutes=False, default=False) else TESTS_OFF


def _meta_votes(finding: AlertFinding) -> Iterator[_Vote]:
    """Yield the switch in the test's `meta`, or else the one in its resource's."""
    for level, node in ((_CHECK, finding.test), (_RESOURCE, finding.subject)):
        if (on := meta_switch(node)) is not None:
            yield _Vote(level, _META, on)
            return


def _switch_votes(finding: AlertFinding, switches: Sequence[Switch], selections: Selections) -> Iterator[_Vote]:
    """Yield the switches that apply to a finding. `unmute` does not lift a mute that a later command sets."""
    matching = [
        (level, switch) for switch in switches if (level := _specificity(finding, switch, selections)) is not None
    ]
    for number, (level, switch) in enumerate(matching):
        if not (switch.mutes and switch.on and any(not later.on for _, later in matching[number:])):
            yield _Vote(level, _COMMAND if switch.actor else _FILE, switch.on)


def _specificity(finding: AlertFinding, switch: Switch, selections: Selections) -> int | None:
    """Return how specifically a switch names a finding, or None if it does not apply to it."""
    if switch.select is not None:
        return _SELECTION if is_selected(finding, selections[switch.select]) else None
    if switch.name is None:
        return _ALL
    name = switch.name.lower()
    source = finding.subject and finding.subject.source_name
    if name in (finding.resource.lower(), finding.resource_name.lower(), f"{source}.{finding.resource_name}".lower()):
        return _RESOURCE
    return _CHECK if name in (finding.check.lower(), finding.name.lower()) else None
