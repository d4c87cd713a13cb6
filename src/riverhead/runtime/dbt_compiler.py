"""Have dbt render templates in a project, with `dbt compile --inline`. This leaves dbt's own files as they are."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.secrets import Secrets
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import truncate
from riverhead.domain.jinja import sole_expression
from riverhead.domain.values import as_dict
from riverhead.runtime.connections import has_project

_MARK = "riverhead rendered: "
# A list or a mapping keeps its type. Anything else, such as a relation or a date, counts as its text.
_KEEP = (
    "{% do riverhead_values.append(riverhead_value if riverhead_value is none "
    "or (riverhead_value | string)[:1] in ['[', '{', '('] else riverhead_value | string) %}"
)
_OUTPUT = "select 1 as one {% if execute %}-- " + _MARK + "{{ tojson(riverhead_values) }}{% endif %}"
# Without its cache, dbt connects only if a macro asks. These are variables, because dbt v2 warns of the flags.
_SETTINGS = {"DBT_POPULATE_CACHE": "false", "DBT_LOG_FORMAT": "text", "DBT_LOG_LEVEL": "info", "DBT_QUIET": "false"}
_BEFORE_THE_CAUSE = re.compile(r"Encountered an error:|Errors and Warnings =+")
# Colours, and dbt v2's backtrace, warnings and places in the inline SQL.
_NOT_THE_CAUSE = re.compile(r"\x1b\[[\d;]*m|^(?: +\d+: | +at | *--> |\[warning\]|\(in \S*inline_).*", re.MULTILINE)
_MAX_CAUSE_LENGTH = 500


@dataclass(frozen=True)
class DbtCompiler:
    command: DbtCommand
    program: list[str]
    target: str
    timeout_seconds: float

    def render(self, templates: Sequence[str]) -> dict[str, Any]:
        """Return each template's value, or a `RiverheadError` that says why it has none."""
        if not templates:
            return {}
        with TemporaryDirectory(prefix="riverhead-") as folder:
            with suppress(OSError):  # it only saves time
                shutil.copy(self.command.target_folder / "partial_parse.msgpack", folder)
            try:
                return self._render(templates, folder, is_first=True)
            except RiverheadError as error:
                return dict.fromkeys(templates, error)

    def _render(self, templates: Sequence[str], folder: str, *, is_first: bool = False) -> dict[str, Any]:
        """One bad template fails the whole compilation, so it is found by halves."""
        try:
            return dict(zip(templates, self._compile(templates, folder), strict=True))
        except RiverheadError as error:
            if not (half := len(templates) // 2):
                return {templates[0]: error}
        if is_first:
            self._compile([], folder)  # this raises if the project itself is at fault
        return self._render(templates[:half], folder) | self._render(templates[half:], folder)

    def _compile(self, templates: Sequence[str], folder: str) -> list[Any]:
        command, sql = self.command, "".join(["{% set riverhead_values = [] %}", *map(_step, templates), _OUTPUT])
        given = {name: command.args.get(name) for name in ("project_dir", "profiles_dir", "profile", "vars")}
        given |= {"inline": sql, "target": self.target, "target_path": folder, "log_path": folder}
        if not given["profiles_dir"] and command.cwd != command.project_folder:  # dbt 1 does not look in the project
            given["profiles_dir"] = next((f for f in command.profile_folders if (f / "profiles.yml").is_file()), None)
        options = [
            word for name, value in given.items() if value for word in (f"--{name.replace('_', '-')}", str(value))
        ]
        environ = {k: v for k, v in command.environ.items() if k.replace("_ENGINE_", "_") not in _SETTINGS}
        try:
            done = subprocess.run(
                [*self.program, "compile", *options],
                env=environ | _SETTINGS,
                cwd=command.cwd,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=self.timeout_seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise RiverheadError(f"`dbt compile` timed out after {self.timeout_seconds:g} s") from None
        except OSError as error:
            raise RiverheadError(f"cannot run `dbt compile`: {error.strerror}") from None
        if not done.returncode and (printed := re.search(rf"{_MARK}(\[.*\])", done.stdout)):
            return list(json.loads(printed[1]))
        cause = _NOT_THE_CAUSE.sub("", _BEFORE_THE_CAUSE.split(done.stdout + done.stderr)[-1])
        cause = Secrets(command.environ, [command.vars]).mask(" ".join(cause.split()))
        raise RiverheadError(f"dbt could not render the test's arguments: {truncate(cause, _MAX_CAUSE_LENGTH)}")


def find_compiler(command: DbtCommand, target: str | None, timeout_seconds: float) -> DbtCompiler | None:
    """Return None unless the project, the target and dbt itself are all at hand."""
    if not (target and has_project(command) and target in as_dict(command.profile.get("outputs"))):
        return None
    name, *rest = command.program
    name = str(command.cwd / name) if Path(name).name != name else name
    found = shutil.which(name, path=command.environ.get("PATH")) or shutil.which(name, path=Path(sys.executable).parent)
    return DbtCompiler(command, [found, *rest], target, timeout_seconds) if found else None


def _step(template: str) -> str:
    if (expression := sole_expression(template)) is None:
        return f"{{% set riverhead_value %}}{template}{{% endset %}}{_KEEP}"
    return f"{{% set riverhead_value = {expression} %}}{_KEEP}"
