"""A scope is a project in an environment, and an environment is a place unless the user names it."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec import Struct

from riverhead.domain.runs import Recording

DEFAULT_ENVIRONMENT = "default"
PULL_REQUEST_ENVIRONMENT = "pull-requests"


class Scope(Struct, frozen=True):
    id: int
    project: str
    environment: str
    places: list[str]
    manifest_at: datetime | None
    adapter: str | None
    dbt_version: str | None


def choose_environment(recording: Recording, known: Sequence[Scope], last_ran_in: str | None) -> str:
    """Name the environment of a recording, given its project's scopes and where its like last ran."""
    if recording.environment:
        return recording.environment
    scopes = [scope for scope in known if scope.environment != PULL_REQUEST_ENVIRONMENT]
    names = [scope.environment for scope in scopes]
    target = next((i.request.target_name for i in recording.invocations if i.request.target_name), None)

    places = recording.manifest.places() if recording.manifest else recording.places
    if places:
        if match := _holding_most(places, scopes):
            return match
        # Each pull request has a schema of its own, and would otherwise leave an environment behind.
        return PULL_REQUEST_ENVIRONMENT if recording.pull_request else _new_name(places, target, scopes)

    if last_ran_in:
        return last_ran_in
    if target in names:
        return target
    if len(names) == 1 and (not target or names == [DEFAULT_ENVIRONMENT]):
        return names[0]
    return target or DEFAULT_ENVIRONMENT


def _holding_most(places: Mapping[str, int], scopes: Sequence[Scope]) -> str | None:
    def held(scope: Scope) -> int:
        return sum(places.get(place, 0) for place in scope.places)

    best = max(scopes, key=held, default=None)
    return best.environment if best and 2 * held(best) > sum(places.values()) else None


def _new_name(places: Mapping[str, int], target: str | None, scopes: Sequence[Scope]) -> str:
    # Runs that came before any manifest made a scope with no place. This is that place.
    placeless = {scope.environment for scope in scopes if not scope.places}
    place = max(sorted(places), key=places.__getitem__) or DEFAULT_ENVIRONMENT
    if adopted := next((name for name in (target, place) if name in placeless), None):
        return adopted
    if len(scopes) == 1 and placeless and (not target or DEFAULT_ENVIRONMENT in placeless):
        return scopes[0].environment

    taken = {scope.environment for scope in scopes}
    name = target or (place if scopes else DEFAULT_ENVIRONMENT)
    candidates = [name, f"{name}-{place}", *(f"{name}-{number}" for number in range(2, len(taken) + 3))]
    return next(candidate for candidate in candidates if candidate not in taken)
