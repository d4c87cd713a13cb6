"""Identify who sent a request, decide whether to admit it, and add the security headers to every response."""

import re
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from riverhead.domain.access import Permission, Person
from riverhead.domain.errors import RiverheadError
from riverhead.domain.text import one_line
from riverhead.runtime.context import Context
from riverhead.server.sessions import person_in_session
from riverhead.server.startup import server_settings
from riverhead.server.tokens import authenticate, has_had_tokens, list_tokens
from riverhead.web.errors import error_response

COOKIE = "riverhead_token"
_MAX_NAME_LENGTH = 200
_FORWARDING_HEADER = re.compile(
    r"via|forwarded.*|x-(forwarded|original|envoy)-.+|.+-(real|client|connecting)-ip|tailscale-.+"
)
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_DEFAULT_MAX_BODY_BYTES = 1024**2
_PUBLIC_PATHS = ("/static/", "/sign-in", "/sign-out")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


def is_forwarded(request: HTTPConnection) -> bool:
    """Return whether a proxy or tunnel passed the request on. nginx adds no header by default, but uses HTTP/1.0."""
    return request.scope["http_version"] == "1.0" or any(map(_FORWARDING_HEADER.fullmatch, request.headers))


class Access:
    """Decides who has access. Settings are read once at start-up; a new or revoked token takes effect at once."""

    def __init__(self, context: Context, address: str) -> None:
        settings = server_settings(context)
        self._context, self._proxy, self._is_local = context, settings.server.proxy, is_loopback(address)
        self.public = urlsplit(settings.public_url or "")
        self.root, self.has_oidc = self.public.path.rstrip("/"), bool(settings.server.oidc.issuer)
        named = [
            *(urlsplit(f"//{host.rpartition('://')[2]}").hostname for host in settings.server.hosts),
            self.public.hostname,
        ]
        self._hosts = {host for host in named if host and not is_loopback(host)}
        self._address = address.lower()
        try:
            self._proxies = [ip_network(each.strip(), strict=False) for each in self._proxy.addresses]
        except ValueError as error:
            raise RiverheadError(f"server.proxy.addresses: {error}") from None
        if bool(self._proxy.header) != bool(self._proxies):
            raise RiverheadError("server.proxy needs both `header` and `addresses` (the proxies to trust)")
        if not (self._proxies or self.has_oidc or any(not token.revoked_at for token in list_tokens(context))):
            remedy = (
                "but nobody can sign in yet. Run `riverhead tokens create NAME`, or set server.oidc or server.proxy"
            )
            if not self._is_local:
                raise RiverheadError(f"other machines can reach the server on {address}, {remedy}")
            if self._hosts:  # it still starts, so that its checks and alerts go on
                context.warn(f"other machines can reach the server at {min(self._hosts)}, {remedy}")

    def needs_sign_in(self, request: HTTPConnection) -> bool:
        is_shared = not self._is_local or bool(self._hosts or self._proxies or self.has_oidc)
        return is_shared or is_forwarded(request) or has_had_tokens(self._context)

    def is_allowed_host(self, request: HTTPConnection) -> bool:
        """Return whether the Host header is allowed. DNS rebinding needs a host name, so an IP address is safe."""
        with suppress(ValueError):
            host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
            if is_loopback(host) or host in self._hosts or host == self._address:
                return True
            return bool(ip_address(host)) and not self._is_local
        return False

    def is_cross_site(self, request: HTTPConnection) -> bool:
        """Return whether a browser sent the request from another site. Other clients send neither header."""
        if site := request.headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        origin = request.headers.get("origin")
        same_site_hosts = {request.headers.get("host", "").lower(), self.public.netloc.lower()} - {""}
        return origin is not None and origin.lower().partition("://")[2] not in same_site_hosts

    def person(self, request: HTTPConnection) -> Person | None:
        if not self.needs_sign_in(request):
            return Person(self._context.actor, frozenset(Permission))
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        holder = authenticate(self._context, secret) if scheme.lower() == "bearer" else None
        return holder or self._person_from_proxy(request) or self._person_from_cookie(request.cookies.get(COOKIE))

    def _person_from_cookie(self, secret: str | None) -> Person | None:
        in_session = person_in_session(self._context, secret) if secret and self.has_oidc else None
        return in_session or (authenticate(self._context, secret) if secret else None)

    def _person_from_proxy(self, request: HTTPConnection) -> Person | None:
        names = request.headers.getlist(self._proxy.header or "")
        if (
            len(names) != 1
            or not request.client
            or not any(ip_address(request.client.host) in n for n in self._proxies)
        ):
            return None
        name = one_line(names[0].encode("latin-1").decode(errors="replace"))[:_MAX_NAME_LENGTH]
        is_admin = name.lower() in map(str.lower, self._proxy.admins)
        return Person(name, frozenset(Permission if is_admin else self._proxy.may)) if name else None


def _is_under(url: str, root: str) -> bool:
    return f"{url.partition('?')[0]}/".startswith(f"{root}/")


def _move_under(root: str, headers: MutableHeaders) -> None:
    """Keep a redirect under the sub-path, and the cookies away from other apps on the same host."""
    if (location := headers.get("location", "")).startswith("/") and not _is_under(location, root):
        headers["location"] = root + location
    for at, (name, value) in enumerate(headers.raw):
        if name == b"set-cookie":
            headers.raw[at] = name, value.replace(b"; Path=/", b"; Path=" + root.encode())


class Guard:
    """Checks each request before its route sees it, and limits the size of its body."""

    def __init__(self, app: ASGIApp, access: Access, limits: Mapping[str, int]) -> None:
        """Wrap an app. `limits` gives the maximum size of a request body in bytes, by path."""
        self._app, self._access, self._limits = app, access, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        root = self._access.root  # a proxy may or may not have taken the sub-path off
        if root and _is_under(scope["path"], root):
            scope = {**scope, "path": scope["path"].removeprefix(root) or "/"}
        if scope["method"] == "HEAD":  # uvicorn leaves the body out
            scope = {**scope, "method": "GET"}
        request, limit, received = Request(scope), self._limits.get(scope["path"], _DEFAULT_MAX_BODY_BYTES), 0
        too_large = HTTPException(413, f"the request is larger than the limit of {limit / 1024**2:g} MiB")

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_SECURITY_HEADERS)
                if root:
                    _move_under(root, headers)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        try:
            if scope["path"] != "/healthz":  # a load balancer may use any host name
                await self._admit(request)
            if int(request.headers.get("content-length") or 0) > limit:
                raise too_large
        except (HTTPException, RiverheadError) as error:
            await error_response(request, error)(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive_within_limit, send_with_headers)

    async def _admit(self, request: Request) -> None:
        path = request.scope["path"]
        if not self._access.is_allowed_host(request):
            raise HTTPException(400, "this host name is not allowed; add it to server.hosts in riverhead.yml")
        if "\0" in path or b"%00" in request.scope["query_string"]:
            raise HTTPException(400, "the URL contains a null character")
        if request.method != "GET" and self._access.is_cross_site(request):
            raise HTTPException(403, "cross-site requests are not allowed to change anything")
        if not path.startswith(_PUBLIC_PATHS):
            request.state.person = await run_in_threadpool(self._access.person, request)
            if request.state.person is None:
                raise HTTPException(401, "this server needs a valid token; create one with `riverhead tokens create`")
