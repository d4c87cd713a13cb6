"""Define the API routes that change something: uploads, imports, investigations, approval and triage.

A worker process reads uploaded files, so that pages stay fast in the meantime.
"""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar, get_args

import anyio
import msgspec
from msgspec.structs import replace
from pydantic import BaseModel
from starlette.datastructures import FormData, UploadFile

from riverhead.alerts.tickets import open_ticket
from riverhead.domain.errors import RiverheadError
from riverhead.domain.options import match_choice
from riverhead.domain.pages import Page
from riverhead.incidents.core.actions import Action
from riverhead.incidents.detail import IncidentDetail
from riverhead.incidents.triage import triage
from riverhead.incidents.views import IncidentView
from riverhead.integrations.elementary.incidents import importer as importing
from riverhead.monitors import approval
from riverhead.runtime.context import Context
from riverhead.server.job_part import JobPart
from riverhead.server.uploads import Upload, UploadReport, record_upload
from riverhead.web.api.openapi import route
from riverhead.web.request import RequestContext, SettingsEditor, Triager, Uploader
from riverhead.web.workers import run_in_worker
from riverhead.workflows.investigate import investigate_now

T = TypeVar("T")

_MAX_FILES = 50
_MAX_JOB_BYTES = 1024**2  # Starlette's limit for a part that is not a file
_FILE = {"type": "string", "format": "binary"}
_PARTS = {
    "artifact": {"type": "array", "items": _FILE, "description": "dbt artifacts, plain or gzipped as *.gz."},
    "job": {"type": "string", "description": f"A JSON object with any of: {', '.join(JobPart.__struct_fields__)}."},
    "settings": _FILE | {"description": "The project's riverhead.yml."},
}


@route("POST", "/uploads", {"multipart/form-data": {"schema": {"type": "object", "properties": _PARTS}}})
async def upload(request: Uploader) -> UploadReport:
    """Record dbt artifacts, a failure that left no artifacts, or the end of a job run. Repeating it is harmless."""
    async with request.http.form(max_files=_MAX_FILES, max_fields=len(_PARTS)) as form:
        with _temporary_folder() as folder:
            sent = await anyio.to_thread.run_sync(_save_parts, request, form, folder)
            report = await _in_worker(request, partial(record_upload, upload=sent))
            hide = partial(_hide_folder, folder)
            if not report.recorded and (report.errors or not (sent.job.error or sent.job.ended)):
                raise RiverheadError("; ".join(report.errors) or "the upload has no file in a part named `artifact`")
            request.http.app.state.timer.wake()
            return replace(report, errors=list(map(hide, report.errors)), warnings=list(map(hide, report.warnings)))


@route("POST", "/incidents/import", {"*/*": {"schema": _FILE}})
async def import_incidents(request: Uploader, source: str = "elementary", all: bool = False) -> importing.ImportReport:
    """Replace the active incidents imported from another tool with those in the body: JSON, JSON Lines or CSV."""
    with _temporary_folder() as folder:
        path = folder / "0" / "the body"
        path.parent.mkdir()
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in request.http.stream():
                await file.write(chunk)
        work = partial(importing.import_incidents, path=path, source=source, everything=all)
        report = await _in_worker(request, work)
        request.warnings[:] = [_hide_folder(folder, warning) for warning in request.warnings]
        return report


@route("POST", "/incidents/{id}/investigate")
async def investigate(request: Triager, id: int) -> IncidentDetail:
    """Query the warehouse for an incident's cause now, and return the incident with what was found."""
    incident = await _in_worker(request, partial(investigate_now, incident_id=id))
    request.http.app.state.timer.wake()  # a root that has moved calls for an alert
    return incident


class TicketRequest(BaseModel, extra="forbid"):
    channel: str | None = None


@route("POST", "/incidents/{id}/ticket")
def ticket(request: Triager, id: int, body: TicketRequest) -> IncidentView:
    """Open a ticket for an incident. `channel` is needed only if several are trackers."""
    return open_ticket(request.context, id, body.channel)


async def _in_worker(request: RequestContext, work: Callable[[Context], T]) -> T:
    return await anyio.to_thread.run_sync(run_in_worker, request.context, work, limiter=request.http.app.state.workers)


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="riverhead-") as name:
        try:
            yield Path(name)
        except RiverheadError as error:
            error.args = (_hide_folder(Path(name), str(error)),)
            raise


def _hide_folder(folder: Path, message: str) -> str:
    """Remove the temporary folder from a message, since the client knows its files only by name."""
    return re.sub(re.escape(str(folder)) + r"[/\\]\d+[/\\]", "", message)


def _save_parts(request: RequestContext, form: FormData, folder: Path) -> Upload:
    """Save the uploaded files. They share one folder, as dbt wrote them, unless two have the same name."""
    files: dict[str, list[Path]] = {"artifact": [], "settings": [], "recording": []}
    job = JobPart()
    for name, part in form.multi_items():
        if match_choice(name, [*files, "job"], "part") == "job":
            job = _parse_job(part)
        elif isinstance(part, UploadFile):
            safe = re.sub(r"[^\w.-]", "_", Path(part.filename or "").name, flags=re.ASCII)
            file_name = safe[-100:].strip(".") or name
            path = next(path for number in range(_MAX_FILES) if not (path := folder / str(number) / file_name).exists())
            path.parent.mkdir(exist_ok=True)
            with path.open("wb") as copy:
                shutil.copyfileobj(part.file, copy)
            files[name.strip().lower()].append(path)
        else:
            raise RiverheadError(f"the part `{name}` must be a file")
    recording, settings = (next(iter(files[name]), None) for name in ("recording", "settings"))
    return Upload(request.person, job, files["artifact"], recording, settings)


def _parse_job(part: UploadFile | str) -> JobPart:
    text = part if isinstance(part, str) else part.file.read(_MAX_JOB_BYTES + 1)
    if len(text) > _MAX_JOB_BYTES:
        raise RiverheadError("the part `job` is larger than the limit of 1 MiB")
    try:
        return msgspec.json.decode(text, type=JobPart)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise RiverheadError(f"the part `job` is invalid: {error}") from None


class ApprovalRequest(BaseModel, extra="forbid"):
    dry_run: bool = False


@route("POST", "/approve")
def approve(request: SettingsEditor, body: ApprovalRequest) -> approval.Approval:
    """Approve the monitor changes that were uploaded with upload-only tokens. With `dry_run`, only list them."""
    return approval.approve(request.context, dry_run=body.dry_run)


def _add_triage_route(action: type[Action]) -> None:
    """Add the route of one triage action. It changes all the incidents that it names, or none of them."""

    def endpoint(request: Triager, body: Action) -> Page[IncidentView]:
        return Page.whole(triage(request.context, body))

    endpoint.__name__, endpoint.__doc__ = action.__name__.lower(), action.__doc__
    endpoint.__annotations__["body"] = action
    route("POST", f"/incidents/{action.name}")(endpoint)


for _action in get_args(Action):
    _add_triage_route(_action)
