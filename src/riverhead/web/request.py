"""Give each route the person, scope and warnings of its request, and check the person's permission."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request

from riverhead.domain.access import Permission, Person
from riverhead.runtime.context import Context


@dataclass(frozen=True)
class RequestContext:
    http: Request
    person: Person
    context: Context
    warnings: list[str]


def _requiring(permission: Permission | None) -> Any:
    async def dependency(
        request: Request,
        project: Annotated[str | None, Query(description="Only this project.")] = None,
        env: Annotated[str | None, Query(description="Only this environment.")] = None,
        agent: Annotated[str, Query(description="The agent that acts for the caller, for the audit.")] = "",
    ) -> RequestContext:
        person, base = request.state.person, request.app.state.context
        if permission and permission not in person.may:
            raise HTTPException(403, f"'{person.name}' does not have the '{permission}' permission")
        warnings: list[str] = []
        environ = {**base.environ, "RIVERHEAD_USER": person.name, "RIVERHEAD_AGENT": agent}
        context = replace(base, project=project, environment=env, environ=environ, warn=warnings.append)
        return RequestContext(request, person, context, warnings)

    return Depends(dependency)


Anyone = Annotated[RequestContext, _requiring(None)]  # anyone whom `Guard` has admitted
Reader = Annotated[RequestContext, _requiring(Permission.READ)]
Uploader = Annotated[RequestContext, _requiring(Permission.UPLOAD)]
Triager = Annotated[RequestContext, _requiring(Permission.TRIAGE)]
SettingsEditor = Annotated[RequestContext, _requiring(Permission.SETTINGS)]
