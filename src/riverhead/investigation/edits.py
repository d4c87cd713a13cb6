"""Test the edits that were made between a check's last pass and its failure, by running the old code again."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from riverhead.domain.errors import UnreachableError, WarehouseError
from riverhead.domain.formats import join_some, plural
from riverhead.domain.incidents import GroupedFinding
from riverhead.domain.investigations import Trouble
from riverhead.incidents.core import costs
from riverhead.incidents.core.edits import CodeEdit
from riverhead.investigation.core.origins import Origin
from riverhead.investigation.probe import DeadEndError, Probe
from riverhead.investigation.rebuild import Rebuild
from riverhead.lineage.graph import reachable
from riverhead.lineage.relation import Certainty

_NEXT_TO_NONE, _MOST = 0.05, 0.8
_MAX_SINGLED_OUT = 4
_TIME_SHARE = 0.5  # of what is left, since the walk can go on without an answer


class Figure(NamedTuple):
    """A figure is one number that shows a symptom."""

    name: str
    sql: str  # a query that gives it
    # From its values with the old code and with the new: the part of the symptom that the new code accounts for.
    share: Callable[[float, float], float | None]


class Edits:
    def __init__(self, probe: Probe, finding: GroupedFinding) -> None:
        self._probe, self._finding, self._case = probe, finding, probe.case
        self.cleared: set[str] = set()
        self.untested: set[str] = set()
        self.note = ""  # about edits that account for a part of the symptom

    @property
    def are_made(self) -> bool:
        return bool(self._edited)

    def of(self, node: str) -> CodeEdit | None:
        return self._case.evidence.edit(node, self._finding)

    def cause(self, figure: Figure, read: list[str]) -> Origin | None:
        """Return the edit without which a figure of these tables is sound. All are reverted first, then each alone."""
        graph = self._case.lineage.graph
        upstream = graph.upstream(read)
        edited = {author: [each for each in nodes if each in upstream] for author, nodes in self._edited.items()}
        edited = {
            author: edited[author] for author in sorted(edited, key=lambda key: upstream.get(key, 0)) if edited[author]
        }
        if not edited:
            return None
        changes = {node: edit.change for nodes in edited.values() for node in nodes if (edit := self.of(node))}
        rebuild = Rebuild(self._probe, changes, read)
        attempts = [list(edited), *([author] for author in list(edited)[:_MAX_SINGLED_OUT] if len(edited) > 1)]
        for authors in attempts:
            nodes = [node for author in authors for node in edited[author]]
            found = self._compare(rebuild, figure, nodes, authors)
            if not found or (share := figure.share(*found[0])) is None:
                self.untested.update(authors)
            elif share >= _MOST and len(authors) == 1:
                return self._origin(authors[0], nodes[0], figure, *found)._replace(trail=self._path(nodes[0], read[0]))
            elif share >= _MOST:
                continue
            elif share > _NEXT_TO_NONE:
                self.note = f"The edit of {self._names(authors)} accounts for about {share:.0%} of it."
            elif len(authors) == len(edited):
                self.cleared.update(authors)
            if len(authors) == len(edited) and found:
                break
        return None

    def cause_of_lost_column(self, node: str, column: str) -> Origin | None:
        """Return a model's edit if its table lacks a column that the old code had."""
        edit = self.of(node)
        if not (edit and edit.change.code_changed and edit.old and column in edit.old.columns):
            return None
        text = f"{edit.note} Its table no longer has {column}."
        is_gone = node in self._case.tables and column not in self._probe.columns(node)
        return Origin(node, Trouble.EDIT, text, column, since=edit.change.at) if is_gone else None

    @cached_property
    def _edited(self) -> dict[str, list[str]]:
        """Return each edited model with those whose SQL it changed, which differ if it is an ephemeral one."""
        nodes, found = self._case.lineage.nodes, dict[str, list[str]]()

        def inside(key: str) -> list[str]:
            return [each for each in nodes[key].parents if each in nodes and nodes[each].materialization == "ephemeral"]

        for key, node in nodes.items():
            edit = self.of(key) if node.type == "model" and node.materialization != "ephemeral" else None
            # SQL that moved with no edit is a symptom.
            authors = (k for k in reachable([key], inside) if (each := self.of(k)) and each.prior != costs.CHANGED_SQL)
            if edit and edit.change.old_sql != edit.change.new_sql and (author := next(authors, None)):
                found.setdefault(author, []).append(key)
        return found

    def _compare(
        self, rebuild: Rebuild, figure: Figure, nodes: list[str], authors: Sequence[str]
    ) -> list[tuple[float, float]] | None:
        """Return the figure, and the rows of the first edited model, with the old code and with the new."""
        try:
            both = (
                f"SELECT ({figure.sql}\n) AS rh_figure, (SELECT COUNT(*) FROM {self._probe.table(nodes[0])}) AS rh_rows"
            )
            versions = enumerate(rebuild.query(both, reverted) for reverted in (nodes, []))
            sql = "\nUNION ALL\n".join(
                f"SELECT {at} AS rh_version, t.* FROM (\n{each}\n) AS t" for at, each in versions
            )
            rows = self._probe.ask(nodes[0], sql, ["version", "figure", "rows"], share=_TIME_SHARE)
        except UnreachableError:
            raise
        except (WarehouseError, DeadEndError):
            return None
        old, new = sorted(rows, key=lambda row: row["version"])
        found = [(float(old[name] or 0), float(new[name] or 0)) for name in ("figure", "rows")]
        self._probe.answer(f"Without the edit of {self._names(authors)}, {_moved(figure, *found[0])}.")
        return found

    def _origin(
        self, author: str, node: str, figure: Figure, values: tuple[float, float], rows: tuple[float, float]
    ) -> Origin:
        edit, (before, after) = self.of(node), map(round, rows)
        assert edit
        count = f"{self._case.label(node)} has {plural(after, 'row')}"
        if before == after:
            count += " either way."
        else:
            actor = "a join" if any("join" in kind for kind in edit.added | edit.removed) else "the edit"
            count += f" and had {before:,}: {actor} {'drops' if after < before else 'adds'} {abs(after - before):,}."
        effect = "" if values == rows else f"With the old code on the same inputs, {_moved(figure, *values)}."
        text = " ".join(filter(None, [(self.of(author) or edit).note, effect, count]))
        query = self._difference(node, edit, has_lost=after < before)
        return Origin(
            author, Trouble.EDIT, text, since=edit.change.at, bad_rows=abs(after - before) or None, query=query
        )

    def _difference(self, node: str, edit: CodeEdit, *, has_lost: bool) -> str | None:
        """Return the query for the rows that an edit has dropped, or else for those that it has changed or added."""
        found = {name: edit.old.find(name) if edit.old else None for name in self._probe.readable(node)}
        names = [
            self._probe.column(node, name) for name, hit in found.items() if hit and hit[0] is not Certainty.ABSENT
        ]
        rebuild, rows = (
            Rebuild(self._probe, {node: edit.change}, [node]),
            f"SELECT {', '.join(names)} FROM {self._probe.table(node)} AS t",
        )
        old, new = (f"SELECT * FROM (\n{rebuild.query(rows, reverted)}\n) AS t" for reverted in ([node], []))
        operator = self._probe.dialect.except_distinct
        return f"\n{operator}\n".join([old, new] if has_lost else [new, old]) if names else None

    def _path(self, start: str, end: str) -> tuple[str, ...]:
        """Return the shortest way down from one table to another, or the first alone if there is none."""
        graph, path = self._case.lineage.graph, [start]
        distance = graph.upstream([end])
        while path[-1] != end and path[-1] in distance:
            path.append(min((each for each in graph.children(path[-1]) if each in distance), key=distance.__getitem__))
        return tuple(each for each in path if each in self._case.tables)

    def _names(self, authors: Sequence[str]) -> str:
        return join_some([self._case.label(each) for each in authors])


def bad_rows(query: str, observed: int | None) -> Figure:
    """Return the figure of the rows that a query finds. The old code may give others, which a table never got."""

    def share(old: float, new: float) -> float | None:
        return (new - old) / min(new, observed or new) if new else None

    return Figure("the count of bad rows", f"SELECT COUNT(*) FROM (\n{query}\n) AS rh_bad", share)


def moved(name: str, sql: str, least: float, direction: int = 0) -> Figure:
    """Return a figure that a monitor found off. An edit accounts for that if it changes the figure by this share."""

    def share(old: float, new: float) -> float | None:
        change = (new - old) / max(abs(old), abs(new), 1e-300)
        change = change * direction if direction else abs(change)
        return 1 if change >= least else 0 if change < least / 10 else None

    return Figure(name, sql, share)


def _moved(figure: Figure, old: float, new: float) -> str:
    before, after = (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" for value in (old, new))
    return f"{figure.name} is {before} " + ("too" if old == new else f"instead of {after}")
