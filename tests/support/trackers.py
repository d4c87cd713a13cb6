"""A local server in the place of Jira Cloud and GitHub Issues, with their documented limits and errors."""

import base64
import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "the-trackers-token"
SEARCH_LAG = 120  # seconds for which Jira's search lacks a new issue
STEPS = {
    "11": ("Won't Do", "done"),
    "21": ("In Progress", "indeterminate"),
    "31": ("Done", "done"),
    "41": ("To Do", "new"),
}


@dataclass
class Issue:
    title: str
    body: object
    labels: list
    made_at: float
    state: str
    comments: list = field(default_factory=list)


def document_fault(document):
    texts = [node["text"] for block in document["content"] for node in block["content"]]
    is_valid = (document["type"], document["version"]) == ("doc", 1) and all(texts)
    return (
        "INVALID_INPUT"
        if not is_valid
        else "CONTENT_LIMIT_EXCEEDED"
        if len(json.dumps(document, ensure_ascii=False)) > 32_767
        else None
    )


class Trackers(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.issues, self.seconds = f"http://127.0.0.1:{self.server_port}", [], 0
        self.around = lambda act, method, path: (
            act()
        )  # it may answer in the service's place, or return None for no reply

    def channel(self, kind, **options):
        own = (
            {"url": self.url, "email": "bot@example.com", "project": "DATA"}
            if kind == "jira"
            else {"api_url": self.url, "repository": "acme/data"}
        )
        return {"type": kind, "token": TOKEN} | own | options

    def jira(self, method, path, query, body, authorization):
        if authorization != f"Basic {base64.b64encode(f'bot@example.com:{TOKEN}'.encode()).decode()}":
            return 401, {"errorMessages": ["Client must be authenticated to access this resource."]}
        found = re.fullmatch(r"issue/DATA-(\d+)(.*)", path)
        issue = found and self.issues[int(found[1]) - 1]
        match method, found[2] if found else path:
            case "GET", "project/DATA":
                return 200, {"issueTypes": [{"name": "Task"}, {"name": "Bug"}]}
            case "POST", "issue":
                fields = body["fields"]
                errors = {
                    "summary": not 0 < len(fields["summary"]) <= 255 or "\n" in fields["summary"],
                    "labels": any(" " in label or len(label) > 255 for label in fields["labels"]),
                    "issuetype": fields["issuetype"]["name"] not in ("Task", "Bug"),
                    "description": document_fault(fields["description"]),
                }
                if any(errors.values()):
                    return 400, {"errors": {name: "It is not valid." for name, fault in errors.items() if fault}}
                self.issues.append(
                    Issue(fields["summary"], fields["description"], fields["labels"], self.seconds, "To Do")
                )
                return 201, {"id": str(10_000 + len(self.issues)), "key": f"DATA-{len(self.issues)}"}
            case "POST", "search/jql":
                label = re.fullmatch(r'project = "DATA" AND labels = "(.*)"', body["jql"])[1]
                indexed = (
                    n
                    for n, e in enumerate(self.issues, 1)
                    if label in e.labels and self.seconds >= e.made_at + SEARCH_LAG
                )
                return 200, {
                    "issues": [{"id": "1"} | ({"key": f"DATA-{n}"} if "fields" in body else {}) for n in indexed]
                }
            case "GET", "":
                statuses = {key: {"name": name, "statusCategory": {"key": kind}} for key, (name, kind) in STEPS.items()}
                [status] = (each for each in statuses.values() if each["name"] == issue.state)
                steps = [{"id": key, "to": to} for key, to in statuses.items() if to != status]
                return 200, {"fields": {"status": status}} | (
                    {"transitions": steps} if query.get("expand") == "transitions" else {}
                )
            case "POST", "/transitions":
                issue.state = STEPS[body["transition"]["id"]][0]
                return 204, None
            case "POST", "/comment":
                if fault := document_fault(body["body"]):
                    return 400, {"errorMessages": [fault]}
                issue.comments.append(json.dumps(body["body"]))
                return 201, {"id": "1"}
        return 410 if path == "search" else 404, {"errorMessages": ["It does not exist."]}

    def github(self, method, path, query, body, authorization):
        if authorization != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if body and (len(body.get("body", "")) > 65_536 or len(body.get("title", "")) > 256):
            return 422, {"message": "Validation Failed"}

        def shown(number):
            return {
                "number": number,
                "html_url": f"{self.url}/acme/data/issues/{number}",
                "body": self.issues[number - 1].body,
            }

        found = re.fullmatch(r"/issues/(\d+)(.*)", path)
        issue = found and self.issues[int(found[1]) - 1]
        match method, found[2] or "one" if found else path:
            case "GET", "":
                return 200, {"has_issues": True}
            case "POST", "/issues":  # without push access, labels are dropped
                self.issues.append(Issue(body["title"], body["body"], [], self.seconds, "open"))
                return 201, shown(len(self.issues))
            case "GET", "/issues":
                listed = [
                    shown(n) for n, e in enumerate(self.issues, 1) if query.get("state", "open") in ("all", e.state)
                ]
                listed += [each | {"number": 9_999, "pull_request": {"url": ""}} for each in listed]  # these quote them
                size = min(int(query.get("per_page", 30)), 100)
                return 200, listed[::-1][size * (int(query.get("page", 1)) - 1) :][:size]
            case "PATCH", "one":
                issue.state = body.get("state_reason", body["state"])
                return 200, shown(int(found[1]))
            case "POST", "/comments":
                issue.comments.append(body["body"])
                return 201, {"id": 1}
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        url, raw = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        service, prefix = (
            (self.server.jira, "/rest/api/3/")
            if url.path.startswith("/rest")
            else (self.server.github, "/repos/acme/data")
        )
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        request = (
            self.command,
            url.path.removeprefix(prefix),
            query,
            json.loads(raw or "null"),
            self.headers["Authorization"],
        )
        if answer := self.server.around(lambda: service(*request), *request[:2]):
            status, body, *headers = answer
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in (headers[0] if headers else {}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if body is None else json.dumps(body).encode())

    do_GET = do_PATCH = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def tracking():
    with Trackers() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
