"""Handle the buttons of the feed, which change several incidents, and ask before a merge."""

import re
from collections import defaultdict
from collections.abc import Iterator
from http import HTTPStatus
from typing import Annotated, Literal
from urllib.parse import parse_qsl, urlsplit

import msgspec
from fastapi import APIRouter, Form
from pydantic import BaseModel
from starlette.responses import Response

from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some, plural
from riverhead.incidents.core.actions import Acknowledge, Action, Assign, Merge, Reopen, Resolve
from riverhead.incidents.placement import check_merge
from riverhead.incidents.triage import Triaged, apply_actions
from riverhead.reports.incidents import Feed, active_ids, incident_views
from riverhead.web.answers import Notice, ask_first, redirect
from riverhead.web.links import Links
from riverhead.web.request import RequestContext, Triager

router = APIRouter()

_MAX_LISTED, _MAX_UNDONE = 20, 300
_MERGING = "It keeps the highest severity and all notes. Only a split takes checks out again."


class TriageForm(BaseModel):
    action: Literal["enter", "acknowledge", "assign", "unassign", "resolve", "reopen", "merge"]
    ids: list[str] = []  # each may hold several, between commas
    all: bool = False  # all that the feed's filters match
    sure: bool = False
    assign_to: str = ""
    into: int | None = None
    back: str = "/incidents"


@router.post("/triage")
def triage_form(request: Triager, form: Annotated[TriageForm, Form()]) -> Response:
    if form.action == "enter":  # the form's first button, which Enter presses
        if not form.assign_to.strip():
            return Response(status_code=HTTPStatus.NO_CONTENT)
        form.action = "assign"
    ticked = [incident_number(each) for packed in form.ids for each in packed.split(",")]
    if not (ids := active_ids(request.context, _feed_of(form.back)) if form.all else ticked):
        raise RiverheadError("select at least one active incident first")
    actions = list(_actions(form, ids))
    if not form.sure and (form.action == "merge" or set(ids) != set(ticked)):
        return ask(request, form, ids)
    done = apply_actions(request.context, actions, all_or_none=False)
    merged = form.action == "merge" and Links.of(request.http).incident(done.incidents[0].id)
    return redirect(merged or form.back, notice_of_triage(done))


def _actions(form: TriageForm, ids: list[int]) -> Iterator[Action]:
    """Yield the assignment that was typed, and then what the button says."""
    if form.action == "unassign" or form.assign_to.strip():
        yield Assign(ids, None if form.action == "unassign" else form.assign_to)
    match form.action:
        case "assign" if not form.assign_to.strip():
            raise RiverheadError("type the name of the assignee first")
        case "acknowledge":
            yield Acknowledge(ids)
        case "resolve":
            yield Resolve(ids)
        case "reopen":
            yield Reopen(ids)
        case "merge":
            yield Merge(ids, form.into)


def ask(request: RequestContext, form: TriageForm, ids: list[int], *more: str) -> Response:
    named, button = list(dict.fromkeys(Merge(ids, form.into).named)), form.action.capitalize()
    question = f"{button} {plural(len(named), 'incident')}"
    if form.action == "merge":
        check_merge(request.context, Merge(ids, form.into))
        question, more = f"{question} into #{form.into or min(named)}", (_MERGING, *more)
    shown = incident_views(request.context, named[:_MAX_LISTED])
    lines = [f"#{e.id} {e.title} ({e.severity}, {e.status}, in {e.project}/{e.environment})" for e in shown]
    lines += [f"And {len(named) - _MAX_LISTED:,} more."] * (len(named) > _MAX_LISTED)
    # The list is fixed now, so that an incident that opens in the meantime is left alone.
    fields = form.model_dump() | {"ids": ",".join(map(str, ids)), "all": False}
    return ask_first(request, "triage", f"{question}?", [*lines, *more], button, fields)


def notice_of_triage(done: Triaged) -> Notice:
    by_text = defaultdict(list)
    for key, event in done.changes:
        by_text["Note added." if event.kind == "note" else event.text].append(f"#{key}")
    lines = [f"{join_some(keys, _MAX_LISTED)}: {text}" for text, keys in by_text.items()]
    resolved = [key for key, event in done.changes if event.kind == "resolved"]
    not_done = list(dict.fromkeys(f"{reason}." for reason in done.unchanged))
    return Notice(lines, not_done, resolved if len(resolved) <= _MAX_UNDONE else [])


def incident_number(text: str) -> int:
    if not (found := re.fullmatch(r"#?([0-9]{1,18})", text.strip())):
        raise RiverheadError(f"invalid incident id '{text}': it must be a number")
    return int(found[1])


def _feed_of(url: str) -> Feed:
    filters = {name: value.strip() for name, value in parse_qsl(urlsplit(url).query) if name not in ("since", "roots")}
    try:
        return msgspec.convert(filters, Feed)
    except msgspec.ValidationError as error:
        raise RiverheadError(f"invalid filters: {error}") from None
