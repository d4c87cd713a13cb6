"""Follow marks along both the current lineage and the last trusted one, while changes wait for approval."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from riverhead.domain.definitions import ProjectNode
from riverhead.domain.resources import name_key
from riverhead.lineage.relation import Ref
from riverhead.privacy.core.columns import PersonalColumns
from riverhead.privacy.core.marks import WHOLE_TABLE, Basis, Reason


class UnapprovedColumns(PersonalColumns):
    """A column is personal if it is so now, or if a mark reaches it along the trusted lineage."""

    def __init__(
        self,
        nodes: Mapping[str, ProjectNode],
        adapter: str | None,
        marks: Mapping[Ref, Reason],
        trusted: PersonalColumns,
        old_ids: Mapping[str, str],
    ) -> None:
        """`old_ids` has the trusted id of each node that was renamed."""
        super().__init__(nodes, adapter, marks)
        self._trusted, self._old_ids = trusted, old_ids

    def of_node(self, unique_id: str, columns: Iterable[str]) -> dict[str, Reason]:
        columns = list(columns)
        return _strongest(super().of_node(unique_id, columns), self._held(unique_id, columns))

    def of_query(self, sql: str, parents: Sequence[str], columns: Sequence[str]) -> dict[str, Reason]:
        held = self._trusted.of_query(sql, list(map(self._old_id, parents)), columns)
        return _strongest(super().of_query(sql, parents, columns), held)

    def read_by(self, sql: str | None, tables: Sequence[str], words: Collection[str] = ()) -> Basis | None:
        held = self._trusted.read_by(sql, list(map(self._old_id, tables)), words)
        return max(filter(None, (super().read_by(sql, tables, words), held)), default=None)

    def has_any(self) -> bool:
        return super().has_any() or self._trusted.has_any()

    def unmasked(self) -> dict[str, dict[str, Reason]]:
        """Return, by node, the columns that are personal only by the trusted lineage."""
        trusted, found = self._trusted, {}
        trusted._trace_back(trusted.nodes)
        for unique_id in sorted(self.nodes):
            if (old_id := self._old_id(unique_id)) not in trusted._below_marks:
                continue
            names = set(self.known_columns(unique_id))
            if self._flow.lineage.knows_all_columns(unique_id):
                names.update(map(name_key, self._flow.lineage.columns(unique_id)))
            else:
                names.update(trusted._names_above(old_id), [WHOLE_TABLE] * trusted.is_declared_whole(old_id))
            current = super().of_node(unique_id, names)
            held = self._held(
                unique_id, sorted(name for name in names if not (name in current and current[name].basis))
            )
            if held := _strongest({}, held):
                found[unique_id] = held
        return found

    def _held(self, unique_id: str, columns: Collection[str]) -> dict[str, Reason]:
        """Return the trusted reasons for a node's columns. A column that was added since has none."""
        trusted, old_id = self._trusted, self._old_id(unique_id)
        held = trusted.of_node(old_id, columns)
        if held and old_id in trusted.nodes and trusted._flow.lineage.knows_all_columns(old_id):
            known = trusted.known_columns(old_id)
            return {name: why for name, why in held.items() if why.basis is Basis.MARKED or name_key(name) in known}
        return held

    def _old_id(self, unique_id: str) -> str:
        return self._old_ids.get(unique_id, unique_id)


def _strongest(current: dict[str, Reason], held: Mapping[str, Reason]) -> dict[str, Reason]:
    floor = {name: max(reason.basis, Basis.GUESSED) for name, reason in current.items()}
    return current | {name: reason for name, reason in held.items() if reason.basis > floor.get(name, Basis.GUESSED)}
