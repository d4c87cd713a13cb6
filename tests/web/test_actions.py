"""An action changes what the person changed, once, and says what happened."""

import pytest

from tests.support.helpers import cli
from tests.support.pages import links, notice, submit, text_of
from tests.support.project import Project, shop
from tests.support.runs import Pipeline
from tests.support.serving import serving, token

BROKEN = {"unique_orders_id": "fail", "not_null_orders_id": "fail", "stock": "error"}


@pytest.fixture
def project(riverhead):
    """#1 is on the model stock, and is critical. #2 has two tests of orders."""
    project = shop().test("not_null", "orders", "id").model("stock").add("exposure", "board", ["stock", "revenue"])
    riverhead.ingest(project.run({"stock": "error"}, env={"JOB_NAME": "Nightly Build"}))
    riverhead.ingest(project.build(BROKEN, env={"JOB_NAME": "Nightly Build"}))
    cli("incidents", "merge", *(each.id for each in riverhead.incidents() if each.id != "1"))
    return project


@pytest.fixture
def server(project):
    with serving() as server:
        yield server


def events(riverhead, key):
    return [(event.kind, event.text) for event in riverhead.incident(key).timeline if event.actor != "riverhead"]


def test_saving_a_severity_keeps_what_a_colleague_has_saved(server, riverhead):
    mine, theirs = server.get("/incidents/1"), server.get("/incidents/1")
    submit(server, theirs, action="save", ticket_id="DATA-7", assignee="ops")
    assert notice(submit(server, mine, action="save", severity="low")) == "#1 : Severity set to low."
    incident = riverhead.incident(1)
    assert (incident.ticket_id, incident.assignee, incident.severity) == ("DATA-7", "ops", "low")
    assert [kind for kind, _ in events(riverhead, 1)] == ["assigned", "ticket", "severity"]
    assert notice(submit(server, server.get("/incidents/1"), action="save")) == "No field was changed."


def test_a_field_that_a_colleague_has_changed_too_is_replaced_only_on_a_second_try(server, riverhead):
    mine = server.get("/incidents/1")
    cli("incidents", "assign", "1", "ops")
    refused = submit(server, mine, action="acknowledge", assignee="sales")
    assert "assignee to 'ops'" in text_of(refused.text) and riverhead.incident(1).status == "open"
    assert notice(submit(server, refused, action="save")) == "#1 : Assigned to sales."


@pytest.mark.parametrize("mistake", [{"ticket_url": "example.com/7"}, {"root": "typo"}, {"into": "99"}, {"into": "1"}])
def test_a_mistake_saves_nothing_and_gives_back_what_was_typed(server, riverhead, mistake):
    answer = submit(server, server.get("/incidents/1"), action="save", note="a long note", **mistake)
    assert (answer.status_code, events(riverhead, 1)) == (400, [])
    assert "a long note</textarea>" in answer.text and f'value="{next(iter(mistake.values()))}"' in answer.text


def test_a_note_on_an_incident_that_has_just_been_merged_is_kept(server):
    page = server.get("/incidents/2")
    cli("incidents", "merge", "1", "2")
    assert "On #2: too late" in submit(server, page, action="save", note="too late").text


@pytest.mark.parametrize(
    "typed",
    [
        {"action": "save", "note": "looking"},
        {"action": "save", "severity": "low", "ticket_id": "DATA-7", "assignee": "ops", "root": "raw_orders"},
        {"action": "acknowledge"},
        {"action": "resolve", "note": "done"},
        {"action": "split", "checks": "unique_orders_id"},
    ],
)
def test_a_form_that_is_sent_twice_acts_once(server, riverhead, typed):
    page = server.get("/incidents/2")
    first = submit(server, page, **typed)
    after = [events(riverhead, each.id) for each in riverhead.incidents(include_resolved=True)]
    second = submit(server, page, **typed)
    assert [events(riverhead, each.id) for each in riverhead.incidents(include_resolved=True)] == after
    assert (first.status_code, second.url) == (200, first.url)
    assert "already" in notice(second) and "already" not in notice(first)


def test_commands_and_the_api_say_what_they_left_as_it_was(server, riverhead):
    words = ("incidents", "edit", "1", "--ticket-id", "DATA-7", "--note", "looking")
    assert (cli(*words).stderr, "#1 already had this ticket" in cli(*words).stderr) == ("", True)
    assert [kind for kind, _ in events(riverhead, 1)] == ["ticket", "note"]
    answers = [server.post("/api/v1/incidents/ack", json={"ids": ids}) for ids in ([1], [1, 2])]
    assert [each.headers.get("x-riverhead-warnings") for each in answers] == [None, '["#1 was already acknowledged"]']


def test_the_feed_reports_on_each_incident_and_does_not_unassign_by_accident(server, riverhead):
    feed = server.get("/incidents")
    cli("incidents", "resolve", "1")
    answer = submit(server, feed, action="assign", ids=["1", "2"], assign_to="ops")
    assert notice(answer) == "#2 : Assigned to ops. #1 is already resolved."
    assert "done" not in str(answer.url) and notice(server.get(answer.url)) is None
    assert "type the name" in submit(server, feed, action="assign", ids="2").text
    assert riverhead.incident(2).assignee == "ops"


