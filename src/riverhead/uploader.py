"""Send dbt's artifacts to a Riverhead server, from Airflow, Dagster or any other Python 3.9 or later.

`riverhead uploader` prints this file. It needs only the standard library. The server is RIVERHEAD_URL, and
RIVERHEAD_TOKEN and RIVERHEAD_ENV are optional. Nothing here raises: what goes wrong is logged as a warning.
Each function also takes the keyword arguments of `upload`.
"""
# ruff: noqa: UP017 - Python 3.9 has no `datetime.UTC`

from __future__ import annotations

import gzip
import json
import logging
import os
import re
import shlex
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timezone
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, Request, build_opener

__all__ = ["airflow_run_ended", "airflow_task_failed", "cosmos_callback", "dagster_dbt", "dagster_run_ended", "upload"]

_log = logging.getLogger("riverhead_uploader")

_RESULTS = ("run_results.json", "sources.json", "freshness.json")
_ARTIFACTS = ("manifest.json", *_RESULTS, "catalog.json")
_GENERATED_AT = re.compile(rb'"generated_at":\s*"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?')
_LOGGED_ERROR = re.compile(
    r"\[error\](?: \[[^\]\n]*\])?: (.*?)(?=^\S*\d\d:\d\d:\d\d\.\d+ \[|\Z)", re.DOTALL | re.MULTILINE
)
_ABORTED = re.compile(rb'"message":"Compilation Error"|"results":\[\]')  # as dbt v2 writes its results then
_RUN_LINK = re.compile(r"(.*/dags/[^/?]+)(/runs/[^/?]+|/grid\?dag_run_id=[^&]+)")
_RETRY_DELAYS = (1.0, 3.0)  # seconds before each further try
_ERROR_END_LENGTH = 5_000  # characters that are kept at each end of a long error

_MASK = "*****"
_MIN_MASKED_LENGTH = 8  # a shorter value would mask ordinary words
# What identifies a node or a job stays as it is, even if a password happens to be the same word.
_IDENTITY = frozenset(
    "unique_id resource_type name package_name source_name depends_on attached_node database schema alias identifier "
    "relation_name project_name adapter_type dbt_schema_version".split()
)
_JOB_IDENTITY = frozenset({"job_id", "job_name", "job_run_id", "task", "attempt"})
_USER_DEFINED = frozenset({"vars", "args", "meta", "env"})
_SECRET_NAME = re.compile(
    r"secret|passw(or)?d|passphrase|credential|token(?!s|iz)|webhook|bearer|authorization|conn(ection)?_?str"
    r"|(api|access|account|private|signing|encryption|licen[sc]e|ssh|hash|auth|app|master|hmac|routing|service_role"
    r"|stripe|openai|anthropic|sendgrid|aws)_?key|(?<![a-z])(pwd|pass|auth|dsn|salt|pepper|sas|creds)(?![a-z])|(^|_)(pat|pw|jwt)$"
    r"|(database|db|postgres|postgresql|pg|mysql|redis|mongo|mongodb|jdbc|connection)_ur[il]$|^airflow_conn_"
)
_HARMLESS_ENDING = re.compile(
    r"_(schema|database|table|column|model|date|days|count|enabled|type|name|user|username|role|method|mode|file|path"
    r"|dir|sock|host|port|region|at|ttl|seconds|env|environment|symbol|length|size|version)s?$"
)
# Most keys in a dbt project are columns.
_MODELLING_KEY = re.compile(
    r"(unique|primary|foreign|surrogate|natural|business|partition|cluster|clustering|sort|dist|distribution|join|merge"
    r"|group|order|date|time|row|cache|object|s3|public|project|region|idempotency)_key$"
)
_NOT_A_SECRET = re.compile(
    r"(~|\.\.?)?/[a-z._-]+(/.*)?|[A-Za-z]:\\.*|(?i:true|false|none|null|password|postgres|disabled)"
)
_COLUMN_NAMES = re.compile(r"[a-z_,. ]*\d{0,2}|[A-Z_,. ]*\d{0,2}|[\d-]*")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/?#\s]+)@")
_WORD = re.compile(r"[a-z_]+|[A-Z_]+|\d+")


