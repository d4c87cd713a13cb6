"""A scope is a project in an environment. Unless the user names it, the environment follows from dbt's target."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from riverhead.domain.runs import Recording
from riverhead.domain.targets import TargetIdentity

DEFAULT_ENVIRONMENT = "default"
PULL_REQUEST_ENVIRONMENT = "pull-requests"
MAX_TARGETS = 20
WHY_QUIET = "it sends no alerts, because all its runs were started from a terminal or with --no-alerts"


class Scope(Struct, frozen=True):
    id: int
    project: str
    environment: str
    places: list[str]
    manifest_at: datetime | None
    adapter: str | None
    dbt_version: str | None
    targets: tuple[TargetIdentity, ...] = ()
    only_quiet_runs: bool | None = None  # None until its first run
    checked_at: datetime | None = None
    is_quiet: bool = False  # it has had only quiet runs, and another environment of its project has had others

    @property
    def label(self) -> str:
        return f"{self.project}/{self.environment}"

    @property
    def is_without_dbt(self) -> bool:
        return self.manifest_at is None and self.only_quiet_runs is None and not self.places

    def accepts(self, target: TargetIdentity) -> bool:
        return not self.targets or any(target.matches(known) for known in self.targets if not known.is_guest)

    def is_cloned_by(self, target: TargetIdentity, known: TargetIdentity) -> bool:
        """Return whether a person uses a file of their own, where this scope's jobs use that of the known target."""
        has_jobs = self.only_quiet_runs is False or known.by_hand is False
        return bool(target.by_hand) and has_jobs and target.has_other_file(known)

    def is_reached_by(self, target: TargetIdentity) -> bool:
        return not self.targets or any(target.reaches(known) for known in self.targets if not known.is_guest)


def scopes_for_exit_status(scopes: Sequence[Scope]) -> list[Scope]:
    """Return the scopes that decide an exit status. Quiet ones do so only if they are all that was asked for."""
    return [scope for scope in scopes if not scope.is_quiet] or list(scopes)


def choose_environment(recording: Recording, known: Sequence[Scope], last_ran_in: str | None) -> str:
    """Name the environment of a recording, given its project's scopes, oldest first, and where its like last ran."""
    if recording.environment:
        return recording.environment
    own = recording.target_identity()
    scopes = [scope for scope in known if scope.environment != PULL_REQUEST_ENVIRONMENT]
    evidence = {
        scope.environment: max(own.evidence_for(target) for target in matching)
        for scope in scopes
        for hosts in [[t for t in scope.targets or [TargetIdentity()] if not t.is_guest]]
        if (matching := [t for t in hosts if own.matches(t) and not scope.is_cloned_by(own, t)])
    }
    if own.by_hand is False:  # a job joins a person's clone only if nothing else matches
        clones = {s.environment for s in scopes if any(t.by_hand and own.has_other_file(t) for t in s.targets[:1])}
        evidence = {name: found for name, found in evidence.items() if name not in clones} or evidence
    if not own.places and last_ran_in in evidence:
        return last_ran_in
    quiet = {scope.environment for scope in scopes if scope.is_quiet}
    best = max(evidence, key=lambda name: (evidence[name], name not in quiet), default=None)
    if best and any(evidence[best]):
        return best

    # Nothing speaks for any of them, so only a name can, or the lack of a choice.
    places = own.all_places()
    place = max(sorted(places), key=places.__getitem__, default=own.schema) or DEFAULT_ENVIRONMENT
    if namesake := next((name for name in (own.name, place) if name in evidence), None):
        return namesake
    if best and len(scopes) == 1 and (not own.name or (best == DEFAULT_ENVIRONMENT and not recording.is_quiet)):
        return best
    if recording.pull_request and (places or scopes):
        return PULL_REQUEST_ENVIRONMENT  # or each pull request's schema would leave an environment behind

    taken = {scope.environment.lower() for scope in scopes}
    name = own.name or (place if scopes else DEFAULT_ENVIRONMENT)
    candidates = [name, f"{name}-{place}", *(f"{name}-{number}" for number in range(2, len(taken) + 3))]
    return next(candidate for candidate in candidates if candidate.lower() not in taken)


def targets_after(scope: Scope, recording: Recording) -> tuple[TargetIdentity, ...]:
    """Return what is known of a scope's targets once this recording is in it.

    What is learned can shut other runs out, so a developer's run must not define production's environment.
    """
    own, known = recording.target_identity(), list(scope.targets)
    if recording.pull_request or own == TargetIdentity():
        return scope.targets
    alike = [target for target in known if own.matches(target) and target.name in (own.name, None)]
    alike = alike or [target for target in known if own.name is None and own.matches(target)]
    if not alike:
        hosts = [target for target in known if not target.is_guest]
        has_moved = not recording.is_quiet and any(own.name in (target.name, None) for target in hosts)
        is_guest = bool(known) and not (has_moved or any(map(own.matches, hosts)))
        return (*known[:1], *known[1:][2 - MAX_TARGETS :], replace(own, is_guest=is_guest))

    old = max(alike, key=own.evidence_for)
    is_newest = not (recording.manifest and scope.manifest_at and recording.manifest.generated_at < scope.manifest_at)
    takes_places = own.places and (not old.places or (recording.manifest and is_newest))
    new = replace(old, places=own.places) if takes_places else old
    is_of_a_job = not recording.is_quiet and any(each.trigger.is_of_a_job for each in recording.invocations)
    if is_of_a_job or own.is_named_production or scope.only_quiet_runs is not False or old.addresses:
        new = replace(new, name=old.name or own.name)
        if own.addresses and not scope.is_cloned_by(own, old):
            by_hand = False if old.by_hand is False else own.by_hand
            new = replace(new, addresses=own.addresses, server=own.server, schema=own.schema, by_hand=by_hand)
    return tuple(new if target is old else target for target in known)
