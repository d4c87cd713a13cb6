"""Build links: URLs in the web app, and anchors in a static report."""

import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import parse_qsl, urlencode

from riverhead.domain.text import storable

if TYPE_CHECKING:
    from starlette.requests import Request

_LOCAL_PATH = re.compile(r"/(?!/)[\w/.~-]*", re.ASCII)


class Scoped(Protocol):
    @property
    def project(self) -> str: ...
    @property
    def environment(self) -> str: ...


class Links:
    """Builds the app's URLs. An id goes in the query string, since a path would not keep its slashes and dots."""

    def __init__(self, path: str = "/", query: Mapping[str, str] | None = None, root: str = "") -> None:
        self.root = root  # the sub-path that the app is served under
        self._path, self._query = path, dict(query or {})
        self.scope = {name: self._query[name] for name in ("project", "env") if self._query.get(name)}

    @classmethod
    def of(cls, request: "Request") -> "Links":
        return cls(request.scope["path"], request.query_params, request.app.state.access.root)

    def page(self, name: str, **query: Any) -> str | None:
        return with_query(f"{self.root}/{name}", self.scope | query)

    def here(self, **changes: Any) -> str | None:
        return with_query(self.root + self._path, self._query | changes)

    def opening(self, key: str) -> str | None:
        """Return this page's URL with one more node of its graph opened."""
        url = self.here(open=".".join(filter(None, [self._query.get("open"), key])))
        return url and f"{url}#graph"

    def in_scope(self, section: str, project: str | None, environment: str | None) -> str | None:
        """Return this page's URL in another environment. An incident or a run has only one, so its list is used."""
        if self._path.startswith("/incidents/") or self._path == "/run":
            return self.page(section, project=project, env=environment)
        return self.here(project=project, env=environment, page=None, open=None)

    def incident(self, key: str) -> str | None:
        return self.page(f"incidents/{key}")

    def run(self, key: str | None) -> str | None:
        return key and self.page("run", id=key)

    def item(self, page: str, key: str, of: Scoped, **query: Any) -> str | None:
        """Return the URL of the page of a resource, a metric or a test."""
        return self.page(page, project=of.project, env=of.environment, id=key, **query)


class Anchors(Links):
    """Builds the links of a static report. A page that the report lacks gets no link."""

    def __init__(self, present: Collection[str]) -> None:
        super().__init__()
        self._present = present

    def page(self, name: str, **query: Any) -> str | None:
        anchor = name.replace("/", "-")
        return f"#{anchor}" if anchor in self._present else None

    def here(self, **changes: Any) -> None:
        return None


def with_query(path: str, query: Mapping[str, Any]) -> str:
    return f"{path}?{urlencode({name: value for name, value in query.items() if value not in (None, '')})}".rstrip("?")


def local_url(url: str) -> str:
    """Return a path on this server, never one of another site."""
    path, _, query = storable(url).partition("?")
    return with_query(path if _LOCAL_PATH.fullmatch(path) else "/", dict(parse_qsl(query)))


def external(url: str | None) -> str | None:
    """Return a URL from a project only if it leads to a web page, so that it is safe as a link."""
    return url if url and url.lower().startswith(("http://", "https://")) else None
