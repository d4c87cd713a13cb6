"""Log and read what changed from one run of a node to the next."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, func, or_, select

from riverhead.domain.changes import Change, ChangeKind
from riverhead.domain.commits import Checkout, Commit
from riverhead.domain.definitions import BUILT_TYPES, NodeState
from riverhead.domain.runs import Invocation, Outcome, Result
from riverhead.store.definitions import load_compiled, load_definitions
from riverhead.store.invocations import ResultLinks
from riverhead.store.nodes import NodeTable, StoredNode
from riverhead.store.rows import fetch, insert_rows
from riverhead.store.schema import changes, invocations, nodes, results

NodeRun = tuple[StoredNode, Result, ResultLinks]
_BLANK = dict.fromkeys(column.name for column in changes.c)


def log_changes(
    db: Connection,
    scope_id: int,
    invocation_key: int,
    invocation: Invocation,
    table: NodeTable,
    ran: Iterable[NodeRun],
) -> None:
    """Log the changes that an invocation shows. `ran` are the nodes for which it is the latest run."""
    rows: list[dict[str, Any]] = []
    for node, result, links in ran:
        # A result need not carry SQL. If its definition is the same, so is the SQL as far as we know.
        same = links.definition_id == node.ran_definition_id
        updated = _note_version(
            node, links.definition_id, links.compiled_id or (node.ran_compiled_id if same else None), result.at, rows
        )
        if _counts_all_rows(node, result) and not invocation.request.trial:
            if node.row_count is not None and (result.rows_affected or 0) < node.row_count:
                counts = {"old_value": str(node.row_count), "new_value": str(result.rows_affected)}
                rows.append({"kind": ChangeKind.SHRANK, "node_id": node.id, "at": result.at} | counts)
            updated = replace(updated, row_count=result.rows_affected)
        table.put(updated)
    if invocation.results:
        # These never run by themselves, and take effect with whatever runs next.
        for node in table:
            if node.state == NodeState.LIVE and (
                node.type in ("macro", "source") or node.materialization == "ephemeral"
            ):
                table.put(_note_version(node, node.definition_id, node.compiled_id, invocation.started_at, rows))

    before = _previous_dbt_version(db, scope_id, invocation)
    if before and invocation.dbt_version and before != invocation.dbt_version:
        versions = {"old_value": before, "new_value": invocation.dbt_version}
        rows.append({"kind": ChangeKind.DBT_VERSION, "at": invocation.started_at} | versions)
    if invocation.checkout:
        _add_commits(db, invocation.checkout, rows)
    common = _BLANK | {"scope_id": scope_id, "invocation_key": invocation_key}
    insert_rows(db, changes, (common | row for row in rows))
    table.save()


def log_changes_since(db: Connection, scope_id: int, invocation: Invocation, late: Iterable[NodeRun]) -> None:
    """Log the changes that a late-loaded run reveals: a node's next run, already recorded, may have had other code."""
    rows = []
    for node, result, links in late:
        if links.definition_id in (None, node.ran_definition_id):
            continue
        query = select(results).where(results.c.check_id == links.check_id, results.c.at > result.at)
        following = db.execute(
            query.where(results.c.outcome != Outcome.SKIPPED).order_by(results.c.at).limit(1)
        ).first()
        if following is None or following.definition_id == links.definition_id:
            continue
        row = {"scope_id": scope_id, "node_id": node.id, "kind": ChangeKind.CODE, "at": following.at}
        if db.scalar(select(changes.c.id).filter_by(**row)) is None:
            old = {"old_definition_id": links.definition_id, "old_compiled_id": links.compiled_id}
            new = {"new_definition_id": following.definition_id, "new_compiled_id": following.compiled_id}
            # Where runs use a checkout, the next run's commit may lack an edit that was only in its working tree.
            commit = Commit() if invocation.checkout else None
            rows.append(row | old | new | {"invocation_key": following.invocation_key, "git_commit": commit})
    insert_rows(db, changes, rows)


