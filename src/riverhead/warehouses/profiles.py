"""Read the target to connect to from profiles.yml or from the `connection` setting."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.request import parse_vars
from riverhead.artifacts.secrets import MASK, Secrets
from riverhead.domain.errors import RiverheadError, UnreachableError
from riverhead.domain.jinja import JinjaError, render
from riverhead.domain.values import as_dict, parse_yaml

_SECRET_IN_ADDRESS = re.compile(r"://[^/:@\s]*:([^@\s]+)@|(?:password|token)=([^\s&;]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    """Holds one output of a profile, with its Jinja rendered."""

    type: str
    settings: dict[str, Any] = field(repr=False)
    folders: tuple[Path, ...]  # where a relative path may start, the likeliest first
    environ: Mapping[str, str] = field(repr=False)

    def get(self, *names: str) -> Any:
        """Return the first of these settings that has a value."""
        return next((self.settings[name] for name in names if self.settings.get(name) not in (None, "")), None)

    def require(self, *names: str) -> Any:
        if (value := self.get(*names)) is None:
            raise UnreachableError(f"the {self.type} connection has no `{names[0]}` setting")
        return value

    def is_on(self, name: str, *, default: bool = False) -> bool:
        """Read a switch, which `env_var()` gives as text."""
        return default if (value := self.get(name)) is None else str(value).lower() not in ("false", "0", "no", "off")

    def path(self, written: str) -> Path:
        places = [folder / Path(written).expanduser() for folder in self.folders]
        return next((place for place in places if place.exists()), places[0])

    def mask(self, text: str) -> str:
        secrets = Secrets(self.environ, [self.settings])
        text = secrets.mask(text)
        # Mask short secrets too, if they are whole words: a driver may quote its arguments.
        for secret in _secrets_in(self.settings, secrets.mask_vars(self.settings)):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MASK, text)
        return text


def target_of_profile(command: DbtCommand, environ: Mapping[str, str]) -> Target:
    """Return the target that dbt would use for this command."""
    file = next((file for folder in command.profile_folders if (file := folder / "profiles.yml").is_file()), None)
    if file is None:
        places = ", ".join(dict.fromkeys(map(str, command.profile_folders)))
        raise UnreachableError(f"found no profiles.yml in {places}, and no `connection` in riverhead.yml")
    if not command.profile_name:
        raise UnreachableError(
            "found no dbt_project.yml with a `profile`; run in your dbt project, or set `connection` in riverhead.yml"
        )
    try:
        profiles = parse_yaml(file.read_bytes())
    except OSError as error:
        raise UnreachableError(f"cannot read {file}: {error.strerror}") from None
    if not isinstance(profiles, dict):
        raise UnreachableError(f"{file} is not a YAML mapping of profiles; check its syntax")

    variables = parse_vars(command.args.get("vars"))  # a profile does not see the project's vars
    name = _render(command.profile_name, "the profile's name", environ, variables)
    profile = _entry(profiles, name, f"{file} has no profile")
    chosen = command.args.get("target") or _render(profile.get("target", "default"), str(file), environ, variables)
    output = _entry(as_dict(profile.get("outputs")), chosen, f"profile {name} in {file} has no target")
    where = f"target {chosen} in {file}"
    folders = (command.cwd, command.project_folder)
    return _target(_render(output, where, environ, variables), where, folders, environ)


def target_of_connection(connection: dict[str, Any], folder: Path, environ: Mapping[str, str]) -> Target:
    where = "the `connection` setting"
    return _target(_render(connection, where, environ, {}), where, (folder,), environ)


def _target(settings: dict[str, Any], where: str, folders: tuple[Path, ...], environ: Mapping[str, str]) -> Target:
    kind = settings.get("type")
    if not isinstance(kind, str) or not kind.isidentifier():
        raise UnreachableError(f"{where} needs a `type`, such as postgres")
    return Target(kind, settings, folders, environ)


def _entry(entries: dict[str, Any], name: object, missing: str) -> dict[str, Any]:
    if not isinstance(found := entries.get(str(name)), dict):
        others = [key for key, entry in entries.items() if isinstance(entry, dict) and key != "config"]
        raise UnreachableError(f"{missing} named {name}; available: {', '.join(others) or 'none'}")
    return found


def _render(value: Any, where: str, environ: Mapping[str, str], variables: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _render(inner, f"`{key}` of {where}", environ, variables) for key, inner in value.items()}
    try:
        return render(value, environ, variables, _invocation())
    except JinjaError:  # its message can quote the text, which may be a password with braces in it
        raise UnreachableError(f"{where}: cannot render this Jinja; use only what dbt allows in a profile") from None
    except RiverheadError as error:
        raise UnreachableError(f"{where}: {error}") from None


@cache
def _invocation() -> dict[str, Any]:
    """Return what dbt tells a profile about its own invocation. This process stands in for it."""
    return {
        "run_started_at": datetime.now(UTC),
        "invocation_id": str(uuid4()),
        "thread_id": "MainThread",
        "dbt_version": "",
        "flags": defaultdict(lambda: None),
        **dict.fromkeys(("log", "print"), lambda *_, **__: ""),
    }


def _secrets_in(value: Any, masked: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _secrets_in(list(value.values()), list(masked.values()))
    elif isinstance(value, list):
        for pair in zip(value, masked, strict=True):
            yield from _secrets_in(*pair)
    elif masked == MASK:
        yield str(value)
    elif isinstance(value, str):
        yield from (match[1] or match[2] for match in _SECRET_IN_ADDRESS.finditer(value))
