"""Find the bad rows of a symptom in one table, and those of an input that they came from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from riverhead.domain.formats import join_some, plural
from riverhead.domain.tables import TypeClass
from riverhead.investigation.core.rows import Row, choose_link, keys_of
from riverhead.investigation.core.symptoms import Kind, Symptom
from riverhead.investigation.probe import DeadEndError, Probe, all_of, where

_FOLLOWED, _READ = 500, 5_000  # rows
_MOST, _ENOUGH, _DISTINCT = 0.5, 0.4, 0.4


class Lead(NamedTuple):
    """A lead is a symptom whose bad rows have been found."""

    symptom: Symptom
    rows: Sequence[Row]  # a sample, of which duplicates are whole groups
    bad_rows: int
    among: str = ""  # SQL for the rows that those of the step before came from
    is_weak: bool = False  # rows that were always like this could give the same answers
    trail: tuple[str, ...] = ()  # from this table to the failing check's
    share: float = 1  # of that check's bad rows that came this way

    @property
    def node(self) -> str:
        return self.symptom.node


def is_bad(probe: Probe, symptom: Symptom) -> str:
    """Return SQL for whether a row is bad. For duplicates it needs a window, so it may only be selected."""
    node, condition = symptom.node, all_of(symptom.condition)
    if symptom.kind is not Kind.DUPLICATE:
        return condition
    key = ", ".join(probe.column(node, name) for name in symptom.columns)
    return all_of(symptom.condition, f"COUNT(CASE WHEN {condition} THEN 1 END) OVER (PARTITION BY {key}) > 1")


def is_missing(probe: Probe, node: str, column: str, *, or_blank: bool = False) -> str:
    name = probe.column(node, column)
    is_text = or_blank and probe.columns(node)[column].type_class is TypeClass.TEXT
    return f"({name} IS NULL OR LOWER(TRIM({name})) IN ('', 'null'))" if is_text else f"{name} IS NULL"


def query_of(probe: Probe, symptom: Symptom, among: str = "") -> str:
    """Return the query that shows all of a symptom's bad rows."""
    rows = f"FROM {probe.table(symptom.node)} AS t{where(among, symptom.condition)}"
    if symptom.kind is not Kind.DUPLICATE:
        return f"SELECT *\n{rows}"
    key = ", ".join(probe.column(symptom.node, name) for name in symptom.columns)
    indented = rows.replace(" AS t\nWHERE", " AS t\n  WHERE", 1)
    counted = f"SELECT t.*, COUNT(*) OVER (PARTITION BY {key}) AS copies\n  {indented}"
    return f"SELECT *\nFROM (\n  {counted}\n) AS t\nWHERE copies > 1\nORDER BY {key}"


def first_lead(probe: Probe, symptom: Symptom, among: str = "") -> Lead:
    rows, count, _ = _read(probe, symptom, all_of(among, _filter(probe, symptom, among)))
    probe.answer(f"{plural(count, 'row')} {_described(probe, symptom, count)}.", count)
    if not count:
        raise DeadEndError(f"{probe.case.label(symptom.node)} has no such rows any more")
    return Lead(symptom, _followed(rows, symptom), count, among, trail=(symptom.node,))


