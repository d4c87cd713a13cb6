"""What git knows of the project that a run used."""

from msgspec import Struct


class Commit(Struct, frozen=True, omit_defaults=True):
    """A commit that contains a change. It has an author and a message only if it is known to have made the change."""

    sha: str | None = None
    author: str | None = None
    message: str | None = None
    uncommitted: bool = False  # the change was only in the working tree


class Checkout(Struct, frozen=True, omit_defaults=True):
    """The state of the root package's files, by their paths in the project."""

    head: str
    package: str | None = None
    last_commits: tuple[tuple[Commit, tuple[str, ...]], ...] = ()  # each with the files that it was the last to edit
    uncommitted: tuple[str, ...] = ()

    def commits_by_file(self) -> dict[str, Commit]:
        committed = {file: commit for commit, files in self.last_commits for file in files}
        return committed | dict.fromkeys(self.uncommitted, Commit(uncommitted=True))
