"""A dbt command line and its project file -> what dbt will do, and where it will write."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from riverhead.artifacts.request import parse_vars
from riverhead.artifacts.values import as_dict

_COMMANDS = frozenset(
    [
        "build",
        "clean",
        "clone",
        "compile",
        "debug",
        "deps",
        "docs",
        "freshness",
        "init",
        "list",
        "ls",
        "parse",
        "retry",
        "run",
        "run-operation",
        "seed",
        "show",
        "snapshot",
        "source",
        "test",
    ]
)
_LISTS = {
    "-s": "select",
    "--select": "select",
    "-m": "select",
    "--models": "select",
    "--model": "select",
    "--exclude": "exclude",
}
_SWITCHES = {"-f": "full_refresh", "--full-refresh": "full_refresh", "--empty": "empty"}
_VALUES = {"-t": "target"} | {
    f"--{name}": name.replace("-", "_")
    for name in [
        "target",
        "profile",
        "project-dir",
        "target-path",
        "log-path",
        "selector",
        "vars",
        "args",
        "threads",
        "sample",
        "event-time-start",
        "event-time-end",
    ]
}
_ONLY_INFORMS = frozenset({"--help", "-h", "--version", "-V"})


def find_project_folder(start: Path) -> Path | None:
    """dbt looks for its project file in the current folder and those above it."""
    return next((f for f in (start, *start.parents) if (f / "dbt_project.yml").is_file()), None)


def read_project_file(folder: Path) -> dict[str, Any]:
    """Empty if the file is missing or broken: reporting that is dbt's job."""
    try:
        return as_dict(yaml.safe_load((folder / "dbt_project.yml").read_bytes()))
    except (OSError, yaml.YAMLError, ValueError, RecursionError):
        return {}


class DbtCommand:
    def __init__(self, argv: Sequence[str], environ: Mapping[str, str], cwd: Path) -> None:
        self.args = _parse(argv)
        self.only_informs = (len(argv) == 1 and Path(argv[0]).stem == "dbt") or bool(_ONLY_INFORMS & set(argv))
        for name in ("target", "profile", "project_dir", "target_path", "log_path"):
            from_environment = environ.get(f"DBT_ENGINE_{name.upper()}") or environ.get(f"DBT_{name.upper()}")
            self.args.setdefault(name, from_environment)

        stated = self.args["project_dir"]
        self.project_folder: Path = cwd / stated if stated else find_project_folder(cwd) or cwd
        project = read_project_file(self.project_folder)
        self.project_name = str(project["name"]) if project.get("name") else None
        self.project_vars = as_dict(project.get("vars"))
        self.target_folder: Path = self.project_folder / str(
            self.args["target_path"] or project.get("target-path") or "target"
        )
        log_path = self.args["log_path"]
        logs = cwd / log_path if log_path else self.project_folder / str(project.get("log-path") or "logs")
        self.log_file: Path = logs / "dbt.log"

    @property
    def vars(self) -> dict[str, Any]:
        return self.project_vars | parse_vars(self.args.get("vars"))


def _parse(argv: Sequence[str]) -> dict[str, Any]:
    """Read the arguments into the keys that run_results.json uses for them."""
    # What comes before dbt is a launcher such as `uv run`, with words and options of its own.
    start = next((i for i, word in enumerate(argv) if Path(word).stem in ("dbt", "dbtf")), 0)
    args: dict[str, Any] = {"invocation_command": shlex.join(argv)}
    expecting: str | None = None
    for word in argv[start + 1 :]:
        flag, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if expecting and expecting in _VALUES.values():
            args[expecting], expecting = word, None
        elif flag in _SWITCHES:
            args[_SWITCHES[flag]], expecting = True, None
        elif flag in _VALUES and equals:
            args[_VALUES[flag]], expecting = value, None
        elif flag.startswith("-"):
            expecting = _VALUES.get(flag) or _LISTS.get(flag)
            if expecting and equals:
                args.setdefault(expecting, []).append(value)
        elif expecting:
            args.setdefault(expecting, []).append(word)
        elif word in _COMMANDS:
            args.setdefault("which", word)
    return args
