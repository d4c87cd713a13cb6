"""What is known of the dbt target that a run used, and whether two runs used the same one."""

import re
from collections import Counter
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

# The key of `TargetIdentity.places` for places that are known without their models' config.
ANY_CONFIG = "*"
_PRODUCTION = re.compile(r"(?<![a-z])(prod|prd|production|live)(?![a-z])", re.IGNORECASE)


def is_production(environment: str) -> bool:
    return _PRODUCTION.fullmatch(environment) is not None


class TargetIdentity(Struct, frozen=True, omit_defaults=True):
    """What identifies a dbt target. Any part may be unknown, and only parts known of both tell two apart."""

    name: str | None = None
    # Hashes of the ways to spell the account, host or file. A file has one that holds in every checkout.
    addresses: tuple[str, ...] = ()
    # A hash that is equal only for the very same server. Two machines each have their own `localhost`.
    server: str | None = None
    schema: str | None = None  # the profile's `database.schema`
    # For each custom database and schema in the models' config, the number of models in each `database.schema`.
    places: dict[str, dict[str, int]] = {}
    # It was recorded into its environment only because `--env` said so, and does not join it unasked.
    is_guest: bool = False
    # Whether a person used its file: at a terminal, or with `--no-alerts` outside any job. None if that is unknown.
    by_hand: bool | None = None

    def used(self, *, by_hand: bool) -> "TargetIdentity":
        return replace(self, by_hand=by_hand) if self._file else self

    @property
    def _file(self) -> str | None:
        """Return the hash of a file's absolute path. Only a file has two addresses, and that one comes first."""
        return self.addresses[0] if len(self.addresses) > 1 else None

    @property
    def is_named_production(self) -> bool:
        return bool(_PRODUCTION.search(self.name or ""))

    def all_places(self) -> Counter[str]:
        return sum(map(Counter, self.places.values()), Counter[str]())

    def matches(self, known: "TargetIdentity") -> bool:
        """Return whether all that is known of both agrees."""
        if self.places and known.places:
            same_place: bool | None = self._has_places_of(known)
        else:
            same_place = self.schema == known.schema if self.schema and known.schema else None
        if self._has_other_name(known):
            return bool(same_place) and self.is_same_server(known)
        return same_place is not False and not self._has_other_address(known)

    def evidence_for(self, known: "TargetIdentity") -> tuple[bool, ...]:
        """Return what agrees, the strongest first, so that of several matches the best sorts last."""
        own_places = self.all_places().keys() or {self.schema}
        return (
            self.name is not None and self.name == known.name,
            self.shares_address(known),
            not own_places.isdisjoint({*known.all_places(), *filter(None, [known.schema])}),
        )

    def reaches(self, known: "TargetIdentity") -> bool:
        """Return whether a connection to this target can be taken to see the other one's tables."""
        return self.is_same_server(known) or not (self._has_other_name(known) or self._has_other_address(known))

    def has_other_file(self, known: "TargetIdentity") -> bool:
        """Return whether both are files with different paths. A host name proves nothing, as a container's changes."""
        return bool(self._file and known._file and self._file != known._file)

    def shares_address(self, known: "TargetIdentity") -> bool:
        return not set(self.addresses).isdisjoint(known.addresses)

    def is_same_server(self, known: "TargetIdentity") -> bool:
        return self.server is not None and self.server == known.server

    def _has_other_name(self, known: "TargetIdentity") -> bool:
        return bool(self.name and known.name and self.name != known.name)

    def _has_other_address(self, known: "TargetIdentity") -> bool:
        return bool(self.addresses and known.addresses) and not self.shares_address(known)

    def _has_places_of(self, known: "TargetIdentity") -> bool:
        """Return whether the models with an unchanged config have stayed, however many others have a fixed schema."""
        shared = (self.places.keys() & known.places.keys()) - {ANY_CONFIG}
        return _mostly_in(self.all_places(), known.all_places()) and all(
            _mostly_in(self.places[config], known.places[config]) for config in shared
        )


def _mostly_in(own: Mapping[str, int], known: Mapping[str, int]) -> bool:
    return 2 * sum(count for place, count in own.items() if place in known) > sum(own.values())
