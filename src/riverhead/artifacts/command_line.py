"""Work out from a dbt command line and its project file what dbt will do, and where it will write."""

import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from riverhead.artifacts.project_files import (
    find_project_folder,
    profile_folders,
    read_profile,
    read_project_file,
    read_vars_file,
)
from riverhead.artifacts.request import parse_vars
from riverhead.domain.jinja import render_or_none
from riverhead.domain.text import storable
from riverhead.domain.values import as_dict, as_text

_COMMANDS = frozenset(
    "build clean clone compile debug deps docs freshness init list ls parse retry run run-operation seed show "
    "snapshot source test".split()
)
SELECT_FLAGS = ("-s", "--select", "-m", "--models", "--model")
_LISTS = dict.fromkeys(SELECT_FLAGS, "select") | {"--exclude": "exclude"}
_SWITCHES = {"-f": "full_refresh", "--full-refresh": "full_refresh", "--empty": "empty"}
_VALUES = {"-t": "target", "-o": "output"} | {
    f"--{name}": name.replace("-", "_")
    for name in "target profile project-dir profiles-dir target-path log-path output selector vars args threads sample "
    "event-time-start event-time-end indirect-selection state".split()
}
_VALUES |= dict.fromkeys(("--with-sample", "--sampled"), "sample")
# The commands that can be gated, with the types of node that each runs.
GATED_TYPES: dict[str, tuple[str, ...]] = {"run": ("model",), "snapshot": ("snapshot",), "seed": ("seed",)}
GATED_TYPES["test"] = ("test", "unit_test")
GATED_TYPES["build"] = tuple(kind for kinds in GATED_TYPES.values() for kind in kinds)
_FROM_VARIABLES = """target profile project_dir profiles_dir target_path log_path indirect_selection state
    full_refresh sample event_time_start event_time_end""".split()
_PROGRAMS = ("dbt", "dbtf")
_INFO_FLAGS = frozenset({"--help", "-h", "--version", "-V"})
_FIRST_DOTENV_VERSION, _V2 = (1, 12), (2, 0)
_MIN_V2_BYTES = 20 * 1024**2


class DbtCommand:
    def __init__(self, argv: Sequence[str], environ: Mapping[str, str], cwd: Path) -> None:
        args = self.args = parse_arguments(storable(list(argv)))
        no_command = "which" not in args and Path(argv[0]).stem in _PROGRAMS
        start = _program_position(argv)
        self.is_a_run = not (no_command or _INFO_FLAGS & set(argv[start:]))
        # The words that start dbt. A script of another name may not pass on what it is given.
        self.program = list(argv[: start + 1]) if Path(argv[start]).stem in _PROGRAMS else ["dbt"]
        environ = self.environ = with_dotenv(argv[start], environ, cwd)
        for name in _FROM_VARIABLES:
            from_environment = environ.get(f"DBT_ENGINE_{name.upper()}") or environ.get(f"DBT_{name.upper()}")
            args.setdefault(name, from_environment)
        args["full_refresh"] = str(args["full_refresh"]).lower() in ("true", "t", "yes", "y", "on", "1")

        folder: Path = cwd / args["project_dir"] if args["project_dir"] else find_project_folder(cwd) or cwd
        variables = parse_vars(args.get("vars"))
        project = self._project = read_project_file(folder, environ, variables)
        flags = as_dict(project.get("flags"))
        args["indirect_selection"] = args["indirect_selection"] or flags.get("indirect_selection")
        self.project_folder = folder
        self.project_name = as_text(project.get("name"))
        self.target_path = str(args["target_path"] or project.get("target-path") or "target")
        self.target_folder: Path = folder / self.target_path
        self.output_file: Path | None = cwd / args["output"] if "output" in args else None
        logs = folder / str(args["log_path"] or project.get("log-path") or "logs")
        if args["log_path"] and not _is_v2(_installed_version(argv[start], environ, cwd)):
            logs = cwd / args["log_path"]
        self.log_file: Path = logs / "dbt.log"

        self.cwd = cwd
        self.profile_name = as_text(args["profile"] or project.get("profile"))
        given = args["profiles_dir"]
        self.profile_folders: list[Path] = [cwd / given] if given else profile_folders(self.profile_name, cwd, folder)
        self.profile = read_profile(self.profile_name, self.profile_folders)
        self.names_target = bool(args["target"])
        # No artifact names a target that profiles.yml chose.
        args["target"] = args["target"] or as_text(render_or_none(self.profile.get("target"), environ, variables))

    @cached_property
    def project_vars(self) -> dict[str, Any]:
        return as_dict(self._project.get("vars")) or read_vars_file(self.project_folder, self.environ)

    @property
    def vars(self) -> dict[str, Any]:
        return self.project_vars | parse_vars(self.args.get("vars"))

    @cached_property
    def scoped_vars(self) -> dict[str, Any]:
        """Return all vars, including those scoped to the project or to Elementary. The command line's still win."""
        packages = (self.project_name, "elementary")
        scoped = {name: value for key in packages for name, value in as_dict(self.project_vars.get(key or "")).items()}
        return self.project_vars | scoped | parse_vars(self.args.get("vars"))


