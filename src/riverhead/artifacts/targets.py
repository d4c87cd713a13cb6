"""Identify the targets of a profile. No credential is read, and addresses are hashed."""

import os
import socket
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.files import Artifact, open_artifact
from riverhead.artifacts.request import parse_vars
from riverhead.domain.digests import digest
from riverhead.domain.engines import Address, engine_of
from riverhead.domain.errors import ArtifactError
from riverhead.domain.jinja import render_or_none
from riverhead.domain.runs import Recording
from riverhead.domain.scopes import Scope
from riverhead.domain.targets import TargetIdentity
from riverhead.domain.values import as_dict, as_text

Render = Callable[[object], object]

_HOST_KEYS = ("account", "host", "server", "cluster_id", "region_name")
_DATABASE_KEYS = ("database", "dbname", "catalog", "project")
_SCHEMA_KEYS = ("schema", "dataset")
_IDENTIFYING_KEYS = ("type", "path", "port", *_HOST_KEYS, *_DATABASE_KEYS, *_SCHEMA_KEYS)
_THIS_MACHINE = frozenset({"localhost", "127.0.0.1", "::1", "host.docker.internal"})


def identify_target(command: DbtCommand, name: str | None = None) -> TargetIdentity:
    """Identify the target that dbt would use for this command, or another one of its profile."""
    name = name or command.args["target"]
    output = as_dict(as_dict(command.profile.get("outputs")).get(name or ""))
    render = partial(render_or_none, environ=command.environ, variables=parse_vars(command.args.get("vars")))
    return _identify(name, output, render, command.cwd, command.project_folder)


def identify_connection(connection: Mapping[str, Any], folder: Path, environ: Mapping[str, str]) -> TargetIdentity:
    return _identify(None, connection, partial(render_or_none, environ=environ, variables={}), folder, folder)


def identify_targets(command: DbtCommand) -> list[TargetIdentity]:
    return [identify_target(command, str(name)) for name in as_dict(command.profile.get("outputs"))]


def target_of_manifest(recording: Recording, manifest: Artifact, command: DbtCommand) -> TargetIdentity:
    """Return the target that a manifest was built for.

    A manifest does not name its target. The results of the same invocation do; without them, the schemas decide.
    """
    with suppress(ArtifactError):
        results = open_artifact(manifest.path.with_name("run_results.json"))
        if results.invocation_id == manifest.invocation_id and (name := as_text(results.args.get("target"))):
            return identify_target(command, name)
    return _best_fit(recording.manifest.places() if recording.manifest else (), command)


def target_of_scope(scope: Scope, command: DbtCommand) -> TargetIdentity:
    """Return the target of the command's profile that a scope was most likely built with."""
    names = [target.name for target in scope.targets if target.name and not target.is_guest] or [scope.environment]
    outputs = as_dict(command.profile.get("outputs"))
    if name := next((name for name in (command.args["target"], *names) if name in names and name in outputs), None):
        return identify_target(command, name)
    return TargetIdentity(names[0]) if names != [scope.environment] else _best_fit(scope.places, command)


def with_local_target(recording: Recording, artifacts: Sequence[Artifact]) -> Recording:
    """Add the profile's target to a recording whose artifacts are still where dbt wrote them.

    Jinja is not rendered, since this process may have other variables than dbt had.
    """
    results = next((artifact for artifact in artifacts if artifact.kind == "run_results"), None)
    if results is None or not any(each.invocation_id == results.invocation_id for each in recording.invocations):
        return recording
    args = results.args
    given = {key: as_text(args.get(key)) for key in ("project_dir", "profiles_dir", "profile", "target", "target_path")}
    here = results.path.parent.resolve()
    folder = Path(given.pop("project_dir") or here.parent)
    folder = folder if folder.is_absolute() else here.parent
    options = [f"--{key.replace('_', '-')}={value}" for key, value in given.items() if value]
    command = DbtCommand(["dbt", "parse", f"--project-dir={folder}", *options], {}, folder)
    if not command.project_name or command.target_folder.resolve() != here:
        return recording
    if results.is_of_v2:  # it does not record its target, which only its schemas can tell
        places = recording.manifest.places() if recording.manifest else recording.places
        fitting = [each for each in identify_targets(command) if all(_fit(each, places))]
        best = [each for each in fitting if _fit(each, places) == max(_fit(other, places) for other in fitting)]
        if len(best) != 1:
            return recording
        command = DbtCommand(["dbt", "parse", f"--project-dir={folder}", f"--target={best[0].name}"], {}, folder)
    if not command.names_target and "{" in str(command.profile.get("target")):
        return recording
    output = as_dict(as_dict(command.profile.get("outputs")).get(command.args["target"] or ""))
    is_literal = not any("{" in str(output.get(key)) for key in _IDENTIFYING_KEYS)
    return replace(recording, target=identify_target(command) if is_literal else TargetIdentity(command.args["target"]))


def _best_fit(places: Collection[str], command: DbtCommand) -> TargetIdentity:
    """Return the target whose schema fits these places best. In a tie, the command's target wins."""
    default = identify_target(command)
    return max([default, *identify_targets(command)], key=partial(_fit, places=places)) if default.schema else default


def _fit(target: TargetIdentity, places: Collection[str]) -> tuple[bool, int]:
    home = target.schema or "."
    has_database = any(place.partition(".")[0] == home.partition(".")[0] for place in places)
    return has_database, len(home) * any(place == home or place.startswith(f"{home}_") for place in places)


def _identify(name: str | None, output: Mapping[str, Any], render: Render, cwd: Path, project: Path) -> TargetIdentity:
    def setting(*keys: str) -> str:
        """Return the first of these keys that is set, or an empty string."""
        values = (render(output.get(key)) for key in keys)
        return next((str(value).strip() for value in values if value not in (None, "")), "")

    kind, database, schema = setting("type").lower(), setting(*_DATABASE_KEYS), setting(*_SCHEMA_KEYS)
    path, host = setting("path").partition("?")[0], setting(*_HOST_KEYS).lower()
    spellings: list[object] = []
    server: object = None
    address = engine_of(kind).address
    if address is Address.FILE and path:
        database, schema = database or Path(path.rpartition(":")[2]).stem, schema or "main"
        if path.startswith(("md:", "motherduck:")):
            spellings, server = ["motherduck"], None  # only the token identifies the account
        else:
            file = os.path.realpath(cwd / os.path.expanduser(path))  # noqa: PTH111 - pathlib's may raise
            spellings = [file, os.path.relpath(file, os.path.realpath(project))]
            server = [socket.gethostname(), file]
    elif address is Address.GLOBAL:
        spellings, server = [kind], kind
    elif host:
        is_local = host in _THIS_MACHINE or host.startswith("/")
        # The port tells apart only the servers of one machine: a pooler has another port than its database.
        place = ["localhost", setting("port")] if is_local else [host]
        spellings = [[*place, database.lower() if address is Address.DATABASE else ""]]
        server = [*spellings, setting("port"), socket.gethostname() if is_local else ""]
    return TargetIdentity(
        name,
        tuple(dict.fromkeys(digest([kind, spelling]) for spelling in spellings)),
        digest([kind, server]) if server else None,
        ".".join(filter(None, (database, schema))).lower() if schema else None,
    )