def related(probe: Probe, lead: Lead, node: str, copies: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """Return the columns that link a lead's rows to those of an input, and SQL that all of these rows meet.

    `copies` has the input's name for each column that is passed on unchanged.
    """
    readable = set(probe.readable(node, copies.values()))
    chosen = choose_link(lead.rows, (name for name, theirs in copies.items() if theirs in readable))
    conditions = (probe.is_in(node, copies[name], (row[name] for row in lead.rows)) for name in chosen)
    return {name: copies[name] for name in chosen}, " AND ".join(conditions)


def next_lead(probe: Probe, lead: Lead, symptom: Symptom, copies: Mapping[str, str]) -> Lead | None:
    """Return the lead in an input if most of the bad rows were already bad there."""
    link, among = related(probe, lead, symptom.node, copies)
    rows, bad_count, count = _read(probe, symptom, among or _filter(probe, symptom, ""), list(link.values()))
    wanted = set(keys_of(lead.rows, list(link)))
    keyed = [pair for pair in zip(keys_of(rows, list(link.values())), rows, strict=True) if pair[0] in wanted]
    bad = [row for _, row in keyed if row["rh_bad"]]
    explained = len({key for key, row in keyed if row["rh_bad"]}) / len(wanted)
    if explained < _ENOUGH:
        which = "few" if bad else "none"
        probe.answer(f"Of the rows that the bad ones come from, {which} {_described(probe, symptom, 2)}.")
        return None
    # Only a sample is followed, and the rows that were read may be only some of those that match it.
    is_sampled = bool(link) and lead.bad_rows > len(lead.rows)
    # If the sample's keys recur, the other rows have mostly the same ones.
    are_distinct = _DISTINCT * len(lead.rows) <= len(wanted)
    scale = lead.bad_rows / len(lead.rows) if is_sampled and are_distinct else 1
    total = round(scale * (len(bad) if count == len(rows) else bad_count))
    about = "" if not is_sampled else "About " if are_distinct else "At least "
    probe.answer(f"{about}{plural(total, 'row')} {_described(probe, symptom, total)} here already.", total)
    share = lead.share * explained
    is_weak = lead.is_weak or not link or len(bad) < _MOST * len(keyed)
    return Lead(symptom, _followed(bad, symptom), total, among, is_weak, (symptom.node, *lead.trail), share)


def read_rows(probe: Probe, node: str, condition: str, first: Sequence[str] = ()) -> list[Row]:
    """Return some of the rows that meet a condition."""
    names = probe.readable(node, first)
    listed = ", ".join(probe.column(node, name) for name in names) or "1"
    sql = f"SELECT {listed}\nFROM {probe.table(node)} AS t\nWHERE {all_of(condition)}\nLIMIT {_READ}"
    return probe.ask(node, sql, names or ["rh_one"])


def _read(probe: Probe, symptom: Symptom, among: str, first: Sequence[str] = ()) -> tuple[list[Row], int, int]:
    """Return some of the rows that meet `among`, the bad ones first, and the numbers of bad ones and of all."""
    node = symptom.node
    names = probe.readable(node, [*symptom.columns, *first])
    listed = "".join(f"{probe.column(node, name)}, " for name in names)
    # In the order of its key, a duplicate stays with its copies.
    key = [probe.column(node, name) for name in symptom.columns if name in names and symptom.kind is Kind.DUPLICATE]
    sql = (
        f"SELECT {listed}rh_bad, SUM(rh_bad) OVER () AS rh_bad_rows, COUNT(*) OVER () AS rh_rows\nFROM (\n"
        f"  SELECT {listed}CASE WHEN {is_bad(probe, symptom)} THEN 1 ELSE 0 END AS rh_bad\n"
        f"  FROM {probe.table(node)} AS t\n  WHERE {among}\n) AS rh_rows\n"
        f"ORDER BY rh_bad DESC, {', '.join(key) or probe.dialect.random}\nLIMIT {_READ}"
    )
    rows = probe.ask(node, sql, [*names, "rh_bad", "rh_bad_rows", "rh_rows"])
    return (rows, int(rows[0]["rh_bad_rows"]), int(rows[0]["rh_rows"])) if rows else ([], 0, 0)


def _followed(rows: Sequence[Row], symptom: Symptom) -> list[Row]:
    bad: list[Row] = [{name: row[name] for name in row if not name.startswith("rh_")} for row in rows if row["rh_bad"]]
    if symptom.kind is not Kind.DUPLICATE:
        return bad[:_FOLLOWED]
    # Pieces from all over the sample, which is in the order of the key.
    step = 50 * -(-len(bad) // _FOLLOWED)
    return [row for start in range(0, len(bad), step) for row in bad[start : start + 50]]


def _filter(probe: Probe, symptom: Symptom, among: str) -> str:
    """Return SQL that all bad rows meet, and few others."""
    node, condition = symptom.node, symptom.condition
    if symptom.kind is not Kind.DUPLICATE:
        return all_of(condition)
    key = [probe.column(node, name) for name in symptom.columns]
    rows = f"{probe.table(node)} AS t{where(among, condition)}"
    # A null equals nothing, so only the first column must match where there are several.
    return all_of(
        condition, f"{key[0]} IN (SELECT {key[0]} FROM {rows}\nGROUP BY {', '.join(key)} HAVING COUNT(*) > 1)"
    )


def _described(probe: Probe, symptom: Symptom, count: int) -> str:
    columns, has = join_some(symptom.columns), "has" if count == 1 else "have"
    if symptom.kind is Kind.DUPLICATE:
        return f"{has} the same {columns} as another"
    if symptom.kind is Kind.ORPHAN and symptom.parent:
        return f"{has} a {columns} that is not in {probe.case.label(symptom.parent[0])}"
    return f"{has} no {columns}" if symptom.kind is Kind.NULL else f"{has} a bad {columns}"