def command_position(argv: Sequence[str]) -> int:
    """Return the index of the word that names dbt's command."""
    return next(end for end in range(len(argv)) if "which" in parse_arguments(argv[: end + 1]))


def parse_arguments(argv: Sequence[str]) -> dict[str, Any]:
    """Read the arguments into the keys that run_results.json uses for them."""
    args: dict[str, Any] = {"invocation_command": shlex.join(argv)}
    expecting: str | None = None
    for word in argv[_program_position(argv) + 1 :]:
        flag, *attached = split_option(word)
        if expecting and expecting in _VALUES.values():
            args[expecting], expecting = word, None
        elif flag in _SWITCHES:
            args[_SWITCHES[flag]], expecting = True, None
        elif flag in _VALUES and attached:
            args[_VALUES[flag]], expecting = attached[0], None
        elif flag.startswith("-"):
            expecting = _VALUES.get(flag) or _LISTS.get(flag)
            if expecting and attached:
                args.setdefault(expecting, []).extend(attached)
        elif expecting:
            args.setdefault(expecting, []).append(word)
        elif args.get("which") == "run-operation":
            args.setdefault("macro", word)
        elif word in _COMMANDS:
            args.setdefault("which", word)
    return args


def with_option(argv: Sequence[str], flag: str, value: str) -> list[str]:
    """Give an option another value wherever it is written."""
    words = [value if before == flag else word for before, word in zip(["", *argv], argv, strict=False)]
    return [f"{flag}={value}" if word.startswith(f"{flag}=") else word for word in words]


def split_option(word: str) -> list[str]:
    """Split `--target=prod` or `-tprod` into the option and its value."""
    if word.startswith("--"):
        return word.split("=", 1)
    return [word[:2], word[2:]] if word[2:] and word[:2] in _VALUES | _LISTS else [word]


def _program_position(argv: Sequence[str]) -> int:
    """Return the index of dbt itself. What comes before is a launcher such as `uv run`, with its own options."""
    return next((i for i, word in enumerate(argv) if Path(word).stem in _PROGRAMS), 0)


def with_dotenv(program: str, environ: Mapping[str, str], cwd: Path) -> Mapping[str, str]:
    """Return the environment as this dbt sees it. From 1.12 on, dbt also loads a `.env` file.

    dbt 1 takes the nearest one, and dbt v2 only that of the current folder.
    """
    try:
        file = next((file for folder in (cwd, *cwd.parents) if (file := folder / ".env").is_file()), None)
        version = _installed_version(program, environ, cwd) if file else None
        if file is None or (version and version < _FIRST_DOTENV_VERSION) or (_is_v2(version) and file.parent != cwd):
            return environ
        from dotenv.main import DotEnv

        found = DotEnv(file, encoding="utf-8", override=False).dict()
    except (OSError, UnicodeError):  # reporting that is dbt's job
        return environ
    return {name: value for name, value in found.items() if value is not None} | dict(environ)


def finds_v2(environ: Mapping[str, str], cwd: Path) -> bool:
    """Return whether the command `dbt` is known to start dbt v2."""
    return _is_v2(_installed_version("dbt", environ, cwd))


def _is_v2(version: tuple[int, ...] | None) -> bool:
    return version is not None and version >= _V2


def _installed_version(program: str, environ: Mapping[str, str], cwd: Path) -> tuple[int, ...] | None:
    """Return the version of this dbt, judging by its files, or None if it is hidden, as behind a launcher.

    Asking dbt would take seconds.
    """
    name = str(cwd / program) if Path(program).name != program else program
    found = shutil.which(name, path=environ.get("PATH")) or shutil.which(name, path=Path(sys.executable).parent)
    if found and Path(found).stat().st_size > _MIN_V2_BYTES:  # dbt 1 is a short script
        return _V2
    installed = Path(found).resolve().parent.parent.glob("lib/*/site-packages/dbt_core-*.dist-info") if found else ()
    versions = (each.name.removeprefix("dbt_core-").split(".")[:2] for each in installed)
    return min((tuple(int(part) for part in version if part.isdigit()) for version in versions), default=None)
