"""Handle the pages' forms. Each ends in a redirect, so that reloading the page repeats nothing."""

import re
from dataclasses import replace
from http import HTTPStatus
from typing import Annotated, Literal
from urllib.parse import parse_qsl

from fastapi import APIRouter, Form, Request
from pydantic import BaseModel
from starlette.responses import HTMLResponse, RedirectResponse, Response

from riverhead.alerts import switches
from riverhead.domain.access import Permission
from riverhead.domain.errors import RiverheadError
from riverhead.domain.metrics import Mark
from riverhead.domain.text import storable
from riverhead.incidents.core.actions import Acknowledge, Action, Assign, Edit, Merge, Resolve, Split
from riverhead.incidents.triage import triage
from riverhead.metrics.feedback import mark_metric
from riverhead.server.tokens import authenticate
from riverhead.web.access import COOKIE
from riverhead.web.api.write import investigate
from riverhead.web.links import Links, with_query
from riverhead.web.render import render
from riverhead.web.request import SettingsEditor, Triager

router = APIRouter()

CONFIRMATIONS = {
    "ack": "Acknowledged.",
    "assign": "Assigned.",
    "resolve": "Resolved.",
    "note": "Note added to the timeline.",
    "edit": "Saved.",
    "root": "Root cause changed.",
    "merge": "Merged.",
    "split": "The selected findings were moved to this new incident.",
    "investigate": "The investigation has finished.",
    "new_level": "Values like the latest ones count as normal from now on.",
    "false_alarm": "Marked as a false alarm.",
    "switched": "Alert settings saved.",
    "switched_none": "Alert settings saved, but the query matches nothing at the moment.",
}
_LOCAL_PATH = re.compile(r"/(?!/)[\w/.~-]*", re.ASCII)
_SIGNED_IN_SECONDS = 30 * 86_400


class TriageForm(BaseModel):
    action: Literal["ack", "assign", "resolve", "note", "edit", "root", "merge", "split"]
    ids: list[int] = []
    checks: list[str] = []
    assignee: str = ""
    severity: str = ""
    root: str = ""
    ticket_id: str = ""
    ticket_url: str = ""
    into: str = ""
    note: str = ""
    back: str = "/incidents"


class SwitchForm(BaseModel):
    action: Literal["enable", "disable", "mute", "unmute", "reset"]
    target: Literal["checks", "selection"]
    checks: list[str] = []  # each is the query string of the check's page
    select: str = ""
    length: str = ""
    back: str = "/tests"


@router.post("/triage")
def triage_form(request: Triager, form: Annotated[TriageForm, Form()]) -> Response:
    if not form.ids:
        raise RiverheadError("select at least one incident first")
    changed = triage(request.context, _action_of(form))
    return _redirect(f"/incidents/{changed[-1].id}" if form.action in ("merge", "split") else form.back, form.action)


def _action_of(form: TriageForm) -> Action:
    match form.action:
        case "ack":
            return Acknowledge(form.ids, note=form.note)
        case "assign":
            return Assign(form.ids, form.assignee, note=form.note)
        case "resolve":
            return Resolve(form.ids, note=form.note)
        case "merge":
            into = form.into.strip().removeprefix("#")
            if into and not re.fullmatch(r"[0-9]{1,18}", into):
                raise RiverheadError(f"invalid incident id '{into}': it must be a number")
            return Merge(form.ids, int(into) if into else None, note=form.note)
        case "split":
            return Split(form.ids[0], form.checks, note=form.note)
        case "edit":
            return Edit(form.ids, form.severity or None, None, form.ticket_id, form.ticket_url.strip(), note=form.note)
        case "root" | "note":
            return Edit(form.ids, form.severity or None, form.root if form.action == "root" else None, note=form.note)


@router.post("/investigate")
async def investigate_form(request: Triager, id: Annotated[int, Form()]) -> Response:
    incident = await investigate(request, id)
    return _redirect(f"/incidents/{incident.merged_into or incident.id}", "investigate")


@router.post("/mark")
def mark_form(
    request: Triager,
    id: Annotated[str, Form()],
    mark: Annotated[Literal["new_level", "false_alarm"], Form()],
    back: Annotated[str, Form()] = "/",
) -> Response:
    mark_metric(request.context, storable(id), Mark(mark))
    return _redirect(back, mark)


@router.post("/switch")
def switch_form(request: SettingsEditor, form: Annotated[SwitchForm, Form()]) -> Response:
    context, on, mutes = request.context, form.action in ("enable", "unmute"), form.action.endswith("mute")
    until = None if on else switches.parse_end_time(context, None, form.length or None)
    if form.action == "reset":
        switches.reset_switches(context)
    elif form.target == "selection":
        switches.set_switches(context, on=on, mutes=mutes, names=(), select=form.select.strip() or None, until=until)
    elif not form.checks:
        raise RiverheadError("select at least one test first")
    selected = [dict(parse_qsl(storable(check))) for check in form.checks]
    for scope in dict.fromkeys((each.get("project"), each.get("env")) for each in selected):
        names = [each.get("id", "") for each in selected if (each.get("project"), each.get("env")) == scope]
        scoped = replace(context, project=scope[0], environment=scope[1])
        switches.set_switches(scoped, on=on, mutes=mutes, names=names, select=None, until=until)
    return _redirect(form.back, "switched_none" if form.select.strip() and request.warnings else "switched")


@router.get("/sign-in")
def sign_in_page(back: str = "/") -> Response:
    return HTMLResponse(render("sign_in.html", to=Links(), back=back, problem=None))


@router.post("/sign-in")
def sign_in(request: Request, token: Annotated[str, Form()] = "", back: Annotated[str, Form()] = "/") -> Response:
    holder = authenticate(request.app.state.context, token)
    if holder is None or Permission.READ not in holder.may:
        problem = "This token lacks the 'read' permission." if holder else "This token is unknown or revoked."
        return HTMLResponse(render("sign_in.html", to=Links(), back=back, problem=problem), HTTPStatus.FORBIDDEN)
    response, is_secure = _redirect(back, None), request.headers.get("origin", "").startswith("https://")
    response.set_cookie(COOKIE, token.strip(), _SIGNED_IN_SECONDS, httponly=True, secure=is_secure, samesite="lax")
    return response


@router.post("/sign-out")
def sign_out() -> Response:
    response = _redirect("/sign-in", None)
    response.delete_cookie(COOKIE)
    return response


def _redirect(url: str, done: str | None) -> Response:
    """Redirect to a path on this server, never to another site. `done` names the confirmation to show."""
    path, _, query = storable(url).partition("?")
    path = path if _LOCAL_PATH.fullmatch(path) else "/"
    return RedirectResponse(with_query(path, dict(parse_qsl(query)) | {"done": done}), HTTPStatus.SEE_OTHER)
