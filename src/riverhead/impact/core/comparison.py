"""Work out what differs in each node between two sides, what of that is its own doing, and which edits reach it."""

from collections.abc import Collection, Mapping
from functools import cache
from graphlib import TopologicalSorter

from msgspec.structs import replace

from riverhead.domain.builtin_tests import DESCRIPTIONS
from riverhead.domain.definitions import BUILT_TYPES, Definition, ProjectNode
from riverhead.impact.core import templates
from riverhead.impact.core.edits import Edit, Edits
from riverhead.impact.core.sides import Difference, Side, Traced, Version, compare
from riverhead.lineage.exact import OTHER_COLUMNS
from riverhead.lineage.graph import Graph
from riverhead.privacy.core.names import words_in

TABLE_TYPES = BUILT_TYPES | {"source"}
_EVERYTHING = Difference(rows=True)


class Comparison:
    def __init__(self, edits: Edits, built: Collection[str]) -> None:
        self.edits, self._built = edits, built
        self._starts = {key for key, edit in edits.edited.items() if edit.may_alter} | edits.added
        self.graph = Graph({key: node.definition.parents for key, node in edits.new.items()})
        self._touched = self.graph.downstream(self._starts).keys()
        self._versions, self._traced = cache(self._both_versions), cache(self._trace)
        nodes = [self._nodes(at) for at in (0, 1)]
        self.before = Side(nodes[0], edits.adapter, lambda key: self._version(key, 0), edits.places)
        self.after = Side(
            nodes[0] | nodes[1], edits.adapter, lambda key: self._version(key, 1), edits.places, self._same
        )
        self.differences: dict[str, Difference] = {}
        self.own: dict[str, Difference] = {}  # what each edit does to its own node
        self.causes: dict[str, frozenset[str]] = {}  # the edits above a node that reach it
        self.followed: set[str] = set()  # the nodes whose SQL was resolved on both sides
        order = TopologicalSorter({key: sorted(self._touched & set(self.graph.parents(key))) for key in self._touched})
        for key in order.static_order():
            self._compare(key)

    def _compare(self, key: str) -> None:
        definition, is_edited = self.edits.definition(key), key in self._starts
        above = {each: self.differences[each] for each in definition.parents if each in self.differences}
        found: Difference | None
        own: Difference | None
        if key in self.edits.added:
            found = own = Difference(added=frozenset({OTHER_COLUMNS}))
        elif not (above or is_edited):
            return
        elif definition.type in TABLE_TYPES:
            found = self._of_table(key, above, is_edited=is_edited)
            own = self._own(key) if is_edited and found and above else found if is_edited else None
        else:
            found = self._of_reader(key, above)
            own = self._own(key) if is_edited else None
        if own:
            self.own[key] = own
        if found or own:
            self.differences[key] = found or own or _EVERYTHING
            reaching = (self.causes[each] | ({each} & self.own.keys()) for each in above) if found else ()
            self.causes[key] = frozenset[str]().union(*reaching)

    def _of_table(self, key: str, above: Mapping[str, Difference], *, is_edited: bool) -> Difference | None:
        parents = above.values()
        if not is_edited and any(each.rows for each in parents) and not any(e.added or e.removed for e in parents):
            return _EVERYTHING  # there is no need to parse it
        self.followed.add(key)
        return compare(self.before.traced(key).relation, self.after.traced(key).relation)

    def _of_reader(self, key: str, above: Mapping[str, Difference]) -> Difference | None:
        """Return what differs for a node that has no table: a test, an exposure or a metric."""
        definition, altered = self.edits.definition(key), [each for each in above.values() if each.alters]
        names = frozenset(name for each in altered for name in each.changed | each.removed)
        if any(each.rows for each in altered):
            return _EVERYTHING
        if is_builtin(definition):
            return (
                Difference(changed=found)
                if (found := names & (columns_of_test(definition) | {OTHER_COLUMNS}))
                else None
            )
        if definition.type == "test" and above and self._version(key, 1).node.sql and not _has_fail_calc(definition):
            self.followed.add(key)
            before, after = (self._traced(key, side, 1).relation for side in (self.before, self.after))
            if before.rows.shape == after.rows.shape:
                return None
            return Difference(changed=names & words_in(self._version(key, 1).node.sql) or names, rows=not names)
        return Difference(changed=names) if altered else None

    def versions_over_same_parents(self, key: str) -> tuple[Traced, Traced]:
        old, new = (self._traced(key, self.after, at) for at in (0, 1))
        return old, new

    def faults_of(self, key: str) -> tuple[Traced, Traced]:
        """Return a node as each side has it. What is at fault on both is a misreading, since the old one has run."""
        new = self._traced(key, self.after, 1)
        return Traced(new.relation) if key in self.edits.added else self._traced(key, self.before, 0), new

    def _own(self, key: str) -> Difference | None:
        old, new = self.versions_over_same_parents(key)
        return compare(old.relation, new.relation)

    def _trace(self, key: str, side: Side, at: int) -> Traced:
        is_its_own = key in side.nodes and at == (side is self.after)
        return side.traced(key) if is_its_own else side.trace(self._version(key, at))

    def _same(self, key: str) -> Traced | None:
        return None if key in self._touched or key not in self.edits.old else self.before.traced(key)

    def _nodes(self, at: int) -> dict[str, ProjectNode]:
        side = (self.edits.old, self.edits.new)[at]
        return {key: self._version(key, at).node for key in side if side[key].definition.type in TABLE_TYPES}

    def _version(self, key: str, at: int) -> Version:
        versions = self._versions(key)
        return versions[min(at, len(versions) - 1)]

    def _both_versions(self, key: str) -> list[Version]:
        edits, edit = self.edits, self.edits.edited.get(key, Edit())
        old, new = edits.sql(key)
        is_below = not self._touched.isdisjoint(self.graph.parents(key))
        is_generated = is_below and bool(templates.READS_WAREHOUSE.search(edits.source(key)))
        if not (edit.sql or edit.code or (is_generated and key in self._built)):
            old = new = old or new
        sides = [(edits.old[key].definition, old)] if key in edits.old else []
        sides += [(edits.as_before(key), new)] if key in edits.new else []
        versions = []
        for at, (definition, written) in enumerate(sides):
            is_invalid = at and edit.code and templates.has_stray_comma(written) and not templates.has_stray_comma(old)
            sql = None if definition.language == "python" or is_invalid else written
            is_unseen = edit.is_hidden or bool(edit.config) or (edit.may_alter and not (old and new and sql))
            key_columns = definition.unique_key if definition.materialization == "incremental" else None
            deciding = words_in(
                " ".join([key_columns or "", *(t for _, t in templates.conditional_blocks(definition.code))])
            )
            node = replace(ProjectNode.of(definition, sql), unique_id=key)
            versions.append(Version(node, at * is_unseen, frozenset(deciding), is_generated and key not in self._built))
        return versions


def is_builtin(test: Definition) -> bool:
    return test.type == "test" and test.generic_name in DESCRIPTIONS and not test.namespace


def columns_of_test(test: Definition) -> set[str]:
    """Return the words in which a built-in test names columns."""
    return words_in(f"{test.column_name or ''} {test.arguments.get('field', '')} {test.config.get('where', '')}")


def _has_fail_calc(test: Definition) -> bool:
    return str(test.config.get("fail_calc", "count(*)")).lower() != "count(*)"