def test_all_means_all_that_match_and_asks_first(server, project, riverhead):
    question = submit(server, server.get("/incidents?severity=critical"), action="acknowledge", all="true")
    assert "Acknowledge 1 incident?" in question.text
    cli("incidents", "edit", "2", "--severity", "critical")
    assert notice(submit(server, question)) == "#1 : Acknowledged."


def test_a_reopened_incident_has_its_findings_and_waits_to_be_taken_again(server, project, riverhead):
    before = [(each.id, "open", each.findings) for each in riverhead.incidents()]
    cli("incidents", "ack", "1")
    resolved = submit(server, server.get("/incidents"), action="resolve", ids=["1", "2"])
    assert (notice(resolved), riverhead.search("has_active_incident")) == ("#1 , #2 : Resolved manually. Reopen", [])
    submit(server, resolved, action="reopen")
    assert [(each.id, each.status, each.findings) for each in riverhead.incidents()] == before
    assert "stock" in [each.name for each in riverhead.search("has_active_incident")]
    riverhead.ingest(project.build())
    assert riverhead.incidents() == []


def test_what_has_passed_or_failed_again_is_not_reopened(server, project, riverhead):
    cli("incidents", "resolve", "1", "2")
    assert "Reopen" in server.get("/incidents/1").text
    riverhead.ingest(project.build({"stock": "error"}))
    [again] = riverhead.incidents()
    assert f"failed again in #{again.id}" in cli("incidents", "reopen", "1").stderr
    assert "none of its checks is still failing" in cli("incidents", "reopen", "2").stderr
    page = server.get("/incidents/1").text
    assert "Reopen" not in page and links(page)[f"#{again.id}"] == f"/incidents/{again.id}"


def test_a_reopened_incident_alerts_again(alerting):
    alerting.step({"stock": "error"})
    for command in ("resolve", "reopen"):
        cli("incidents", command, "1")
        alerting.send()
    assert [event for event, *_ in alerting.events()] == ["opened", "resolved", "opened"]


def test_a_merge_asks_first_and_hides_nothing(server, riverhead):
    cli("incidents", "ack", "2")
    cli("incidents", "edit", "2", "--severity", "low", "--ticket-id", "DATA-2")
    cli("incidents", "edit", "1", "--ticket-id", "DATA-1", "--note", "the vendor knows")
    question = submit(server, server.get("/incidents/1?env=default"), action="save", into="#2")
    assert "Merge 2 incidents into #2?" in question.text and len(riverhead.incidents()) == 2
    answer = submit(server, question)
    assert "already" in notice(submit(server, question))
    [merged] = riverhead.incidents()
    assert (merged.severity, merged.status, merged.ticket_id) == ("critical", "open", "DATA-2")
    assert str(answer.url).endswith("/incidents/2?env=default")
    assert "On #1: the vendor knows" in answer.text and "On #1: Ticket: DATA-1" in answer.text
    assert "merged stock fails to build #1 · merged into #2" in text_of(server.get("/incidents?status=all").text)


def test_a_chosen_root_keeps_the_diagnosis_and_can_be_given_back(server, riverhead):
    before = riverhead.incident(2)
    page = submit(server, server.get("/incidents/2"), action="save", root="nightly build")
    chosen = riverhead.incident(2)
    assert chosen.root.startswith("job.") and before.title in chosen.reasons[1]
    submit(server, page, action="free")
    after = riverhead.incident(2)
    assert (after.root, after.title, after.reasons, after.root_chosen) == (
        before.root,
        before.title,
        before.reasons,
        False,
    )
    for name in ("board", "revenue"):
        assert "nothing that fails depends on it" in cli("incidents", "edit", "2", "--root", name).stderr


@pytest.mark.parametrize("mark", ["new_level", "false_alarm"])
def test_a_mark_asks_first_and_counts_once(local, mark):
    project = Pipeline(local).chain().nights(range(12)).nights([12], {"gold": {"rows": 9_000}})
    project.nights([13, 14]).nights([15], {"gold": {"rows": 30_000}})
    with serving() as server:
        address = "/metric?id=model.shop.gold:rows_affected"
        question = submit(server, server.get(address), mark=mark)
        assert "cannot be undone" in question.text and project.titles()
        first, second = submit(server, question), submit(server, question)
        assert ("already" in notice(first), "already" in notice(second), project.titles()) == (False, True, [])
        assert len(server.api("metric", id="gold:rows_affected")["items"][0]["audit"]) == 1
        assert "Mark as a false alarm" in second.text and "Accept as the new normal" not in second.text


def test_a_form_sent_with_a_revoked_token_says_that_nothing_was_saved(local):
    local.ingest(Project().model("a").build({"a": "error"}))
    secret = token("on-call", "read", "triage")
    with serving() as server:
        page = server.post("/sign-in", data={"token": secret, "back": "/incidents/1"}, follow_redirects=True)
        cli("tokens", "revoke", "on-call")
        server.headers["Referer"] = str(page.url)
        answer = submit(server, page, action="acknowledge")
    assert "Nothing was saved" in answer.text and 'name="back" value="/incidents/1"' in answer.text
