"""Gather the catalog's page: the resources that match, and where else a name that matches none is found."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from riverhead.catalog.queries.attachments import resources_with_incidents
from riverhead.catalog.queries.search import matching_keys, rows_by_key
from riverhead.catalog.search import ResourceView
from riverhead.domain.pages import Paging
from riverhead.domain.scopes import Scope
from riverhead.eql.tree import compare
from riverhead.reports.incidents import Feed, feed_in
from riverhead.reports.queries import check_index, run_index
from riverhead.reports.resources import columns_of
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes
from riverhead.store.database import Connection
from riverhead.store.lineage import project_index
from riverhead.store.subjects import subject_keys

_MOST = 8
_FEW = Paging(0, _MOST)


class Hit(Struct, frozen=True):
    kind: str  # "incident", "job_run", "tag", "column", "code", or the kind of a check
    name: str
    id: str
    project: str
    environment: str
    resource: str = ""


class Elsewhere(NamedTuple):
    hits: list[Hit]
    is_cut: bool


def broken_above(context: Context, resources: Sequence[ResourceView]) -> set[tuple[str, str, str]]:
    """Return the project, environment and id of those resources that have an active incident upstream.

    A column's table counts as upstream of it.
    """
    found = set()
    with open_scopes(context) as (store, scopes), store.reading() as db:
        for scope in scopes:
            here = [
                each for each in resources if (each.project, each.environment) == (scope.project, scope.environment)
            ]
            if not (here and (failing := set(resources_with_incidents(db, scope.id)))):
                continue
            graph = project_index(db, scope.id).graph
            below = graph.downstream(child for node in failing for child in graph.children(node))
            keys = subject_keys(db, scope.id, {each.parent or each.id for each in here})
            node_of = dict(zip(keys, (row.public_id for row in rows_by_key(db, list(keys.values()))), strict=True))
            for each in here:
                if node_of[each.parent or each.id] in below or (each.parent in failing and not each.incidents):
                    found.add((each.project, each.environment, each.id))
    return found


def find_elsewhere(context: Context, text: str) -> Elsewhere:
    """Look for a name among incidents, checks, runs, tags and the SQL of models."""
    with open_scopes(context) as (store, scopes), store.reading() as db:
        feed = feed_in(db, scopes, Feed("all", text=text), _FEW)
        hits = [
            Hit("incident", f"#{each.id} {each.title}", each.id, each.project, each.environment) for each in feed.items
        ]
        if text.startswith("#"):
            return Elsewhere(hits, is_cut=False)
        keys, total = check_index.check_keys(db, [scope.id for scope in scopes], text, _FEW, all_kinds=True)
        checks = check_index.describe_checks(db, scopes, keys)
        hits += (Hit(c.kind, c.name, c.id, c.project, c.environment, c.resource) for c in map(checks.__getitem__, keys))
        runs = run_index.job_run_page(db, scopes, _FEW, text=text)
        hits += (
            Hit("job_run", f"{run.job_name}, {run.started_at:%Y-%m-%d %H:%M} UTC", run.id, run.project, run.environment)
            for run in runs.items
        )
        tag, now = compare("tags", text), context.clock()
        if matching_keys(db, scopes, tag, now, Paging(0, 1), hide_deprecated=True, worst_first=False)[0]:
            hits.append(Hit("tag", text, text, context.project or "", context.environment or ""))
        hits = hits or [hit for scope in scopes for hit in _in_code(db, scope, text)]
        return Elsewhere(
            hits, max(feed.total, total, runs.total) > _MOST or sum(h.kind == "code" for h in hits) >= _MOST
        )


def _in_code(db: Connection, scope: Scope, text: str) -> Iterator[Hit]:
    """Find a column that the catalog lacks, as `TABLE.COLUMN` or by its name in the SQL of models."""
    table, _, column = text.lower().rpartition(".")
    project, place = project_index(db, scope.id), (scope.project, scope.environment)
    for key in [key for key, node in project.nodes.items() if table in (key.lower(), node.label.lower())]:
        if column in columns_of(db, scope, project, key):
            yield Hit("column", f"{project.nodes[key].label}.{column}", column, *place, key)
    for key in () if table else check_index.nodes_mentioning(db, scope.id, text, _FEW):
        yield Hit("code", project.nodes[key].label, key, *place)
