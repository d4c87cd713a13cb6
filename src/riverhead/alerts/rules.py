"""The routes and switches that apply to one scope, from the setting `alerts` and from commands.

An invalid entry gives a warning, and errs on the side of sending.
"""

import difflib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from riverhead.alerts.core.options import match_channels, read_route, read_switch
from riverhead.alerts.core.routes import Route
from riverhead.alerts.core.switches import why_silenced
from riverhead.alerts.core.types import AlertFinding
from riverhead.alerts.queries.findings import check_names
from riverhead.domain.alerts import Switch
from riverhead.domain.definitions import names_in
from riverhead.domain.errors import RiverheadError
from riverhead.domain.options import lower_keys
from riverhead.domain.scopes import Scope
from riverhead.domain.settings import AlertSettings
from riverhead.eql.errors import QueryError
from riverhead.runtime.workspace import Workspace
from riverhead.store.database import Connection, Store
from riverhead.store.scopes import list_scopes
from riverhead.store.settings import command_switches


class AlertRules:
    """A scope's routes and switches. An instance is valid for one transaction."""

    def __init__(
        self,
        db: Connection,
        scope: Scope,
        workspace: Workspace,
        now: datetime,
        warn: Callable[[str], None] | None = None,
    ) -> None:
        self._db, self._scope, self._now = db, scope, now
        self._warn = warn or workspace.context.warn
        settings = workspace.settings_for(db, scope)
        self.settings, self.public_url = settings.alerts, settings.public_url
        self.selections: dict[str, set[tuple[int, str | None]]] = {}

    @cached_property
    def switches(self) -> list[Switch]:
        kept = []
        for switch in (*file_switches(self.settings, self._warn), *command_switches(self._db, self._scope.id)):
            if self._can_select(switch.select):
                kept.append(switch)
            elif switch.on and not switch.mutes:
                kept.append(Switch(on=True, actor=switch.actor))
        return kept

    @cached_property
    def routes(self) -> list[Route]:
        routes, channels = [], self.settings.channels
        for number, written in enumerate(self.settings.routes, 1):
            try:
                route = read_route(f"route {number}", written, channels)
            except RiverheadError as error:
                self._warn(f"alert route {number} is invalid ({error}). Until it is fixed, it gets every alert")
                route = Route(
                    f"route {number}, which is invalid", _fallback_channels(written, channels), is_invalid=True
                )
            routes.append(route if self._can_select(route.select) else route._replace(select=None, is_invalid=True))
        # An unknown environment may be a typo for this one, so its route becomes a fallback here. So does the route
        # for `prod` in `prod-2`, which is what production is called after it has moved to another database.
        environment = self._scope.environment.lower()
        moved = {name for each in self._scope.targets if environment.startswith(f"{(name := str(each.name).lower())}-")}
        unknown = self._unknown_environments.keys() | moved
        if any(route.otherwise or environment in route.environments for route in routes):
            return routes
        fallbacks = [route for route in routes if route.environments & unknown]
        return routes + [route._replace(environments=frozenset(), otherwise=True) for route in fallbacks]

    def mistakes_in_environments(self) -> list[str]:
        return [
            f"alert route {number} names the environment '{name}', which does not exist"
            for name, number in self._unknown_environments.items()
        ]

    @cached_property
    def _unknown_environments(self) -> dict[str, int]:
        """Return the environments that routes name but the store lacks, each with a route's number."""
        entries = ((n, lower_keys(e, "")) for n, e in enumerate(self.settings.routes, 1) if isinstance(e, dict))
        named = {name.lower(): number for number, entry in entries for name in names_in(entry.get("environment"))}
        existing = {scope.environment.lower() for scope in list_scopes(self._db)} if named else set()
        return {name: number for name, number in named.items() if name not in existing}

    def why_silenced(self, finding: AlertFinding) -> str | None:
        """Return why a finding may not alert, or None if it may."""
        return why_silenced(finding, self.switches, self.selections, self._now)

    def warn_of_mistakes(self) -> None:
        """Warn of entries that match nothing. Sending does not, as they may be meant for another environment."""
        for route in self.routes:
            if route.select and not self.selections[route.select]:
                self._warn(f"the `select` query of alert {route.label} matches nothing in {self._scope.label}")
        for mistake in self.mistakes_in_environments():
            self._warn(mistake)
        names = [switch.name for switch in self.switches if switch.name and not switch.actor]
        recorded = check_names(self._db, self._scope.id) if names else set()
        for name in names:
            if name.lower() not in recorded:
                place = f"{self._scope.project}/{self._scope.environment}"
                self._warn(f"an entry under `alerts` has no effect in {place}: {no_such_name(name, recorded)}")

    def _can_select(self, query: str | None) -> bool:
        """Run a query once and keep its result in `selections`. Return whether the query is valid."""
        if query is None or query in self.selections:
            return True
        from riverhead.catalog.search import subjects_selected  # loads the parser of EQL

        try:
            found = subjects_selected(self._db, self._scope, query, self._now)
        except RiverheadError as error:
            self._warn(f"the query `{query}` under `alerts` is invalid, so it is not used to filter alerts: {error}")
            return False
        self.selections[query] = {(key, column and column.lower()) for key, column in found}
        return True


def no_such_name(name: str, recorded: Collection[str]) -> str:
    nearest = "".join(f"; did you mean '{n}'?" for n in difflib.get_close_matches(name.lower(), recorded, n=1))
    return f"there is no check or resource named '{name}'{nearest}"


def refresh_lineage_for_rules(store: Store, scope: Scope, workspace: Workspace) -> None:
    """Refresh the column lineage that the rules' queries need, which cannot be done inside a transaction."""
    with store.reading() as db:
        settings = workspace.settings_for(db, scope).alerts
        switches = (*file_switches(settings, lambda _: None), *command_switches(db, scope.id))
    routes = (lower_keys(route, "") for route in settings.routes if isinstance(route, dict))
    for query in filter(None, (*(switch.select for switch in switches), *(route.get("select") for route in routes))):
        from riverhead.catalog.search import refresh_lineage_for  # these load the parser of EQL
        from riverhead.eql.parser import parse

        with suppress(QueryError):  # it is reported when the rules are read
            refresh_lineage_for(store, [scope], parse(str(query)))


def file_switches(settings: AlertSettings, warn: Callable[[str], None]) -> Iterator[Switch]:
    yield Switch(on=settings.tests)
    lists = {"enable": settings.enable, "disable": settings.disable, "mute": settings.mute}
    for name, entries in lists.items():
        for number, entry in enumerate(entries, 1):
            try:
                yield read_switch(entry, on=name == "enable", mutes=name == "mute")
            except RiverheadError as error:
                warn(f"entry {number} of alerts.{name} is ignored: {error}")


def _fallback_channels(route: object, channels: Collection[str]) -> tuple[str, ...]:
    """Return the channels that an invalid route names, or else all channels."""
    try:
        return match_channels(names_in(lower_keys(route, "a route").get("to")), channels) or tuple(channels)
    except RiverheadError:
        return tuple(channels)
