"""Put an impact into sentences, for the terminal and for Markdown."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from riverhead.domain.formats import join_some, plural
from riverhead.impact.core.results import Affected, ColumnDiff, Diff, Flag, Impact, Kind, NodeChange
from riverhead.incidents.core.investigation_text import segment_text, share_text

_MAX_COLUMNS = 6
_NULL_SHARE, _MEAN_SHARE = 0.02, 0.1
_TYPES = ("model", "snapshot", "exposure", "test", "monitor")
_TABLES = ("model", "seed", "snapshot", "source")


def with_verdict(impact: Impact, *, is_whole: bool, is_shown_by_data: bool) -> Impact:
    """`is_whole` says that all of the branch was seen, and `is_shown_by_data` that its tables show all its edits."""
    risks = Counter(risk.kind for risk in impact.risks)
    diffs = [diff for _, diff in impact.diffs()]
    differing = [diff for diff in diffs if diff.differs]
    altering = [each for each in impact.changes if each.type in (*_TABLES, "macro") and each.kind.alters_data]
    is_altered = bool(altering) or any(each.rows for each in impact.reached() if each.type in _TABLES)
    raised = {*risks, *[Flag.DATA] * bool(differing), *[Flag.CHANGES] * is_altered}
    findings = [
        risks[Flag.BREAKS] and f"breaks {_things(impact, Flag.BREAKS)}",
        differing and f"changes the data of {plural(len(differing), 'table')}",
        risks[Flag.REMOVED_CHECKS] and f"removes or weakens {plural(risks[Flag.REMOVED_CHECKS], 'check')}",
        risks[Flag.PERSONAL_DATA] and f"brings personal data into {plural(risks[Flag.PERSONAL_DATA], 'table')}",
    ]
    if stated := [str(each) for each in findings if each]:
        verdict = f"This branch {', '.join(stated[:-1])}{' and ' if stated[1:] else ''}{stated[-1]}."
        verdict += " The two sides were built from different data." * any(diff.other_data for diff in differing)
    elif is_altered and diffs and is_whole and is_shown_by_data:
        times = ", for the times that both sides have" * any(diff.time_range for diff in diffs)
        verdict = f"The data is the same in the {plural(len(diffs), 'table')} that could be compared{times}."
    elif is_altered:
        tables = {each.resource for each in altering} | {each.id for each in impact.reached() if each.type in _TABLES}
        verdict = f"This branch may change the data of {plural(len(tables), 'table')}."
    elif not is_whole:
        verdict = "Not all of this branch could be checked; see the notes."
    else:
        verdict = "This branch changes no existing data." if impact.changes else "This branch changes nothing."
    return replace(impact, verdict=verdict, flags=tuple(flag for flag in Flag if flag in raised))


def _things(impact: Impact, kind: Flag) -> str:
    types = Counter(risk.resource.partition(".")[0].replace("_", " ") for risk in impact.risks if risk.kind is kind)
    return ", ".join(plural(count, name) for name, count in sorted(types.items()))


def kind_text(change: NodeChange) -> str:
    return "edited" if change.type not in _TABLES and change.kind is Kind.ROWS else change.kind


def by_type(affected: Sequence[Affected]) -> dict[str, list[Affected]]:
    """Group what is reached under headings such as `3 models`."""
    groups: dict[str, list[Affected]] = {name: [] for name in _TYPES}
    for each in affected:
        groups.setdefault(each.type, []).append(each)
    return {plural(len(found), name.replace("_", " ")): found for name, found in groups.items() if found}


def reached_text(each: Affected) -> str:
    return (
        f"{each.name} ({join_some(each.columns)})"
        if each.columns and not each.rows and each.type in _TABLES
        else each.name
    )


def owners_of(impact: Impact) -> dict[str, list[str]]:
    """Return the tables and dashboards that are reached, by owner."""
    owned: dict[str, list[str]] = {}
    for each in sorted(impact.reached(), key=lambda each: each.type != "exposure"):
        for owner in each.owners if each.type not in ("test", "monitor") else ():
            owned.setdefault(owner, []).append(each.name)
    return dict(sorted(owned.items()))


def diff_lines(diff: Diff) -> list[str]:
    """Return what a diff shows. The first line is about its rows."""
    columns = [each for each in diff.columns if each.differs and not _follows_rows(each, diff)]
    lines = [_rows_text(diff), *map(_column_text, columns[:_MAX_COLUMNS])]
    if rest := [each.name for each in columns[_MAX_COLUMNS:]]:
        lines.append(f"Also different: {join_some(rest, _MAX_COLUMNS)}.")
    return [*lines, *_caveats(diff)]


def _follows_rows(column: ColumnDiff, diff: Diff) -> bool:
    """Return whether a column's figures have only moved in step with the number of rows."""
    rows = diff.rows_before, diff.rows_after
    if rows[0] == rows[1] or column.rows_changed or column.type_before != column.type_after:
        return False
    if not all(rows):
        return True
    nulls = (column.nulls_before or 0) / rows[0], (column.nulls_after or 0) / rows[1]
    means = (column.total_before or 0) / rows[0], (column.total_after or 0) / rows[1]
    return abs(nulls[0] - nulls[1]) < _NULL_SHARE and math.isclose(*means, rel_tol=_MEAN_SHARE)


