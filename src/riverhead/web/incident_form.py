"""Handle the form of an incident's page. Every button also saves what was typed, and an error gives that back."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Annotated, Literal

import anyio
from fastapi import APIRouter, Form
from pydantic import BaseModel
from starlette.responses import Response

from riverhead.alerts.tickets import open_ticket
from riverhead.domain.errors import RiverheadError, StoreError
from riverhead.incidents.core.actions import Acknowledge, Action, Assign, Edit, Merge, Reopen, Resolve, Split
from riverhead.incidents.detail import IncidentDetail
from riverhead.incidents.placement import check_merge
from riverhead.incidents.triage import apply_actions
from riverhead.incidents.views import IncidentView
from riverhead.reports.incidents import incident_views
from riverhead.web.answers import Notice, redirect
from riverhead.web.api.write import investigate
from riverhead.web.links import Links
from riverhead.web.pages import render_incident
from riverhead.web.request import RequestContext, Triager
from riverhead.web.triage_form import TriageForm, ask, incident_number, notice_of_triage

router = APIRouter()

_FIELDS = {"assignee": "assignee", "severity": "severity", "ticket_id": "ticket ID", "ticket_url": "ticket URL"}


class IncidentForm(BaseModel):
    action: Literal["save", "acknowledge", "resolve", "reopen", "split", "free", "investigate"] = "save"
    tracker: str = ""  # the button that opens a ticket sends this
    checks: list[str] = []
    assignee: str = ""
    was_assignee: str = ""  # what the page showed
    severity: str = ""
    was_severity: str = ""
    ticket_id: str = ""
    was_ticket_id: str = ""
    ticket_url: str = ""
    was_ticket_url: str = ""
    root: str = ""
    into: str = ""
    note: str = ""

    def typed(self) -> dict[str, str]:
        """Return the fields that the person has changed."""
        values = self.model_dump()
        names = [*_FIELDS, "root", "into", "note"]
        return {n: values[n].strip() for n in names if values[n].split() != values.get(f"was_{n}", "").split()}


@router.post("/incidents/{key}")
def incident_form(request: Triager, key: int, form: Annotated[IncidentForm, Form()]) -> Response:
    [incident], to, typed = incident_views(request.context, [key]), Links.of(request.http), form.typed()
    try:
        into = incident_number(typed["into"]) if "into" in typed else None
        if into is not None:
            check_merge(request.context, Merge([key], into))
        actions, notice, shown = [*_edits(form, incident), *_pressed(form, key)], Notice(), incident.merged_into or key
        if actions:
            done = apply_actions(request.context, actions, all_or_none=True)
            notice, shown = notice_of_triage(done), done.incidents[-1].id if form.action == "split" else shown
    except RiverheadError as error:
        if isinstance(error, StoreError):
            raise
        response = render_incident(request, key, (), typed | {"checks": form.checks}, str(error))
        response.status_code = HTTPStatus.BAD_REQUEST
        return response
    if into is not None:
        return ask(request, TriageForm(action="merge", into=into, back=to.here() or ""), [key], *notice.done)
    with _noting_errors(notice):  # what was typed is saved by now
        if form.action == "investigate":
            shown = _investigate(request, key, notice)
        elif form.tracker:
            url = open_ticket(request.context, key, form.tracker).ticket_url
            notice.done += [f"The ticket is {url}"] if url else []
            notice.not_done += [f"Note: {each}." for each in request.warnings]
    if not (notice.done or notice.not_done):
        notice.not_done.append("These changes were already saved." if typed else "No field was changed.")
    return redirect(to.incident(str(shown)) or "/", notice)


def _edits(form: IncidentForm, incident: IncidentView) -> Iterator[Action]:
    ids, typed = [int(incident.id)], form.typed()
    for name in _FIELDS.keys() & typed.keys():
        if (current := getattr(incident, name) or "") == typed[name]:
            del typed[name]
        elif current.split() != getattr(form, f"was_{name}").split():
            raise RiverheadError(
                f"someone has changed the {_FIELDS[name]} to '{current}' in the meantime. To replace that, save again"
            )
    if "assignee" in typed:
        yield Assign(ids, typed["assignee"])
    fields = map(typed.get, ("severity", "root", "ticket_id", "ticket_url"))
    if (edit := Edit(ids, *fields, note=typed.get("note"))) != Edit(ids):
        yield edit


def _pressed(form: IncidentForm, key: int) -> list[Action]:
    actions: dict[str, Action] = {
        "acknowledge": Acknowledge([key]),
        "resolve": Resolve([key]),
        "reopen": Reopen([key]),
        "split": Split(key, form.checks),
        "free": Edit([key], root=""),
    }
    return [actions[form.action]] if form.action in actions else []


@contextmanager
def _noting_errors(notice: Notice) -> Iterator[None]:
    try:
        yield
    except StoreError:
        raise
    except RiverheadError as error:
        notice.not_done.append(f"Error: {error}.")


def _investigate(request: RequestContext, key: int, notice: Notice) -> str:
    """Add what came of an investigation to a notice, and return the id of the incident that has the findings now."""
    incident: IncidentDetail = anyio.from_thread.run(investigate, request, key)
    if (found := incident.investigation) and found.is_confirmed:
        notice.done.append("The investigation has confirmed the cause.")
    else:
        notice.not_done.append(f"The investigation was {found.state}. {found.reason}" if found else "It found nothing.")
    return incident.merged_into or incident.id
