"""Turn alerts on or off for checks of any kind, as the web app does, and say what each check does afterwards."""

from collections.abc import Sequence
from datetime import datetime

from riverhead.alerts.core.switches import MUTED
from riverhead.alerts.switches import CheckAlerts, alert_states, save_switches
from riverhead.domain.errors import RiverheadError
from riverhead.runtime.context import Context


def turn_alerts(
    context: Context, *, on: bool, names: Sequence[str], select: str | None, until: datetime | None
) -> list[CheckAlerts]:
    """Turning off is a mute. Turning on enables tests, and unmutes only where that is needed."""
    before = alert_states(context, names, select)
    known = {name for each in before for name in (each.check, each.name)}
    if unknown := [name for name in names if name not in known]:
        raise RiverheadError(f"there is no check named '{unknown[0]}' any more")
    save_switches(context, on=on, mutes=not on, names=names, select=select, until=until)
    if on and (muted := {name for each in before if each.silenced == MUTED for name in (each.check, each.name)}):
        targets = [name for name in names if name in muted]
        save_switches(context, on=True, mutes=True, names=targets, select=select, until=until)
    return alert_states(context, names, select)