def _rows_text(diff: Diff) -> str:
    before, after = diff.rows_before, diff.rows_after
    text = plural(after, "row") if before == after else f"{before:,} → {plural(after, 'row')}{_percent(before, after)}"
    counts = {
        "added": diff.rows_added,
        "removed": diff.rows_removed,
        "repeated": diff.rows_repeated,
        "changed": diff.rows_changed,
    }
    if moved := [f"{count:,} {word}" for word, count in counts.items() if count]:
        text += f"; by {', '.join(diff.key)}: {', '.join(moved)}"
        if diff.segment and diff.segment_share:
            share = "all" if diff.segment_share == 1 else share_text(diff.segment_share)
            text += f", {share} where {segment_text(diff.segment)}"
    elif diff.rows_unmatched:
        text += f", of which {diff.rows_unmatched:,} changed"
    elif not diff.differs:
        text += ", the same" if diff.key or diff.rows_unmatched == 0 else ", with the same totals"
    return f"{text}."


def _column_text(column: ColumnDiff) -> str:
    if not (column.type_before and column.type_after):
        return f"{column.name}: {'new' if column.type_after else 'removed'}."
    parts = [f"{column.type_before} → {column.type_after}"] if column.type_before != column.type_after else []
    parts += [f"changed in {plural(column.rows_changed, 'row')}"] if column.rows_changed else []
    if column.nulls_before != column.nulls_after:
        parts.append(f"nulls {column.nulls_before:,} → {column.nulls_after:,}")
    before, after = column.total_before, column.total_after
    if before is not None and after is not None and _number(before) != _number(after):
        parts.append(f"total {_number(before)} → {_number(after)}{_percent(before, after)}")
    return f"{column.name}: {'; '.join(parts) or 'its total differs slightly'}."


def _caveats(diff: Diff) -> Iterator[str]:
    if times := diff.time_range:
        ends = (("from", times.start), ("before", times.end))
        span = " and ".join(
            f"{word} {f'{end:%Y-%m-%d %H:%M:%S}'.removesuffix(' 00:00:00')}" for word, end in ends if end
        )
        left_out = f"{plural(times.left_out_before, 'old row')} and {plural(times.left_out_after, 'new row')}"
        yield f"Compared only where {times.column} is {span}, which leaves out {left_out}."
    if diff.other_data:
        yield f"Built from different data: {diff.other_data}."
    if diff.not_compared:
        yield f"Values not compared: {join_some(diff.not_compared, _MAX_COLUMNS)}."


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10_000 or value == int(value) else f"{value:,.5g}"


def _percent(before: float, after: float) -> str:
    if before <= 0:
        return ""
    ratio = after / before
    return f" ({ratio:,.0f} times)" if ratio >= 10 else f" ({ratio - 1:+.1%})" if abs(ratio - 1) >= 0.0005 else ""
