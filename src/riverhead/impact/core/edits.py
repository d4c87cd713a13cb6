"""Find the nodes that a branch has edited, and give both sides' SQL in a form that can be compared."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.changes import Change
from riverhead.domain.definitions import BUILT_TYPES, TEST_TYPES, Definition, Node
from riverhead.impact.core import templates
from riverhead.lineage.graph import reachable
from riverhead.lineage.parser import parse_query
from riverhead.runs.core.renames import find_renames

PLACE = frozenset({"database", "schema", "target_database", "target_schema"})
_COMPUTED_PLACE = re.compile(r"(?:database|schema)\s*=[^,\n]*(?:target|var\s*\(|\w\s*\()")
# These say how a table is stored, or who may read it.
_PHYSICAL_CONFIG = frozenset(
    "cluster_by indexes sort sort_type dist grants labels tblproperties "
    "query_tag snowflake_warehouse transient unlogged automatic_clustering copy_grants on_configuration_change "
    "contract quoting packages lookback batch_size concurrent_batches event_time static_analysis".split()
)
_DESCRIPTIVE = ("description", "tags", "meta", "columns", "owners", "group_name", "access", "url", "label")
_FRESHNESS = ("warn_after", "error_after", "loaded_at_field", "freshness_filter")
_LIMITS = ("severity", "warn_if", "error_if")
_NO_TIME = datetime.min.replace(tzinfo=UTC)


class Edit(NamedTuple):
    """How a node that both sides have differs in itself."""

    code: bool = False
    sql: bool = False  # its compiled SQL, for a reason other than the run or the environment
    config: tuple[str, ...] = ()
    macros: tuple[Definition, ...] = ()
    is_hidden: bool = False  # something has changed that the compiled SQL does not show
    described: tuple[str, ...] = ()  # the properties that change no data

    @property
    def may_alter(self) -> bool:
        return self.code or self.sql or bool(self.config) or self.is_hidden


class Edits:
    """The two sides of a comparison. A renamed test is known on both by its new id."""

    def __init__(
        self,
        old: Mapping[str, Node],
        new: Mapping[str, Node],
        adapter: str | None,
        by_environment: Mapping[str, Collection[str]],
        *,
        dbt_changed: bool,
    ) -> None:
        """`by_environment` has, for each node, the settings that the branch takes from its target or variables."""
        tests = [
            [node.definition for key, node in own.items() if key not in other and node.definition.type in TEST_TYPES]
            for own, other in ((old, new), (new, old))
        ]
        renames = find_renames(*tests)
        self.old, self.new = {renames.get(key, key): node for key, node in old.items()}, new
        self.adapter, self._by_environment, self._dbt_changed = adapter, by_environment, dbt_changed
        self.added, self.removed = new.keys() - self.old.keys(), self.old.keys() - new.keys()
        macros = [key for key, node in (self.old | dict(new)).items() if node.definition.type == "macro"]
        self.macros = {key for key in macros if self._code(self.old, key) != self._code(new, key)}
        built = [node.definition for node in (*old.values(), *new.values()) if node.definition.type in BUILT_TYPES]
        self.places = {name.lower() for each in built for name in (each.database, each.schema) if name}
        self._place = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(self.places)[::-1]))})(?![^\W_])", re.I)
        self._called, self.source, self.sql = cache(self._calls), cache(self._source), cache(self._comparable_sql)
        self.by_target: set[str] = set()  # the nodes whose SQL differs between the environments
        pairs = ((key, self._edit(key)) for key in new if key in self.old and new[key].definition.type != "macro")
        self.edited = {key: edit for key, edit in pairs if edit.may_alter or edit.described}

    def definition(self, key: str) -> Definition:
        return (self.new.get(key) or self.old[key]).definition

    def macros_of(self, key: str) -> set[str]:
        """Return the macros that a node calls on either side, directly or not."""
        direct = (macro for side in (self.old, self.new) if key in side for macro in side[key].macros)
        return {macro for each in direct for macro in self._called(each)}

    def _edit(self, key: str) -> Edit:
        old, new = self.old[key].definition, self.new[key].definition
        change, is_test = Change(0, "", _NO_TIME, key, old, new), new.type in TEST_TYPES
        ignored = _PHYSICAL_CONFIG.union(self._by_environment.get(key, ())) if old.config != new.config else ()
        config = change.config_changes(dbt_changed=self._dbt_changed) if ignored else []
        if is_test:
            config = [name for name in config if name != "alias" and name not in PLACE]
            config += (n for n in _LIMITS if (getattr(old, n) or "").lower() != (getattr(new, n) or "").lower())
        elif _COMPUTED_PLACE.search(new.code or ""):  # dbt keeps only what a call of config() has rendered to
            config = [name for name in config if name not in PLACE]
        elif new.type == "source":
            config = []
        code = self._has_moved(key) if new.type == "source" else change.code_changed
        changed = sorted(self.macros_of(key) & self.macros) if self.macros else []
        changed += (each for each in self.macros if f".materialization_{new.materialization}_" in each)
        fields = () if is_test else (*_DESCRIPTIVE, *_FRESHNESS, *["parents"] * (new.type not in BUILT_TYPES))
        return Edit(
            code,
            self._sql_changed(key, is_intended=code or bool(changed)),
            tuple(name for name in dict.fromkeys(config) if name not in ignored),
            tuple(map(self.definition, changed)),
            bool(code or changed) and self._is_hidden(key, changed),
            tuple(name for name in fields if getattr(old, name) != getattr(new, name)),
        )

    def _has_moved(self, key: str) -> bool:
        """Return whether a source names another table, and not merely the same one of another environment."""
        old, new = self.old[key].definition, self.new[key].definition
        parts = {"database": "database", "schema": "schema", "table_name": "identifier"}
        compared = (field for field, setting in parts.items() if setting not in self._by_environment.get(key, ()))
        return any(self._placeless(getattr(old, name)) != self._placeless(getattr(new, name)) for name in compared)

    def _is_hidden(self, key: str, macros: Collection[str]) -> bool:
        """Return whether an edit lies where a build need not show it: in a hook, or under a condition."""
        old, new = self.old[key].definition, self.new[key].definition
        blocks = [templates.conditional_blocks(each.code) for each in (old, new)]
        text = f"{new.config} {blocks[1]}"
        callers = (each for each in self.macros_of(key) if not self._called(each).isdisjoint(macros))
        is_called = any(re.search(rf"\b{re.escape(each.rpartition('.')[2])}\s*\(", text) for each in callers)
        return blocks[0] != blocks[1] or is_called or any(".materialization_" in each for each in macros)

    def _sql_changed(self, key: str, *, is_intended: bool) -> bool:
        old, new = self.old[key].compiled_code, self.new[key].compiled_code
        if not (old and new):
            return is_intended
        if self.definition(key).language == "python" or old == self._in_old_names(key, new):
            return False
        source = self.source(key)
        if templates.READS_ENVIRONMENT.search(source):
            self.by_target.add(key)
        before, after = (self._placeless(sql).split() for sql in self.sql(key))
        if before == after or is_intended:
            return is_intended and self.sql(key)[0] != self.sql(key)[1]
        if not (key in self.by_target or templates.READS_WAREHOUSE.search(source) or "is_incremental" in source):
            return True
        # A new value of a var replaces words, while a condition on the run adds or drops some.
        return bool(templates.READS_VARIABLE.search(source)) and len(before) == len(after)

    def _comparable_sql(self, key: str) -> tuple[str | None, str | None]:
        """Return the old SQL and the new, both with the old names of tables, and without what the run has put in."""
        sides = [side.get(key) for side in (self.old, self.new)]
        texts = []
        for node in sides:
            sql = node and node.compiled_code and templates.unwrapped(node.compiled_code, node.definition.code or "")
            if sql and templates.READS_CLOCK.search(self.source(key)):
                sql = templates.without_run_times(sql, self.source(key))
            texts.append(sql)
        old, new = texts[0], texts[1] and self._in_old_names(key, texts[1])
        if old and new and old != new:
            codes = self._code(self.old, key), self._code(self.new, key)
            shorter = templates.without_blocks(old, codes[0]), templates.without_blocks(new, codes[1])
            if shorter != (old, new) and all(parse_query(sql, self.adapter) for sql in shorter):
                return shorter
        return old or None, new or None

    def _in_old_names(self, key: str, sql: str) -> str:
        names = {}
        for each in reachable([key], lambda at: self._tables_in(at, is_reader=at == key)):
            if each in self.old and (old := self.old[each].definition.relation_name):
                names[self.new[each].definition.relation_name or old] = old
        for name in sorted(names, key=len, reverse=True):
            sql = sql.replace(name, names[name])
        return sql

    def _tables_in(self, key: str, *, is_reader: bool) -> Iterator[str]:
        definition = self.new[key].definition
        if is_reader or definition.materialization == "ephemeral":
            yield from (parent for parent in definition.parents if parent in self.new)

    def as_before(self, key: str) -> Definition:
        """Return the branch's definition of a node, in the place that the node has in the environment."""
        new = self.new[key].definition
        if key not in self.old or not (old := self.old[key].definition).relation_name or not new.relation_name:
            return new
        return replace(new, database=old.database, schema=old.schema, table_name=old.table_name)

    def _placeless(self, text: str | None) -> str:
        return self._place.sub("", text or "") if self.places else text or ""

    def _source(self, key: str) -> str:
        """Return a node's templates on both sides, with those of its macros."""
        keys = [key, *sorted(self.macros_of(key))]
        texts = (self._code(side, each) for each in keys for side in (self.old, self.new))
        return "\n".join([*dict.fromkeys(filter(None, texts)), str(self.definition(key).arguments)])

    def _calls(self, macro: str) -> frozenset[str]:
        sides = (self.old, self.new)
        return frozenset(reachable([macro], lambda at: (m for side in sides if at in side for m in side[at].macros)))

    @staticmethod
    def _code(side: Mapping[str, Node], key: str) -> str | None:
        return side[key].definition.code if key in side else None
