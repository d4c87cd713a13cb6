"""Print what a branch changes."""

from collections.abc import Iterator

from rich.text import Text

from riverhead.cli.terminal import console, line, print_sections
from riverhead.domain.formats import join_some, plural
from riverhead.domain.text import one_line
from riverhead.impact.core.results import Flag, Impact
from riverhead.impact.core.wording import by_type, diff_lines, kind_text, owners_of, reached_text

_MAX_CHANGES, _MAX_NAMES = 40, 8


def print_impact(impact: Impact) -> None:
    screen = console()
    colour = "red" if {Flag.BREAKS, Flag.DATA}.intersection(impact.flags) else "yellow" if impact.flags else "green"
    screen.print(
        line((impact.verdict, f"bold {colour}"), (f" Compared with {impact.project}/{impact.environment}.", "dim")),
        soft_wrap=True,
    )
    print_sections(
        screen,
        {
            "Risks": [risk.text for risk in impact.risks],
            "Changes": _changes(impact),
            "Data": _diffs(impact),
            "Open incidents on what it touches": [f"#{e.id} {e.title} ({e.severity})" for e in impact.incidents],
            "Owners to tell": [
                f"{owner}: {join_some(names, _MAX_NAMES)}" for owner, names in owners_of(impact).items()
            ],
            "Notes": impact.notes,
        },
    )


def _changes(impact: Impact) -> Iterator[Text | str]:
    for change in impact.changes[:_MAX_CHANGES]:
        name = one_line(change.name if change.type == "model" else f"{change.type.replace('_', ' ')} {change.name}")
        yield line("    ", (name, "bold"), (f" ({kind_text(change)})", "cyan"), f" {one_line(change.note)}".rstrip())
        for title, found in by_type(change.affected).items():
            names = join_some(list(map(reached_text, found)), 3 if found[0].type == "test" else _MAX_NAMES)
            yield _indented(f"{title}: {names}")
    if len(impact.changes) > _MAX_CHANGES:
        yield f"And {plural(len(impact.changes) - _MAX_CHANGES, 'more change')}; --json lists them all."


def _diffs(impact: Impact) -> Iterator[Text]:
    for name, diff in sorted(impact.diffs(), key=lambda each: not each[1].differs):
        first, *rest = diff_lines(diff)
        yield line("    ", (one_line(name), "bold"), f": {one_line(first)}")
        yield from map(_indented, rest)


def _indented(text: str) -> Text:
    return line(f"        {one_line(text)}")
