"""Handle the forms that turn alerts on and off."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import parse_qsl, urlsplit

from fastapi import APIRouter, Form
from pydantic import BaseModel
from starlette.responses import Response

from riverhead.alerts import switches
from riverhead.alerts.toggles import turn_alerts
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some, plural
from riverhead.domain.pages import Paging
from riverhead.domain.text import storable
from riverhead.reports import tests
from riverhead.web.answers import Notice, ask_first, redirect
from riverhead.web.request import RequestContext, SettingsEditor

router = APIRouter()

_MAX_CHECKS, _MAX_NAMED = 500, 5
_Scope = tuple[str | None, str | None]


class SwitchForm(BaseModel):
    action: Literal["on", "off", "reset", "remove"]
    target: Literal["checks", "selection"] = "selection"
    checks: list[str] = []  # each is a query string with a project, an environment and a name
    all: bool = False  # all that the list's filters match
    sure: bool = False
    select: str = ""
    length: str = ""
    switch: Literal["", "enable", "disable", "mute", "unmute"] = ""  # with `name` or `select`, the one to remove
    name: str = ""
    back: str = "/tests"


@router.post("/switch")
def switch_form(request: SettingsEditor, form: Annotated[SwitchForm, Form()]) -> Response:
    context, select = request.context, storable(form.select).strip() or None
    if form.action == "remove":
        switches.remove_switch(context, form.switch, storable(form.name) or None, select)
        return redirect(form.back, Notice(["The switch is removed."]))
    if form.action == "reset" or (form.target == "selection" and not select):
        if not form.sure:
            return _ask_for_all(request, form)
        if form.action == "reset":
            switches.reset_switches(context)
            return redirect(form.back, Notice(["Only riverhead.yml and dbt's meta now decide which checks alert."]))
    on, until = form.action == "on", switches.parse_end_time(context, None, form.length or None)
    if form.target == "selection":
        return redirect(
            form.back, _notice(turn_alerts(context, on=on, names=(), select=select, until=until), on, until)
        )
    chosen = _matching(request, form.back) if form.all else form.checks
    if not chosen:
        raise RiverheadError("select at least one check first")
    if not form.sure and set(chosen) != set(form.checks):
        question = f"Turn alerts {form.action} for {plural(len(chosen), 'check')}?"
        fields = form.model_dump() | {"checks": chosen, "all": False}
        return ask_first(
            request, "switch", question, ["These are all that match the filters."], f"Alerts {form.action}", fields
        )
    names: dict[_Scope, list[str]] = defaultdict(list)
    for check in (dict(parse_qsl(storable(each))) for each in chosen):
        names[check.get("project"), check.get("env")].append(check.get("name", ""))
    states = []
    for (project, environment), named in names.items():
        scoped = replace(context, project=project, environment=environment)
        states += turn_alerts(scoped, on=on, names=named, select=None, until=until)
    return redirect(form.back, _notice(states, on, until))


def _ask_for_all(request: RequestContext, form: SwitchForm) -> Response:
    listed = switches.list_switches(request.context)
    places = join_some(sorted({f"{each.project}/{each.environment}" for each in listed}), _MAX_NAMED)
    saved = [f"{each.action} {each.name or each.select or 'all'}" for each in listed if each.set_by]
    lines = [f"It applies to the builds, jobs, tests and monitors of {places}."]
    lines += [f"It removes or overrides what people have set: {join_some(saved, 10)}."] * bool(saved)
    question = f"Turn alerts {form.action} for every check{f' for {form.length}' if form.length else ''}?"
    if form.action == "reset":
        question = "Remove every switch that people have set?"
    button = "Remove them" if form.action == "reset" else f"Alerts {form.action}"
    return ask_first(request, "switch", question, lines, button, form.model_dump())


def _matching(request: RequestContext, url: str) -> list[str]:
    filters = dict(parse_qsl(urlsplit(storable(url)).query))
    show: tests.TestFilter = (
        "failing" if filters.get("tab") == "failing" else "flaky" if filters.get("tab") == "flaky" else "all"
    )
    found = tests.list_tests(request.context, show, filters.get("text", "").strip(), Paging(0, _MAX_CHECKS))
    if found.total > _MAX_CHECKS:
        raise RiverheadError(f"at most {_MAX_CHECKS} checks can be ticked at once; use a query under Alerts instead")
    return [each.reference for each in found.items]


def _notice(states: list[switches.CheckAlerts], on: bool, until: datetime | None) -> Notice:
    if not states:
        return Notice(not_done=["The switch is saved, but it matches no check at the moment."])
    end = f" until {until:%Y-%m-%d %H:%M} UTC" if until else ""
    names = [each.name for each in states if bool(each.silenced) != on]
    done = [f"Alerts are {'on' if on else 'off'}{end} for {join_some(names, _MAX_NAMED)}."] * bool(names)
    others = [each.name for each in states if bool(each.silenced) == on]
    why = f"A more specific switch keeps them {'off' if on else 'on'} for {join_some(others, _MAX_NAMED)}."
    return Notice(done, [why] * bool(others))
