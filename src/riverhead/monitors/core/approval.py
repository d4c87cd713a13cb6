"""Decide which version of a table is trusted, and how an upload-only token's version would change its monitors."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from msgspec.structs import replace

from riverhead.domain.errors import RiverheadError
from riverhead.domain.jinja import is_template, with_braces
from riverhead.domain.monitors import ELEMENTARY, META_KEY, Subject
from riverhead.monitor_types.base import Declaration


class MonitorChange(NamedTuple):
    """A monitor that is added has no `old`, and one that is removed has no `new`."""

    old: Declaration | None
    new: Declaration | None

    @property
    def declaration(self) -> Declaration:
        declaration = self.new or self.old
        assert declaration
        return declaration


def vetted_part(subject: Subject) -> Subject | None:
    """Return the subject without its unvetted tests, or None if its own definition is unvetted."""
    if subject.definition and subject.definition.unvetted:
        return None
    return replace(subject, tests=tuple((key, test) for key, test in subject.tests if not test.unvetted))


def snapshot(subject: Subject) -> Subject:
    """Return the subject without its SQL and its builds, on which no monitor's queries depend."""
    node = subject.definition and replace(subject.definition, code=None, checksum=None, unvetted=False)
    tests = tuple((key, replace(test, unvetted=False)) for key, test in subject.tests)
    return Subject(subject.key, subject.id, subject.label, subject.table, node, tests=tests)


def monitor_changes(old: Sequence[Declaration], new: Sequence[Declaration]) -> list[MonitorChange]:
    """Compare the monitors of one resource. A new id or position in the list is not a change."""
    old_effects, new_effects = [_comparison_key(each) for each in old], [_comparison_key(each) for each in new]
    gone = {each.id: each for each, effect in zip(old, old_effects, strict=True) if effect not in new_effects}
    added = [each for each, effect in zip(new, new_effects, strict=True) if effect not in old_effects]
    changes = [MonitorChange(gone.pop(each.id, None), each) for each in added]
    return changes + [MonitorChange(each, None) for each in gone.values()]


def as_written(subject: Subject) -> dict[str, object]:
    """Return the monitor options in the subject's YAML, keyed by where they are written."""
    places = {
        test.name: {"arguments": with_braces(test.arguments), "config": test.config, "meta": test.meta}
        for _, test in subject.tests
    }
    if node := subject.definition:
        blocks = {"config": node.config, "meta": node.meta, **{f"column {c.name}": c.meta for c in node.columns}}
        for place, block in blocks.items():
            places[place] = {key: value for key, value in block.items() if key.lower() in (META_KEY, ELEMENTARY)}
    return {place: written for place, written in places.items() if written}


def refuse_jinja(written: object, allowed: Set[str] = frozenset()) -> None:
    if any(is_template(text) and text not in allowed for text in texts_in(written)):
        raise RiverheadError("Jinja is not allowed in monitor options that were sent with an upload-only token")


def texts_in(written: object) -> Iterator[str]:
    if isinstance(written, str):
        yield from (written, written.strip())
    elif isinstance(written, dict | list):
        for inner in written.values() if isinstance(written, dict) else written:
            yield from texts_in(inner)


def _comparison_key(declaration: Declaration) -> object:
    """Return what to compare. Invalid options may be valid with other variables, so all their text counts."""
    return declaration.subject.table, declaration.monitor or (declaration.problem, as_written(declaration.subject))
