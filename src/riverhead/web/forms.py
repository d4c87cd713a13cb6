"""Handle the forms that mark a metric, and that sign in and out."""

from http import HTTPStatus
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from pydantic import BaseModel
from starlette.responses import HTMLResponse, Response

from riverhead.domain.access import Permission
from riverhead.domain.metrics import Mark
from riverhead.domain.text import storable
from riverhead.metrics.feedback import mark_metric
from riverhead.server.sessions import end_session
from riverhead.server.tokens import authenticate
from riverhead.web.access import COOKIE
from riverhead.web.answers import Notice, ask_first, redirect
from riverhead.web.links import Links
from riverhead.web.render import render
from riverhead.web.request import Triager

router = APIRouter()

_MARKS = {
    Mark.NEW_LEVEL: ("Accept as the new normal", "Values like the latest ones count as normal from now on."),
    Mark.FALSE_ALARM: ("Mark as a false alarm", "The flagged values count as normal, and are learned from."),
}
_SIGNED_IN_SECONDS = 30 * 86_400


class MarkForm(BaseModel):
    id: str
    mark: Literal["new_level", "false_alarm"]
    sure: bool = False
    back: str = "/"


@router.post("/mark")
def mark_form(request: Triager, form: Annotated[MarkForm, Form()]) -> Response:
    button, effect = _MARKS[Mark(form.mark)]
    if not form.sure:
        lines = [effect, "It applies to every series that the same monitor flags, and cannot be undone."]
        return ask_first(request, "mark", f"{button}?", lines, button, form.model_dump())
    mark_metric(request.context, storable(form.id), Mark(form.mark))
    return redirect(form.back, Notice(not_done=request.warnings) if request.warnings else Notice([effect]))


def sign_in_form(request: Request, back: str, problem: str | None, status: int = HTTPStatus.FORBIDDEN) -> Response:
    access = request.app.state.access
    page = render("sign_in.html", to=Links(root=access.root), back=back, problem=problem, has_oidc=access.has_oidc)
    return HTMLResponse(page, status)


@router.get("/sign-in")
def sign_in_page(request: Request, back: str = "/", unsaved: bool = False) -> Response:
    problem = "Nothing was saved, because you are no longer signed in. Sign in, and do it again." if unsaved else None
    return sign_in_form(request, back, problem, HTTPStatus.OK)


@router.post("/sign-in")
def sign_in(request: Request, token: Annotated[str, Form()] = "", back: Annotated[str, Form()] = "/") -> Response:
    holder = authenticate(request.app.state.context, token)
    if holder is None or Permission.READ not in holder.may:
        problem = "This token lacks the 'read' permission." if holder else "This token is unknown or revoked."
        return sign_in_form(request, back, problem)
    response, is_secure = redirect(back), request.headers.get("origin", "").startswith("https://")
    response.set_cookie(COOKIE, token.strip(), _SIGNED_IN_SECONDS, httponly=True, secure=is_secure, samesite="lax")
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    if request.app.state.access.has_oidc:
        end_session(request.app.state.context, request.cookies.get(COOKIE, ""))
    response = redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response
