"""Tickets in Jira and GitHub Issues."""

import json
import random
import re
import subprocess
import sys
import threading
import time

import pytest
from markdown_it import MarkdownIt

from riverhead.alerts import sender
from riverhead.alerts.channels.tracker import Tracker
from tests.support.helpers import cli
from tests.support.pages import notice, submit
from tests.support.project import at
from tests.support.serving import serving
from tests.support.trackers import TOKEN, tracking

both = pytest.mark.parametrize("kind", ["jira", "github"])
CLOSED = {"jira": "Done", "github": "completed"}
SEND = """
import sys, datetime
from riverhead.alerts import send, sender, channels
from riverhead.runtime.context import Context
channels.tracker.Tracker.seconds_between, sender._PAUSES = 0, (0, 0)
send.send_alerts(Context(clock=lambda: datetime.datetime.fromisoformat(sys.argv[1])))
"""


@pytest.fixture
def trackers(monkeypatch):
    monkeypatch.setattr(Tracker, "seconds_between", 0)
    monkeypatch.setattr(sender, "_PAUSES", (0, 0))
    with tracking() as server:
        yield server


def routed(alerting, trackers, kind, **options):
    channels = {"tickets": trackers.channel(kind, **options), "webhook": alerting.receiver.channel("webhook")}
    return alerting.settings(channels, "https://riverhead.example.com", routes=[{"to": "tickets"}])


@both
def test_a_ticket_follows_its_incident(alerting, trackers, kind):
    routed(alerting, trackers, kind).test("unique", "revenue", "id").step(
        {"unique_orders_id": "fail", "unique_revenue_id": "skipped"}
    )
    [issue], [incident] = trackers.issues, alerting.riverhead.incidents()
    assert issue.title == incident.title and "https://riverhead.example.com/incidents/1" in json.dumps(issue.body)
    [entry] = alerting.riverhead.search("id = model.shop.orders")[0].incidents
    expected = {"jira": ("DATA-1", "/browse/DATA-1"), "github": ("acme/data#1", "/acme/data/issues/1")}[kind]
    assert (entry.ticket_id, entry.ticket_url.removeprefix(trackers.url)) == expected
    assert len(alerting.events()) == 1  # a route for tickets silences no other channel

    for _ in range(2):
        alerting.step({"unique_orders_id": "fail", "unique_revenue_id": "fail"})
    assert len(issue.comments) == 1 and "unique_revenue_id" in issue.comments[0]
    states = []
    for command in ("resolve", "reopen"):
        cli("incidents", command, "1")
        alerting.send()
        states.append(issue.state)
    alerting.step()
    assert (trackers.issues, [*states, issue.state]) == (
        [issue],
        [CLOSED[kind], {"jira": "To Do", "github": "open"}[kind], CLOSED[kind]],
    )
    assert "passing again" in issue.comments[-1]


@both
def test_without_a_route_only_the_button_opens_one_and_only_once(alerting, trackers, kind):
    alerting.settings({"tickets": trackers.channel(kind)}, tests=False).step(
        {"unique_orders_id": "fail", "stock": "error"}
    )
    assert trackers.issues == []
    with serving() as server:
        page = server.get("/incidents/2")
        assert "Open a ticket in tickets" in page.text
        first, second = (submit(server, page, tracker="tickets") for _ in range(2))
    assert notice(first).startswith(f"The ticket is {trackers.url}") and "already" in notice(second)
    assert "Open a ticket" not in first.text and len(trackers.issues) == 1
    assert cli("incidents", "ticket", "1").stdout.startswith(trackers.url) and len(trackers.issues) == 2


@both
def test_a_route_opens_no_second_ticket(alerting, trackers, kind):
    alerting.settings({"tickets": trackers.channel(kind)}).step({"unique_orders_id": "fail", "stock": "error"})
    cli("incidents", "ticket", "1")
    cli("incidents", "edit", "2", "--ticket-id", "OPS-7")
    alerting.settings({"renamed": trackers.channel(kind)}, routes=[{"to": "renamed"}]).send()
    assert len(trackers.issues) == 1


@both
def test_a_ticket_is_updated_where_it_was_opened_or_not_at_all(alerting, trackers, kind):
    routed(alerting, trackers, kind).step({"stock": "error"})
    moved = {"jira": {"url": "http://127.0.0.1:1", "api_url": trackers.url}, "github": {"repository": "acme/other"}}
    routed(alerting, trackers, kind, **moved[kind]).step()
    assert trackers.issues[0].state == {"jira": "To Do", "github": "completed"}[kind]


def test_asking_again_retries_and_replaces_a_ticket_that_was_taken_off(alerting, trackers):
    alerting.settings({"jira": trackers.channel("jira"), "github": trackers.channel("github", repository="acme/typo")})
    alerting.step({"stock": "error"})
    asked = [cli("incidents", "ticket", "1", "--channel", name) for name in ("jira", "github")]
    alerting.settings({"github": trackers.channel("github")})
    asked.append(cli("incidents", "ticket", "1"))
    cli("incidents", "edit", "1", "--ticket-id", "", "--ticket-url", "")
    asked.append(cli("incidents", "ticket", "1"))
    assert [(each.returncode, each.stdout.strip().removeprefix(trackers.url)) for each in asked] == [
        (0, "/browse/DATA-1"),
        (2, "The ticket is not open yet."),
        (0, "/acme/data/issues/2"),
        (0, "/acme/data/issues/3"),
    ]
    assert alerting.riverhead.incident(1).ticket_id == "acme/data#3"