def upload(
    target: str | os.PathLike[str] | None = None,
    *,
    url: str | None = None,
    token: str | None = None,
    env: str | None = None,
    project: str | None = None,
    secrets: Mapping[str, Any] | None = None,
    timeout: float = 45,
    **job: Any,
) -> bool:
    """Send the artifacts in dbt's `target` folder, and return whether the server accepted the upload.

    `job` holds the fields of the upload's `job` part. Files older than `started_at`, a datetime, are skipped. `secrets`
    holds variables that dbt had and this process does not. The call takes at most `timeout` seconds.
    """
    with _never_raising():
        token = (token or os.environ.get("RIVERHEAD_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise _UploadError("RIVERHEAD_TOKEN contains a line break or another invalid character")
        variables = [(name, str(value)) for name, value in (*os.environ.items(), *(secrets or {}).items())]
        certain = {token, *(value for name, value in variables if name.startswith("DBT_ENV_SECRET"))}
        hidden = _Secrets(certain | _guessed_secrets(variables, target))
        address = _address(url, project, env)
        problems: list[str] = []
        accepted, deadline = threading.Event(), time.monotonic() + timeout

        def send() -> None:
            try:
                problems.extend(_post(address, token or "", *_form(target, job, hidden), deadline))
                accepted.set()
            except Exception as error:
                problems.append(_cause(error))

        # A socket's timeout covers neither a name's look-up nor an answer that trickles in.
        sender = threading.Thread(target=send, daemon=True)
        sender.start()
        sender.join(timeout)
        for problem in [f"the server did not answer in {timeout:g} seconds"] if sender.is_alive() else problems:
            _log.warning("riverhead: %s", hidden.in_text(problem))
        return accepted.is_set()
    return False


def cosmos_callback(project_dir: str, context: Any = None, **options: Any) -> None:
    """Upload a Cosmos task's artifacts.

    Use it as the operator's `callback`, which is called once dbt has ended, whether it passed or failed.
    """
    with _never_raising():
        target, job = Path(project_dir, "target"), _airflow_job(context)
        if job["started_at"] is None:  # under Airflow 2's `dag.test()`; Cosmos made this link before it started dbt
            linked = Path(project_dir, "dbt_project.yml").lstat()
            job["started_at"] = datetime.fromtimestamp(linked.st_mtime, timezone.utc)
        written = [(target / name).read_bytes() for name in _RESULTS if (target / name).exists()]
        if not written or any(_ABORTED.search(text) for text in written):
            # Cosmos is about to delete dbt's log, and its own exception may give only an exit status.
            log = Path(project_dir, "logs", "dbt.log")
            errors = _LOGGED_ERROR.findall(log.read_text("utf-8", "replace")) if log.exists() else []
            job.update(_cosmos_failure(context["task"], "".join(errors[-5:])) if errors else {})
        upload(target, **{**job, **options})


def airflow_task_failed(context: Any, **options: Any) -> None:
    """Report a failed attempt.

    Use it as a Cosmos task's `on_retry_callback` and `on_failure_callback`. The server ignores the report if the
    attempt's artifacts already show the failure.
    """
    with _never_raising():
        task, job = context["task"], _airflow_job(context)
        if not getattr(task, "callback", None):
            return  # a retry that passes would upload nothing, and so never clear the failure
        if hasattr(task, "producer_task_id"):
            return  # in Cosmos's watcher mode it only mirrors a node, whose result another task has uploaded
        failure = _cosmos_failure(task, _error_text(context.get("exception") or "Airflow ended the task"))
        # For a worker that died, Airflow may call this after the next attempt has begun.
        ended_at = getattr(context["ti"], "end_date", None)
        if ended_at and job["started_at"] and ended_at > job["started_at"]:
            failure["finished_at"] = ended_at
        upload(**{**job, **failure, **options})


def airflow_run_ended(context: Any, **options: Any) -> None:
    """Report that a DAG run has ended. Use it as the DAG's `on_success_callback` and `on_failure_callback`."""
    with _never_raising():
        upload(**{"job_id": context["dag"].dag_id, "job_run_id": context["run_id"], "ended": True, **options})


@contextmanager
def dagster_dbt(invocation: Any, **options: Any) -> Iterator[Any]:
    """Upload a Dagster dbt invocation's artifacts when the block ends.

    Use it as `with dagster_dbt(dbt.cli(["build"], context=context)) as invocation:`.
    """
    started_at, failure = _now(), None
    try:
        yield invocation
    except BaseException as error:
        failure = error
        raise
    finally:
        with _never_raising():
            context = invocation.context
            if context is None:
                raise _UploadError("pass `context` to `dbt.cli`, so that the upload can identify the Dagster run")
            job = _dagster_job(context.run)
            step = getattr(context, "op_execution_context", context)
            # A run that repeats another is part of the same job run, and counts its own attempts.
            again = f" of {context.run.run_id}" if context.run.root_run_id else ""
            job.update(task=str(step.op_handle), attempt=f"{step.retry_number + 1}{again}")
            job.update(started_at=started_at, ended=False)
            if failure is None and invocation.process.poll():  # with `raise_on_error=False`
                failure = invocation.get_error()
            if failure is not None:
                command = shlex.join(["dbt", *invocation.process.args[1:]])
                job.update(_failure(invocation.project_dir, command, _error_text(failure)))
            upload(invocation.target_path, **{**job, **options})


def dagster_run_ended(context: Any, **options: Any) -> None:
    """Report that a Dagster run has ended. Call it from run status sensors for success, failure and cancellation."""
    with _never_raising():
        if context.dagster_run.tags.get("dagster/will_retry") != "true":
            upload(**{**_dagster_job(context.dagster_run), "ended": True, **options})


def _airflow_job(context: Any) -> dict[str, Any]:
    attempt, kind = context["ti"], getattr(context.get("dag_run"), "run_type", None)
    is_mapped = attempt.map_index is not None and attempt.map_index >= 0
    variables = getattr(context["task"], "env", None)  # a text, if it is a template that was never rendered
    link = _RUN_LINK.match(getattr(attempt, "log_url", None) or "")
    return {
        "orchestrator": "airflow",
        "job_id": attempt.dag_id,
        "job_name": attempt.dag_id,
        "job_run_id": attempt.run_id,
        "job_url": link and link[1],
        "job_run_url": link and link[0],
        "task": f"{attempt.task_id}[{attempt.map_index}]" if is_mapped else attempt.task_id,
        "attempt": attempt.try_number,
        "cause_category": getattr(kind, "value", kind),
        "started_at": getattr(attempt, "start_date", None),
        "ended": False,
        "secrets": variables if isinstance(variables, Mapping) else None,
    }


def _cosmos_failure(task: Any, error: str) -> dict[str, Any]:
    words = ["dbt", *task.base_cmd, "--target", task.profile_config.target_name]
    for name in ("select", "models", "exclude", "selector", "vars"):
        if value := getattr(task, name, None):
            value = json.dumps(value, default=str) if isinstance(value, dict) else value
            words += [f"--{name}", " ".join(value) if isinstance(value, list) else str(value)]
    return _failure(task.project_dir, shlex.join(words), error)


def _dagster_job(run: Any) -> dict[str, Any]:
    causes = {"backfill": "backfill", "schedule_name": "scheduled", "sensor_name": "sensor", "auto_materialize": "auto"}
    site = os.environ.get("DAGSTER_URL", "").rstrip("/")
    is_branch = os.environ.get("DAGSTER_CLOUD_IS_BRANCH_DEPLOYMENT") == "1"  # it may have no pull request yet
    return {
        "orchestrator": "dagster",
        "job_id": run.job_name,
        "job_name": run.job_name,
        "job_run_id": run.root_run_id or run.run_id,
        "job_run_url": site and f"{site}/runs/{run.run_id}",
        "cause_category": next((cause for tag, cause in causes.items() if f"dagster/{tag}" in run.tags), "manual"),
        "pull_request_id": os.environ.get("DAGSTER_CLOUD_PULL_REQUEST_ID") or (is_branch and "branch") or None,
        "git_sha": os.environ.get("DAGSTER_CLOUD_GIT_SHA"),
    }


def _failure(project_dir: str | Path, command: str, error: str) -> dict[str, Any]:
    """Return the job fields of a failure. They name the project, since there may be no artifact that does."""
    file = Path(project_dir, "dbt_project.yml")
    text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    name = re.search(r"""^["']?name["']?\s*:\s*["']?(\w+)""", text, re.MULTILINE)
    error = re.sub(r"\x1b\[[\d;]*m", "", error).strip()
    error = error.partition("\nTraceback (most recent call last):")[0].rstrip()  # dbt's own follows its message
    return {"project": name and name[1], "command": command, "error": error}


def _error_text(error: object) -> str:
    return f"{type(error).__name__}: {error}".rstrip(": ") if isinstance(error, BaseException) else str(error)


def _now() -> datetime:
    return datetime.now(timezone.utc)


class _UploadError(Exception):
    """Reports a failed upload with a message that is safe to log."""


@contextmanager
def _never_raising() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _log.warning("riverhead: %s", _cause(error))


def _cause(error: Exception) -> str:
    return f"the upload failed: {error if isinstance(error, _UploadError) else _error_text(error)}"


def _guessed_secrets(variables: list[tuple[str, str]], target: str | os.PathLike[str] | None) -> set[str]:
    """Return the values of secret-looking variables, but none that is one of the project's own names or words."""
    values = {password for _, value in variables for password in _URL_PASSWORD.findall(value)}
    for written, value in variables:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", written).lower()
        is_key = name.endswith("_key") and not _MODELLING_KEY.search(name) and not _COLUMN_NAMES.fullmatch(value)
        if is_key or (_SECRET_NAME.search(name) and not _HARMLESS_ENDING.search(name)):
            values.add(value)
    values = {value for value in values if len(value) >= _MIN_MASKED_LENGTH and not _NOT_A_SECRET.fullmatch(value)}
    manifest = Path(target or "", "manifest.json")
    text = manifest.read_text("utf-8", "replace") if values and target and manifest.is_file() else ""
    for value in [value for value in values if value in text]:
        as_name = rf'"(database|schema|name|alias|identifier)": ?"{re.escape(value)}"'
        in_source = (
            rf'|"(raw_code|raw_sql|macro_sql)": ?"([^"\\]|\\.)*?{re.escape(value)}' if _WORD.fullmatch(value) else ""
        )
        if re.search(as_name + in_source, text):
            values.remove(value)
    return values


class _Secrets:
    def __init__(self, values: set[str]) -> None:
        self._values = values - {""}
        long = (value for value in self._values if len(value) >= _MIN_MASKED_LENGTH)
        self._spellings = sorted({each for value in long for each in _spellings(value)}, key=len, reverse=True)
        # A secret's longest word is the same however it is escaped, so a file without that word is without the secret.
        self._words = {max(re.split(r"[^\w-]", value, flags=re.ASCII), key=len).encode() for value in self._values}

    def in_text(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, _MASK)
        return text

    def in_artifact(self, data: bytes) -> bytes:
        if not any(word in data for word in self._words):
            return data
        return json.dumps({name: self._in_json(part, False) for name, part in json.loads(data).items()}).encode()

    def _in_json(self, value: Any, is_user_defined: bool) -> Any:
        if isinstance(value, list):
            return [self._in_json(inner, is_user_defined) for inner in value]
        if isinstance(value, dict) and is_user_defined:
            return {self.in_text(name): self._in_json(inner, True) for name, inner in value.items()}
        if isinstance(value, dict):
            return {
                name: inner if name in _IDENTITY else self._in_json(inner, name in _USER_DEFINED)
                for name, inner in value.items()
            }
        if is_user_defined and str(value) in self._values:
            return _MASK
        return self.in_text(value) if isinstance(value, str) else value


def _spellings(secret: str) -> set[str]:
    """Return the secret as it is, and as SQL, a shell and JSON would escape it."""
    in_sql = (secret.replace("'", "''"), secret.replace("\\", "\\\\").replace("'", "\\'"))
    in_json = (json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
    plain = {secret, *in_sql, *in_json}
    return plain | {each.replace("'", "'\"'\"'") for each in plain}


def _address(url: str | None, project: str | None, env: str | None) -> str:
    url = (url or os.environ.get("RIVERHEAD_URL", "")).strip().rstrip("/")
    if not re.match(r"https?://[^/@]+(/|$)", url, re.IGNORECASE):
        raise _UploadError("set RIVERHEAD_URL to the server's address, with http:// or https:// and no user name")
    query = {"project": project, "env": env or os.environ.get("RIVERHEAD_ENV")}
    return f"{url}/api/v1/uploads?{urlencode({name: value for name, value in query.items() if value})}"


def _form(target: str | os.PathLike[str] | None, job: dict[str, Any], secrets: _Secrets) -> tuple[str, bytes]:
    """Return the content type and the body of the multipart request."""
    since = job.get("started_at")
    if target is not None and (since or job.get("job_run_id") or job.get("error")) and not isinstance(since, datetime):
        raise _UploadError(
            "pass `started_at` (a datetime taken just before dbt starts), so that artifacts of earlier runs are skipped"
        )
    files = dict(_artifacts(Path(target), since, secrets)) if target is not None else {}
    if not (files or job.get("error") or job.get("ended")):
        raise _UploadError(f"found no dbt artifacts from this run in {target}")

    if job.get("error"):
        job = {"finished_at": _now(), **job}
    fields = {name: _field(name, value, secrets) for name, value in job.items() if value is not None}
    if len(error := fields.get("error") or "") > 2 * _ERROR_END_LENGTH:
        fields["error"] = f"{error[:_ERROR_END_LENGTH]}\n... (shortened)\n{error[-_ERROR_END_LENGTH:]}"
    parts = {'name="job"': json.dumps(fields).encode()}
    parts.update({f'name="artifact"; filename="{name}.gz"': gzip.compress(data, 3) for name, data in files.items()})
    boundary = uuid.uuid4().hex
    body = b"".join(
        f"--{boundary}\r\nContent-Disposition: form-data; {head}\r\n\r\n".encode() + data + b"\r\n"
        for head, data in parts.items()
    )
    return f"multipart/form-data; boundary={boundary}", body + f"--{boundary}--\r\n".encode()


def _field(name: str, value: object, secrets: _Secrets) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(timezone.utc).isoformat()
    if isinstance(value, bool):
        return value
    return _error_text(value) if name in _JOB_IDENTITY else secrets.in_text(_error_text(value))


def _artifacts(target: Path, since: datetime | None, secrets: _Secrets) -> Iterator[tuple[str, bytes]]:
    """Yield this run's artifacts, masked. `generated_at` decides, since a copy of an old file looks new on disk."""
    for file in filter(Path.is_file, (target / name for name in _ARTIFACTS)):
        data = file.read_bytes()
        if date := _GENERATED_AT.search(data):
            written = datetime.fromisoformat(f"{date[1].decode()}+00:00").timestamp() + float(date[2] or 0)
            if since is None or written >= since.timestamp():
                try:
                    yield file.name, secrets.in_artifact(data)
                except ValueError:
                    _log.warning("riverhead: skipped %s: the file is truncated or not JSON", file)


class _NoRedirect(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """Follow no redirect, because the token is meant only for the address that the user gave."""


def _post(address: str, token: str, content_type: str, body: bytes, deadline: float) -> list[str]:
    """Send the upload and return the server's errors and warnings.

    Retrying is safe, because the server stores a repeated upload only once.
    """
    headers = {"Content-Type": content_type, "User-Agent": "riverhead-uploader"}
    headers.update({"Authorization": f"Bearer {token}"} if token else {})
    for pause in (*_RETRY_DELAYS, None):
        try:
            seconds = max(deadline - time.monotonic(), 0.1)
            with build_opener(_NoRedirect).open(Request(address, body, headers), timeout=seconds) as response:
                answer = _json_in(response)
            if "recorded" not in answer:
                raise _UploadError("the server at RIVERHEAD_URL is not a Riverhead server; check the address")
            return [*answer["errors"], *answer["warnings"]]
        except HTTPError as error:
            with error:
                detail = _json_in(error).get("error")
            hint = "set RIVERHEAD_URL to the redirect's target" if 300 <= error.code < 400 else error.reason
            problem = f"the server answered {error.code}: {detail.get('message') if isinstance(detail, dict) else hint}"
            if error.code < 500 and error.code not in (408, 429):
                break
        except (OSError, HTTPException) as error:
            problem = (
                f"cannot reach the server at RIVERHEAD_URL ({getattr(error, 'reason', None) or _error_text(error)})"
            )
        if pause is None or time.monotonic() + pause >= deadline:
            break
        time.sleep(pause)
    raise _UploadError(problem)


def _json_in(response: Any) -> dict[str, Any]:
    try:
        answer = json.load(response)
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
