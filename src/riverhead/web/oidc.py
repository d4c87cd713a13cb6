"""Sign people in with OpenID Connect: the authorization code flow with PKCE, on Authlib."""

import base64
import json
import secrets
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from riverhead.domain.access import Permission
from riverhead.domain.digests import digest
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import truncate
from riverhead.domain.settings import Settings
from riverhead.domain.text import storable
from riverhead.runtime.context import Context
from riverhead.server.sessions import person_of, start_session
from riverhead.web.access import COOKIE, is_loopback
from riverhead.web.answers import redirect
from riverhead.web.forms import sign_in_form
from riverhead.web.links import local_url

_FLOW_SECONDS, _MAX_BACK_LENGTH = 600, 1_500
_CALLBACK = "/sign-in/oidc/callback"


def oidc_router(context: Context, settings: Settings) -> APIRouter:
    oidc, router, home = settings.server.oidc, APIRouter(), (settings.public_url or "").rstrip("/")
    _check(settings, context)
    provider = OAuth().register(
        "provider",
        server_metadata_url=f"{(oidc.issuer or '').rstrip('/')}/.well-known/openid-configuration",
        client_id=oidc.client_id,
        client_secret=context.environ[oidc.secret_variable] if oidc.secret_variable else None,
        client_kwargs={"scope": " ".join(dict.fromkeys(["openid", *oidc.scopes])), "code_challenge_method": "S256"},
    )
    cookie: dict[str, Any] = {"httponly": True, "secure": home.lower().startswith("https:"), "samesite": "lax"}
    issuers = {"iss": {"essential": True, "values": [(oidc.issuer or "").rstrip("/") + end for end in ("", "/")]}}

    def failed(request: Request, error: Exception) -> Response:
        is_refusal = isinstance(error, AuthlibBaseError)
        cause = truncate(str(error), 300) if is_refusal else f"no usable answer came ({type(error).__name__})"
        context.warn(f"a sign-in failed: {cause!r}")
        # Anyone can put a description into the callback's URL, so the page shows none.
        text = "The sign-in was refused or has expired" if is_refusal else "The provider cannot be reached"
        status = HTTPStatus.FORBIDDEN if is_refusal else HTTPStatus.BAD_GATEWAY
        return sign_in_form(request, "/", f"{text}. Try again; the server's log has the cause.", status)

    @router.get("/sign-in/oidc")
    async def start(request: Request, back: str = "/") -> Response:
        # The state, the nonce and the verifier stay in this browser, so that any of several servers can finish.
        flow = request.scope["session"] = {"back": url if len(url := local_url(back)) < _MAX_BACK_LENGTH else "/"}
        state = secrets.token_urlsafe(24)
        try:
            response: Response = await provider.authorize_redirect(request, home + _CALLBACK, state=state)
        except Exception as error:
            return failed(request, error)
        encoded = base64.urlsafe_b64encode(json.dumps(flow).encode()).decode().rstrip("=")
        response.set_cookie(_flow_cookie(state), encoded, _FLOW_SECONDS, **cookie)
        return response

    async def finish(request: Request, state: str) -> Response:
        flow = request.scope["session"] = {}
        with suppress(KeyError, ValueError, TypeError):
            flow |= json.loads(base64.urlsafe_b64decode(request.cookies[_flow_cookie(state)] + "=="))
        try:
            token = await provider.authorize_access_token(request, claims_options=issuers)
            claims = dict(token["userinfo"])
            if not {oidc.groups_claim, "email"} <= claims.keys() and "userinfo_endpoint" in provider.server_metadata:
                claims = dict(await provider.userinfo(token=token)) | claims
        except Exception as error:
            return failed(request, error)
        if Permission.READ not in (person := person_of(claims, oidc)).may:
            return sign_in_form(request, "/", f"{person.name} is in no group that may use this server.")
        length = timedelta(hours=oidc.session_hours)
        secret = await run_in_threadpool(start_session, context, person, length)
        response = redirect(str(flow.get("back")))
        response.set_cookie(COOKIE, secret, int(length.total_seconds()), **cookie)
        return response

    @router.get(_CALLBACK)
    async def callback(request: Request, state: str = "") -> Response:
        response = await finish(request, state)
        response.delete_cookie(_flow_cookie(state))
        return response

    return router


def _flow_cookie(state: str) -> str:
    """Each sign-in has its own cookie, since a person may start them in several tabs."""
    return f"riverhead_flow_{digest(storable(state))[:8]}"


def _check(settings: Settings, context: Context) -> None:
    oidc, issuer = settings.server.oidc, urlsplit(settings.server.oidc.issuer or "")
    if not (oidc.client_id and settings.public_url and (oidc.groups or oidc.emails)):
        raise RiverheadError(
            "server.oidc needs `client_id`, a rule under `groups` or `emails`, and the setting public_url"
        )
    if issuer.scheme != "https" and not is_loopback(issuer.hostname or ""):
        raise RiverheadError("server.oidc.issuer must begin with https://")
    if oidc.secret_variable and not context.environ.get(oidc.secret_variable):
        raise RiverheadError(
            f"the environment variable {oidc.secret_variable}, of server.oidc.secret_variable, is not set"
        )