def test_an_invalid_route_opens_no_ticket(alerting, trackers):
    routes = [{"to": "tickets", "severity": "urgent"}, {"to": "tickets", "select": "typ = 1"}]
    alerting.settings({"tickets": trackers.channel("jira")}, routes=routes).step({"stock": "error"})
    assert trackers.issues == []


@pytest.mark.parametrize(("with_tickets", "states"), [("2", ["open"]), ("12", ["open", "not_planned"])])
def test_a_merge_leaves_one_open_ticket(alerting, trackers, with_tickets, states):
    alerting.settings({"tickets": trackers.channel("github")}).step({"unique_orders_id": "fail", "stock": "error"})
    for key in with_tickets:
        cli("incidents", "ticket", key)
    cli("incidents", "merge", "1", "2")
    alerting.send()
    assert [issue.state for issue in trackers.issues] == states
    assert alerting.riverhead.incident(1).ticket_id == "acme/data#1"
    alerting.step()
    assert trackers.issues[0].state == "completed"


@both
@pytest.mark.parametrize("arrives", [True, False])
def test_a_lost_reply_gives_one_ticket(alerting, trackers, kind, arrives):
    usual = trackers.around

    def lose(act, method, path):
        trackers.around = usual
        arrives and act()

    trackers.around = lose
    routed(alerting, trackers, kind).step({"stock": "error"}, hour=1)
    for minutes in (0.5, 1.5, 6):
        trackers.seconds = 60 * minutes
        alerting.send(1 + minutes / 60)
    assert len(trackers.issues) == 1 and alerting.riverhead.incident(1).ticket_id
    assert trackers.issues[0].comments == []


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("jira", (429, {}, {"Retry-After": "120", "RateLimit-Reason": "jira-burst-based"})),
        ("github", (403, {"message": "You have exceeded a secondary rate limit."}, {"Retry-After": "120"})),
        ("github", (403, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 10**6)})),
    ],
)
def test_a_rate_limit_is_waited_out(alerting, trackers, kind, answer):
    usual, trackers.around = trackers.around, lambda *_: answer
    [backlog] = routed(alerting, trackers, kind).step({"stock": "error"}, hour=1).unsent
    trackers.around = usual
    assert (backlog.waiting, alerting.send(1.01).alerts, trackers.issues) == (1, [], [])
    alerting.send(2.1)
    assert len(trackers.issues) == 1


@pytest.mark.parametrize(
    ("kind", "options", "error"),
    [
        ("jira", {"issue_type": "Story"}, "Task, Bug"),
        ("jira", {"token": "a-wrong-token"}, "401"),
        ("github", {"token": "a-wrong-token"}, "401"),
    ],
)
def test_a_mistake_is_found_by_a_test_and_can_be_retried(alerting, trackers, kind, options, error):
    routed(alerting, trackers, kind, **options)
    assert error in cli("alerts", "test", "tickets").stdout
    [backlog] = alerting.step({"stock": "error"}).unsent
    assert backlog.refused == 1 and TOKEN not in backlog.error
    routed(alerting, trackers, kind).send(retry=True)
    assert (cli("alerts", "test", "tickets").returncode, len(trackers.issues)) == (0, 1)


@both
def test_a_projects_text_stays_text_and_fits(alerting, trackers, kind):
    odd = "@everyone #1 <img src=x> [a](https://example.com) ``` www.example.com"
    routed(alerting, trackers, kind).model(odd + "é" * 300, meta={"owner": "@admins"})
    alerting.step({odd + "é" * 300: {"status": "error", "message": f"{odd}\n\n" * 5_000}})
    [issue] = trackers.issues
    if kind == "github":
        page = re.sub(r"<code>.*?</code>", "", MarkdownIt().render(issue.body), flags=re.DOTALL)
        assert not re.search(r"@|#1|<img|www\.|//example", page), page


@both
@pytest.mark.parametrize("kills", [8, pytest.param(100, marks=pytest.mark.long)])
def test_kills_while_sending_give_each_incident_one_ticket(alerting, trackers, kind, kills):
    chance, names, killed = random.Random(kills), [f"m{number}" for number in range(kills // 2 + 2)], 0
    for name in names:
        alerting.model(name)
    alerting.settings({"tickets": trackers.channel(kind)}, routes=[{"to": "tickets"}])
    alerting.riverhead.ingest(
        alerting.run({name: {"status": "error", "message": f"no {name}x"} for name in names}, hour=1)
    )
    usual = trackers.around

    def kill(act, method, path):
        """The sender dies before the request arrives, before it has the reply, or just after it."""
        if chance.random() < 0.3:
            return act()
        moment = chance.choice(["before", "during", "after"])
        answer = None if moment == "before" else act()
        threading.Timer(chance.uniform(0, 0.01) if moment == "after" else 0, process.kill).start()
        return answer if moment == "after" else time.sleep(0.05)

    trackers.around = kill
    while killed < kills:
        trackers.seconds += chance.choice([1, 30, 400])
        if all(each.ticket_id for each in alerting.riverhead.incidents()):
            alerting.riverhead.ingest(alerting.run(dict.fromkeys(names, "success"), hour=2))
        process = subprocess.Popen([sys.executable, "-c", SEND, at(3 + trackers.seconds / 3_600).isoformat()])
        assert process.wait() in (0, -9)
        killed += process.returncode == -9
    trackers.around = usual
    for _ in range(len(names)):
        trackers.seconds += 400
        alerting.send(3 + trackers.seconds / 3_600)
    found = alerting.riverhead.incidents(include_resolved=True)
    assert sorted(issue.title for issue in trackers.issues) == sorted(each.title for each in found)
    assert len({each.ticket_id for each in found} - {None}) == len(names)
