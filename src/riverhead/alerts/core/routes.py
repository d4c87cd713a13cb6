"""Route an incident's findings to destinations."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from riverhead.alerts.core.config import alert_config_of
from riverhead.alerts.core.switches import Selections, is_selected
from riverhead.alerts.core.types import AlertFinding
from riverhead.domain.alerts import Destination
from riverhead.domain.findings import CheckKind


class Route(NamedTuple):
    """One entry of `alerts.routes`. An empty filter matches everything."""

    label: str
    to: tuple[str, ...]
    select: str | None = None
    severities: frozenset[str] = frozenset()
    kinds: frozenset[str] = frozenset()
    contexts: frozenset[str] = frozenset()
    environments: frozenset[str] = frozenset()
    otherwise: bool = False
    is_invalid: bool = False  # it matches everything, so it must not open tickets


class RouteMatch(NamedTuple):
    """The findings that are routed to one destination, and why."""

    findings: list[AlertFinding]
    reasons: list[str]


def normalize_room(written: str) -> str:
    """Return a Slack channel as Slack writes it: a name in lower case, or an id in capitals."""
    name = written.strip().removeprefix("#")
    return name if re.fullmatch(r"[CDGUW][A-Z0-9]{8,}", name) else name.lower()


class Router(NamedTuple):
    routes: Sequence[Route]
    default_rooms: Mapping[str, str | None]  # by channel; None for a channel that has no rooms
    selections: Selections
    environment: str
    trackers: Collection[str] = ()  # the channels that open tickets

    def destinations(
        self, findings: Sequence[AlertFinding], severity: str, root_key: int
    ) -> dict[Destination, RouteMatch]:
        matches: dict[Destination, RouteMatch] = defaultdict(lambda: RouteMatch([], []))
        for finding in findings:
            for destination, why in self._finding_destinations(finding, severity, root_key):
                match = matches[destination]
                match.findings.append(finding)
                if why not in match.reasons:
                    match.reasons.append(why)
        return dict(matches)

    def _finding_destinations(
        self, finding: AlertFinding, severity: str, root_key: int
    ) -> Iterator[tuple[Destination, str]]:
        """Yield each destination of a finding, with the reason.

        `meta.channel` overrides the routes. It names a configured channel, or else a room for a Slack bot.
        """
        all_bots = [name for name, room in self.default_rooms.items() if room is not None]
        prefixes = ("",) if all_bots else ("", "#")
        by_name = {prefix + name.lower(): name for name in self.default_rooms for prefix in prefixes}
        requested, why = alert_config_of(finding).channels, f"meta.channel of {finding.name} names this channel"
        rooms = [normalize_room(name) for name in requested if name.lower() not in by_name]
        yield from ((Destination(by_name[name.lower()]), why) for name in requested if name.lower() in by_name)
        if requested and not rooms:
            return
        routed = dict(self._routed(finding, severity, root_key))
        bots = [name for name in routed if name in all_bots] or all_bots[:1]
        for bot in bots:
            yield from ((Destination(bot, "" if room == self.default_rooms[bot] else room), why) for room in rooms)
        yield from ((Destination(name), label) for name, label in routed.items() if not (rooms and name in bots))

    def _routed(self, finding: AlertFinding, severity: str, root_key: int) -> Iterator[tuple[str, str]]:
        """Routes to trackers are weighed apart from the others, so that adding one silences nobody."""
        if all(route.to and set(route.to) <= set(self.trackers) for route in self.routes):
            why = "no routes are set, so every channel gets every alert"
            yield from ((name, why) for name in self.default_rooms if name not in self.trackers)
        matching = [route for route in self.routes if self._matches(route, finding, severity, root_key)]
        for is_tracker in (False, True):
            named = [(route, name) for route in matching for name in route.to if (name in self.trackers) == is_tracker]
            named = [(route, name) for route, name in named if not (is_tracker and route.is_invalid)]
            chosen = [(route, name) for route, name in named if not route.otherwise] or named
            yield from ((name, f"matched {route.label}") for route, name in reversed(chosen))

    def _matches(self, route: Route, finding: AlertFinding, severity: str, root_key: int) -> bool:
        filters = (
            (route.severities, severity),
            (route.kinds, CheckKind.RUN if finding.skips_models and CheckKind.RUN in route.kinds else finding.kind),
            (route.contexts, finding.context.lower()),
            (route.environments, self.environment.lower()),
        )
        if not all(value in allowed for allowed, value in filters if allowed):
            return False
        selected = None if route.select is None else self.selections[route.select]
        return selected is None or is_selected(finding, selected) or (root_key, None) in selected
