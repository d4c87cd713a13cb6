"""Keep runs that overlap in one project from overwriting each other's artifacts and mixing their logs.

The first run holds dbt's own folders. Each further run writes to private folders, and copies its files over when it
ends. Any file of the first run that this replaces is set aside, so every run reads only its own files.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from riverhead.artifacts.command_line import DbtCommand, with_option
from riverhead.artifacts.log import RunLog
from riverhead.artifacts.state_folder import STATE_FOLDER, make_state_folder
from riverhead.domain.digests import digest
from riverhead.domain.errors import ArtifactError

# dbt reads these from its target folder: to parse quickly, for `retry`, and for `source_status:fresher`.
_INPUTS = ("partial_parse.msgpack", "run_results.json", "sources.json")
_LEAVE_NO_ARTIFACTS = ("clean", "debug", "deps", "init")


class _Claim:
    """Holds one of dbt's folders, or a private substitute while another run holds the real one."""

    def __init__(self, real: Path, runs: Path, stack: ExitStack) -> None:
        name = digest(os.path.realpath(real))[:12]
        self.real, self.aside = real, runs / f"{name}-aside"
        self.copying = FileLock(runs / f"{name}.lock")
        for slot in count():
            with suppress(Timeout):
                stack.enter_context(FileLock(runs / f"{name}-{slot}.lock", timeout=0))
                break
        self.private = runs / f"{name}-{slot}" if slot else None
        with self.copying:
            scratch = self.private or self.aside
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(exist_ok=True)


class RunFolders:
    """Chooses where one run writes its artifacts and logs.

    Create it before dbt starts, call `share` when dbt has ended, and call `close` once its files are read.
    """

    def __init__(self, command: DbtCommand, argv: Sequence[str], environ: Mapping[str, str]) -> None:
        self.argv, self.environ, self._command = list(argv), dict(environ), command
        self._locks = ExitStack()
        self._target: _Claim | None = None
        self._logs: _Claim | None = None
        self._path_replacements: dict[bytes, bytes] = {}
        self._inputs: dict[Path, str] = {}
        if command.is_a_run and command.project_name:
            with suppress(OSError):  # a project that cannot be written to is run as it is
                self._claim(make_state_folder(command.project_folder / STATE_FOLDER) / "runs")
        self.retried = self._last_invocation_id() if command.args.get("which") == "retry" else None
        private = self._logs and self._logs.private
        self.log = RunLog(private / command.log_file.name if private else command.log_file)

    def _claim(self, runs: Path) -> None:
        command = self._command
        runs.mkdir(0o700, exist_ok=True)
        self._logs = _Claim(command.log_file.parent, runs, self._locks)
        if self._logs.private:
            self._redirect("log_path", str(self._logs.private), str(self._logs.real))
        if command.args.get("which") in _LEAVE_NO_ARTIFACTS or "serve" in self.argv:
            return
        self._target = _Claim(command.target_folder, runs, self._locks)
        if private := self._target.private:
            for name in _INPUTS:
                with suppress(FileNotFoundError):
                    shutil.copy2(command.target_folder / name, private)
            self._inputs = {file: _stamp(file) for file in private.iterdir()}
            self._redirect("target_path", private.relative_to(command.project_folder).as_posix(), command.target_path)

    def _last_invocation_id(self) -> str | None:
        from riverhead.artifacts.files import open_artifact  # only `retry` waits for this

        state = self._command.args.get("state")
        folder = self._command.project_folder / state if state else self._command.target_folder
        with suppress(ArtifactError):
            return open_artifact(folder / "run_results.json").invocation_id
        return None

    def _redirect(self, option: str, private: str, real: str) -> None:
        self.argv = with_option(self.argv, f"--{option.replace('_', '-')}", private)
        names = [f"DBT_{option.upper()}", *{f"DBT_ENGINE_{option.upper()}"} & self._command.environ.keys()]
        self.environ |= dict.fromkeys(names, private)
        self._path_replacements[os.fsencode(private)] = os.fsencode(Path(real).as_posix())

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Keep other runs from copying their files over while this run's files are read."""
        with ExitStack() as stack:
            for claim in filter(None, (self._logs, self._target)):
                if not claim.private:
                    stack.enter_context(claim.copying)
            if self._logs and not self._logs.private:
                self.log.leave_out(file.read_bytes() for file in self._logs.aside.iterdir())
            yield

    def artifact(self, name: str) -> Path:
        """Return where this run's file of that name is, if it wrote one."""
        claim = self._target
        if claim is None:
            return self._command.target_folder / name
        if claim.private:
            return claim.private / name
        return claim.aside / name if _is_copy(claim.real / name, claim) else claim.real / name

    def share(self) -> None:
        """Leave dbt's folders as they would be if this run had written there."""
        if (target := self._target) and target.private:
            files = [file for file in target.private.rglob("*") if file.is_file() and file.name != _INPUTS[0]]
            with target.copying:
                for file in (file for file in files if self._inputs.get(file) != _stamp(file)):
                    self._copy_over(file, file.relative_to(target.private), target)
        if (logs := self._logs) and logs.private:
            logs.real.mkdir(parents=True, exist_ok=True)
            with logs.copying:
                for file in filter(Path.is_file, logs.private.glob("*.log")):
                    with (logs.real / file.name).open("ab", buffering=0) as log:
                        log.write(self._rewrite_paths(file))
                    with suppress(OSError):
                        shutil.copy(file, logs.aside / digest([str(file), _stamp(file)]))

    def close(self) -> None:
        self._locks.close()

    def _copy_over(self, file: Path, name: Path, claim: _Claim) -> None:
        there = claim.real / name
        there.parent.mkdir(parents=True, exist_ok=True)
        if len(name.parts) > 1 or name.suffix != ".json":
            shutil.copy(file, there)
            return
        draft = there.with_name(f".{name}.draft")
        draft.write_bytes(self._rewrite_paths(file))
        claim.aside.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):
            # It is moved before it is looked at, since the first run's dbt may be writing it just now.
            moved = Path(shutil.move(there, claim.aside / f"{name}.moved"))
            if not _is_copy(moved, claim, name.name):
                moved.replace(claim.aside / name)
        (claim.aside / f"{name}.stamp").write_text(_stamp(draft), encoding="utf-8")
        draft.replace(there)

    def _rewrite_paths(self, file: Path) -> bytes:
        """Make the paths in a file point at dbt's own folders."""
        text = file.read_bytes()
        for private, real in self._path_replacements.items():
            text = text.replace(private, real)
        file.write_bytes(text)
        return text


def _stamp(file: Path) -> str:
    found = file.stat()
    return f"{found.st_mtime_ns} {found.st_size}"


def _is_copy(file: Path, claim: _Claim, name: str | None = None) -> bool:
    """Return whether another run copied this file over."""
    try:
        return (claim.aside / f"{name or file.name}.stamp").read_text(encoding="utf-8") == _stamp(file)
    except OSError:
        return False
