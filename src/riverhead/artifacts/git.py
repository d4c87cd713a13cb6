"""Read a project's git checkout while dbt runs. Without git, or outside a checkout, there is simply nothing to read."""

import subprocess
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from riverhead.artifacts.secrets import Secrets
from riverhead.domain.commits import Checkout, Commit
from riverhead.domain.definitions import Manifest
from riverhead.domain.text import one_line
from riverhead.privacy.core.values import withhold_lookalikes

_MAX_COMMITS, _MAX_TEXT_LENGTH = 200, 200
_COMMAND_SECONDS, _WAIT_SECONDS = 20, 2
# Git must not lock the index, or ask a partial clone's remote for objects.
_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
_PROJECT_FILES = ("dbt_project.yml", "packages.yml", "dependencies.yml", "package-lock.yml")


class _State(NamedTuple):
    head: str
    blobs: dict[str, str]  # the hash of each file in HEAD
    modified: set[str]
    last_commits: dict[str, Commit]


class GitReader:
    """Starts to read in the background as soon as it is created."""

    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        self._folder, self._environ = folder, {**environ, **_READ_ONLY}
        self._state: _State | None = None
        self._thread = Thread(target=self._read, daemon=True)
        self._thread.start()

    def checkout(self, manifest: Manifest | None, secrets: Secrets) -> Checkout | None:
        """Return the state of the manifest's files, without secrets or e-mail addresses."""
        self._thread.join(_WAIT_SECONDS)
        if (state := self._state) is None:
            return None
        if manifest is None:
            return Checkout(state.head)
        own = [node.definition for node in manifest.nodes.values() if node.definition.package == manifest.project]
        files = {path.rpartition("://")[2] for node in own for path in (node.original_path, node.patch_path) if path}
        files |= state.modified.intersection(_PROJECT_FILES)
        uncommitted = {file for file in files if file in state.modified or file not in state.blobs}
        edited = defaultdict(list)
        for file in sorted((files - uncommitted) & state.last_commits.keys()):
            edited[state.last_commits[file]].append(file)

        def redact(text: str | None) -> str:
            return one_line(withhold_lookalikes(secrets.mask(text or "")))[:_MAX_TEXT_LENGTH]

        commits = ((Commit(c.sha, redact(c.author), redact(c.message)), tuple(paths)) for c, paths in edited.items())
        return Checkout(state.head, manifest.project, tuple(commits), tuple(sorted(uncommitted)))

    def _read(self) -> None:
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            answers = self._git("rev-parse", "HEAD", "--is-shallow-repository", "--show-prefix")
            head, is_shallow, prefix = answers.split("\n")[:3]
            entries = (entry.partition("\t") for entry in self._git("ls-tree", "-rz", head).split("\0") if entry)
            blobs = {path: about.split()[2] for about, _, path in entries}
            if not blobs:  # the project only happens to lie inside some other checkout
                return
            status = self._git("status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", ".")
            modified = {entry[3:].removeprefix(prefix) for entry in status.split("\0")}
            last_commits: dict[str, Commit] = {}
            self._state = _State(head, blobs, modified, {})  # in case the history is slow to read
            for commit, path, blob in self._edits(head, is_shallow=is_shallow == "true"):
                # The newest edit of a file may be one that a merge discarded.
                if blobs.get(path) == blob:
                    last_commits.setdefault(path, commit)
            self._state = _State(head, blobs, modified, last_commits)

    def _edits(self, head: str, *, is_shallow: bool) -> Iterator[tuple[Commit, str, str]]:
        """Yield the latest commits' edits, newest first, each with the file's path and its new hash."""
        options = "--raw -z --root --no-abbrev --no-renames --relative --no-show-signature --no-follow".split()
        fields = "--format=%x01%H%x00%P%x00%aN%x00%s"
        for record in self._git("log", f"-{_MAX_COMMITS}", fields, *options, head, "--", ".").split("\x01")[1:]:
            sha, parents, author, subject, *files = record.split("\0")
            if parents or not is_shallow:  # the oldest commit of a shallow clone seems to have added every file
                for about, path in zip(files[::2], files[1::2], strict=False):
                    yield Commit(sha, author, subject), path, about.split()[3]

    def _git(self, *arguments: str) -> str:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=", *arguments],
            cwd=self._folder,
            env=self._environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_COMMAND_SECONDS,
            check=True,
        )
        return done.stdout.decode(errors="replace")