def load_changes(db: Connection, scope_id: int, after: datetime, of_nodes: Collection[str]) -> list[Change]:
    """Return the changes after a time, oldest first. Code changes are loaded only for `of_nodes` and for macros."""
    query = (
        select(changes, nodes.c.unique_id, nodes.c.type, invocations.c.git_sha, invocations.c.job_run_url)
        .select_from(changes.join(invocations).outerjoin(nodes))
        .where(changes.c.scope_id == scope_id, changes.c.at > after)
        .where(or_(nodes.c.id.is_(None), nodes.c.state == NodeState.LIVE))
    )
    rows = [
        row
        for row in fetch(db, query.order_by(changes.c.at, changes.c.id))
        if row.kind != ChangeKind.CODE or row.type == "macro" or row.unique_id in of_nodes
    ]
    defined = load_definitions(db, (key for r in rows for key in (r.old_definition_id, r.new_definition_id) if key))
    compiled = load_compiled(db, (key for r in rows for key in (r.old_compiled_id, r.new_compiled_id) if key))
    return [
        Change(
            id=row.id,
            kind=row.kind,
            at=row.at,
            unique_id=row.unique_id,
            old=defined.get(row.old_definition_id),
            new=defined.get(row.new_definition_id),
            old_sql=compiled.get(row.old_compiled_id),
            new_sql=compiled.get(row.new_compiled_id),
            old_value=row.old_value,
            new_value=row.new_value,
            commit=row.git_commit or Commit(row.git_sha),
            job_run_url=row.job_run_url,
        )
        for row in rows
    ]


def last_edits(db: Connection, scope_id: int, after: datetime) -> dict[str, datetime]:
    query = select(nodes.c.unique_id, func.max(changes.c.at)).join_from(changes, nodes).group_by(nodes.c.unique_id)
    edited = changes.c.old_definition_id != changes.c.new_definition_id
    return dict(fetch(db, query.where(changes.c.scope_id == scope_id, changes.c.at > after, edited)))


def _add_commits(db: Connection, checkout: Checkout, rows: list[dict[str, Any]]) -> None:
    """Give each change the commit that made it, or else the checkout's head if that surely contains it."""
    sides = ("old_definition_id", "new_definition_id")
    defined = load_definitions(db, (row[side] for row in rows for side in sides if row.get(side)))
    by_file, head = checkout.commits_by_file(), Commit(checkout.head)
    for row in rows:
        old, new = (defined.get(row.get(side, 0)) for side in sides)
        is_edit = old is None or Change(0, row["kind"], row["at"], old=old, new=new).code_changed
        if new and new.original_path and new.package == checkout.package and is_edit:
            row["git_commit"] = by_file.get(new.original_path, head)
        else:  # a config or the compiled SQL may have changed through any file
            row["git_commit"] = Commit() if checkout.uncommitted else head


def _note_version(
    node: StoredNode, definition_id: int | None, compiled_id: int | None, at: datetime, rows: list[dict[str, Any]]
) -> StoredNode:
    """Return the node with the code that it has now run, and add a row to `rows` if that is a change."""
    if (definition_id, compiled_id) == (node.ran_definition_id, node.ran_compiled_id):
        return node
    recompiled = node.type in BUILT_TYPES and node.ran_compiled_id is not None
    if node.state == NodeState.LIVE and (definition_id != node.ran_definition_id or recompiled):
        old = {"old_definition_id": node.ran_definition_id, "old_compiled_id": node.ran_compiled_id}
        new = {"new_definition_id": definition_id, "new_compiled_id": compiled_id}
        rows.append({"kind": ChangeKind.CODE, "node_id": node.id, "at": at} | old | new)
    return replace(node, ran_definition_id=definition_id, ran_compiled_id=compiled_id)


def _counts_all_rows(node: StoredNode, result: Result) -> bool:
    counted = result.outcome is Outcome.PASS and result.rows_affected is not None and result.rows_affected >= 0
    return counted and node.materialization in ("table", "seed")


def _previous_dbt_version(db: Connection, scope_id: int, invocation: Invocation) -> str | None:
    query = select(invocations.c.dbt_version).where(
        invocations.c.scope_id == scope_id,
        invocations.c.finished_at < invocation.finished_at,
        invocations.c.dbt_version.is_not(None),
        ~invocations.c.pull_request,
    )
    version: str | None = db.scalar(query.order_by(invocations.c.finished_at.desc()).limit(1))
    return version
