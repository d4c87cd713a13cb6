"""Render an impact as Markdown that fits a pull request's comment."""

from collections.abc import Iterator, Sequence

from riverhead.domain.formats import join_some, plural
from riverhead.domain.markdown import as_code, as_text, table
from riverhead.impact.core.results import Impact, NodeChange
from riverhead.impact.core.wording import by_type, diff_lines, kind_text, owners_of, reached_text

MARKER = "<!-- riverhead-impact -->"  # by which a job finds its earlier comment
_MAX_BYTES = 60_000  # GitHub takes 65,536 characters


def as_comment(impact: Impact) -> str:
    """Shorten every list alike until the comment fits."""
    texts = ("\n".join(_lines(impact, most)) + "\n" for most in (30, 10, 3, 1))
    return next(text for text in texts if len(text.encode()) <= _MAX_BYTES)


def _lines(impact: Impact, most: int) -> Iterator[str]:
    def section(title: str, items: Sequence[str]) -> list[str]:
        rest = [f"- and {len(items) - most:,} more"] if len(items) > most else []
        return [f"\n### {title}\n", *(f"- {each}" for each in items[:most]), *rest] if items else []

    yield f"## {impact.verdict}\n"
    yield f"Riverhead compared it with {as_code(f'{impact.project}/{impact.environment}')}."
    yield from section("Risks", [as_text(risk.text) for risk in impact.risks])
    diffs = sorted(impact.diffs(), key=lambda each: not each[1].differs)
    shown = [(name, diff_lines(diff)) for name, diff in diffs]
    yield from section(
        "Data", [as_code(name) + "".join(f"\n  - {as_text(line)}" for line in lines) for name, lines in shown]
    )
    if impact.changes:
        yield "\n### Changes\n"
        yield from table(("changed", "kind", "how", "reaches"), map(_row, impact.changes[:most]))
        yield from [f"\nAnd {plural(len(impact.changes) - most, 'more change')}."] * (len(impact.changes) > most)
    incidents = [
        f"{each.severity.capitalize()}, incident {each.id}: {as_code(each.title)}" for each in impact.incidents
    ]
    yield from section("Open incidents on what it touches", incidents)
    yield from section(
        "Owners to tell", [f"{as_code(o)}: {as_code(join_some(names, 6))}" for o, names in owners_of(impact).items()]
    )
    if reached := by_type(impact.reached()):
        yield f"\n<details><summary>It reaches {', '.join(reached)}</summary>\n"
        yield from (
            f"- {title}: {join_some([as_code(reached_text(e)) for e in found], most)}"
            for title, found in reached.items()
        )
        yield "\n</details>"
    yield from section("Notes", [as_text(note) for note in impact.notes])
    yield f"\n{MARKER}"


def _row(change: NodeChange) -> tuple[str, ...]:
    return (
        as_code(change.name),
        kind_text(change),
        as_text(change.note) if change.note else "",
        ", ".join(by_type(change.affected)),
    )
