"""What each service gets."""

import email
import email.policy
import hmac
import json
import logging
import socket

import pytest
from aiosmtpd.controller import Controller

from riverhead.alerts.channels.text import GAP
from tests.support.helpers import cli, contents
from tests.support.receivers import ROUTING_KEY, SECRET, TOKEN

FAILS = {"unique_orders_id": "fail"}
ALL = ["slack", "bot", "teams", "pagerduty", "webhook"]
HOSTILE = "<!channel> <@U0000000O1> @here *b* [x](http://x.example) ```<at>ops</at> {{DATE(2020)}} <script>"


def texts(value, kind):
    """All texts of the objects of one type."""
    if isinstance(value, dict):
        own = [value["text"]] if value.get("type") == kind else []
        return own + texts(list(value.values()), kind)
    return [text for inner in value for text in texts(inner, kind)] if isinstance(value, list) else []


@pytest.fixture
def mailbox():
    class Inbox(list):
        async def handle_RCPT(self, server, session, envelope, address, options):
            envelope.rcpt_tos.append(address)
            return "550 No such user" if address.startswith("gone@") else "250 OK"

        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    inbox = Inbox()
    inbox.url = f"mailto://127.0.0.1:{port}?from=riverhead@example.com&to=team@example.com"
    server = Controller(inbox, hostname="127.0.0.1", port=port, auth_require_tls=False)
    server.start()
    yield inbox
    server.stop()


def test_a_message_leads_with_the_cause_and_is_enough_to_act_on(alerting):
    alerting.add("exposure", "board", ["revenue"]).settings(public_url="https://riverhead.example.com/")
    alerting.nodes["unique_orders_id"]["meta"] = {"description": "One row an order.", "subscribers": "@audit"}
    alerting.step()
    [alert] = alerting.step(FAILS | {"revenue": "skipped"}).alerts
    assert alert.title == "Duplicate rows in orders"
    expected = [
        *("failed on orders itself", "unique_orders_id: Got 3 results — One row an order.", "1 exposure: board"),
        *("dbt skipped 1 model", "sales@example.com", "@audit", "dbt build --select source:raw.raw_orders+"),
        "https://riverhead.example.com/incidents/1",
    ]
    places = [alert.text.index(text) for text in expected]
    assert places == sorted(places)


@pytest.mark.parametrize(("log", "shown"), [("https://ci.example.com/7", True), ("javascript:alert(1)", False)])
def test_without_the_app_the_link_is_the_log_of_the_job(alerting, log, shown):
    [alert] = alerting.step(FAILS, env={"JOB_RUN_URL": log}).alerts
    assert (f"Open the job log: {log}" in alert.text) == shown


def test_an_error_that_is_the_cause_is_quoted_once(alerting):
    [alert] = alerting.step({"stock": {"status": "error", "message": "no column nope"}}).alerts
    assert (alert.text.count("no column nope"), "• stock\n" in alert.text) == (1, True)


def test_alert_fields_choose_what_is_told(alerting):
    alerting.nodes["orders"]["meta"] |= {"alert_fields": ["test_parameters", "Tags"]}
    [alert] = alerting.step(FAILS).alerts
    assert [text in alert.text for text in ('"column_name": "id"', "Tags:\nsales", "Got 3", "Owners")] == [1, 1, 0, 0]


def test_follow_ups_go_to_the_thread_and_to_the_same_page(alerting, receiver):
    alerting.settings(ALL, remind_hours=1).step(FAILS, 0)
    alerting.send(2)
    cli("incidents", "ack", 1, env={"RIVERHEAD_USER": "on-call"})
    alerting.send(2)
    assert list(receiver.pages.values()) == ["acknowledge"]
    alerting.step({}, 3)
    assert list(receiver.pages.values()) == ["resolve"]
    assert [body["event_action"] for body in receiver.got["pagerduty"]] == ["trigger", "acknowledge", "resolve"]
    first, *replies = receiver.got["bot"]
    assert [(reply["thread_ts"], reply["reply_broadcast"]) for reply in replies] == [
        (first["ts"], is_seen) for is_seen in (True, False, False)
    ]
    assert "on-call acknowledged this incident." in texts(replies[1], "plain_text")
    assert [len(receiver.got[name]) for name in ("slack", "teams", "webhook")] == [3, 3, 4]


@pytest.mark.parametrize(
    ("on_model", "on_test"),
    [
        ({"meta": {"owner": "sales@example.com, @data-team,nobody@example.com"}}, {}),
        ({"config": {"meta": {"owner": ["sales@example.com", "@data-team", "nobody@example.com"]}}}, {}),
        ({"meta": {"owner": "nobody@example.com"}}, {"meta": {"owner": ["data-team", "sales@example.com"]}}),
        ({"meta": {"alerts_config": {"owner": "sales@example.com, @data-team, nobody@example.com"}}}, {}),
        ({"group": "sales"}, {"meta": {"subscribers": "@Data-Team, nobody@example.com"}}),
    ],
)
def test_owners_in_any_form_become_mentions_and_an_unknown_one_stays_text(alerting, receiver, on_model, on_test):
    alerting.add("group", "sales", owner={"name": "Sales", "email": "sales@example.com"})
    alerting.nodes["orders"] |= {"meta": {}} | on_model
    alerting.nodes["unique_orders_id"] |= on_test
    hook = receiver.channel("slack", mentions={"Sales@example.com": "U0000000S1", "@data-team": "S0000000D1"})
    alerting.settings({"bot": receiver.channel("bot"), "slack": hook, "teams": receiver.channel("teams")}).step(FAILS)
    for name in ("bot", "slack"):
        [message] = receiver.got[name]
        assert sorted(texts(message, "mrkdwn")[-1].split()) == ["<!subteam^S0000000D1>", "<@U0000000S1>"]
        assert "nobody@example.com" in " ".join(texts(message, "plain_text"))
    assert "sales@example.com" in [each["mentioned"]["id"] for each in receiver.got["teams"][0]["msteams"]["entities"]]
    assert not any("conversations" in request.path or "users.list" in request.path for request in receiver.requests)


def test_a_bot_that_may_not_look_people_up_still_sends(alerting, receiver):
    receiver.answers["bot"] = [(200, json.dumps({"ok": False, "error": "missing_scope"}))]
    alerting.settings(["bot"]).step(FAILS)
    assert len(receiver.got["bot"]) == 1


@pytest.mark.parametrize("error", ["restricted_action_thread_locked", "cannot_reply_to_message", "is_archived"])
def test_a_reply_that_slack_refuses_starts_a_new_thread(alerting, receiver, error):
    alerting.nodes["orders"]["meta"] = {}
    alerting.settings(["bot"], remind_hours=1).step(FAILS, 0)
    receiver.answers["bot"] = [(200, json.dumps({"ok": False, "error": error}))]
    alerting.send(2)
    alerting.step({}, 3)
    _, reminder, resolved = receiver.got["bot"]
    assert ("thread_ts" in reminder, resolved["thread_ts"]) == (False, reminder["ts"])


def test_a_room_that_is_read_only_costs_no_alert(alerting, receiver):
    alerting.nodes["orders"]["meta"] = {"channel": "finance"}
    receiver.answers["bot"] = [(200, json.dumps({"ok": False, "error": "restricted_action_read_only_channel"}))]
    alerting.settings(["bot"]).step(FAILS)
    [message] = receiver.got["bot"]
    assert (message["channel"], "meant for #finance" in str(message)) == ("C0000000A1", True)


def test_text_of_a_project_never_becomes_markup_or_a_mention(alerting, receiver):
    meta = {"owner": [HOSTILE, "@channel"], "description": HOSTILE, "alert_fields": "owners,result_message,test_query"}
    alerting.singular("check", f"select '{HOSTILE}' from {{orders}} -- ```").nodes["check"]["meta"] = meta
    alerting.nodes["orders"]["meta"] = {}
    alerting.nodes["check"]["name"] = HOSTILE
    alerting.settings(ALL).step(
        {"check": {"status": "error", "message": HOSTILE}}, env={"JOB_RUN_URL": "http://a|b><!here>"}
    )
    for name in ("slack", "bot"):
        [message] = receiver.got[name]
        assert ("<!" in json.dumps(message), "<@" in json.dumps(message), message["mrkdwn"]) == (False, False, False)
        for text in texts(message, "mrkdwn")[:-1]:
            assert (text.count("```"), text.endswith("```")) == (2, True)
        assert "*b* [x](http://x.example)" in " ".join(texts(message, "plain_text"))
    [card] = receiver.got["teams"]
    assert (texts(card, "TextBlock"), card["msteams"]["entities"]) == ([], [])
    assert not any(mark in json.dumps(card["body"]) for mark in ("<at>", "{{DATE"))


@pytest.mark.parametrize("letter", ["x", "&", "😀"])
def test_a_huge_failure_fits_and_says_what_was_cut(alerting, receiver, letter):
    fields = {"alert_fields": ["test_parameters", "test_query", "result_message", "description", "owners", "tags"]}
    owners = [f"{letter * 60}{number}@example.com" for number in range(100)]
    alerting.nodes["orders"]["meta"] = fields | {"owner": owners, "description": letter * 9_000}
    statuses = {}
    for number in range(8):
        name = f"{number}{letter * 400}"
        alerting.test(
            "accepted_values", "orders", "status", name, values=[f"{letter * 20}{n}{number}" for n in range(500)]
        )
        alerting.nodes[name]["compiled_code"] = f"select '{letter * 50_000}'"
        statuses[name] = {"status": "error", "message": letter * 50_000}
    report = alerting.settings(ALL).step(statuses)
    assert (report.unsent, {alert.channel for alert in report.alerts}) == ([], set(ALL))
    assert all("characters cut" in str(receiver.got[name]) for name in ALL[:-1])


@pytest.mark.parametrize("others", [[], ["webhook"]])
@pytest.mark.long("others1")
def test_three_hundred_failures_at_once_are_ten_messages_for_people(alerting, receiver, others):
    for number in range(300):
        alerting.model(f"m{number}").test("not_null", f"m{number}", "id")
    alerting.settings(["slack", "teams", *others]).step({f"not_null_m{number}_id": "fail" for number in range(300)})
    assert [len(receiver.got[name]) for name in ("slack", "teams", "webhook")] == [10, 10, 300 * len(others)]
    last = " ".join(texts(receiver.got["slack"][-1], "plain_text"))
    assert ("291 more incidents opened" in last, "and 261 more" in last) == (True, True)
    alerting.step()
    assert [message["text"] for message in receiver.got["slack"][19:]] == ["291 more incidents were resolved"]


def test_a_signing_secret_that_looks_like_a_broken_url_is_masked_too(alerting, receiver):
    receiver.answers["hook"] = [(403, "not //[signing-key")]
    alerting.settings({"hook": receiver.channel("webhook", "hook", secret="//[signing-key")})
    assert alerting.step(FAILS).unsent[0].error == "status 403 not *****"


def test_a_webhooks_body_has_a_cap_and_says_what_was_cut(alerting, receiver):
    alerting.step({"stock": {"status": "error", "message": "é " * 300_000}})
    statuses = {f"check_{number}_{'x' * 200}": "fail" for number in range(400)}
    for name in statuses:
        alerting.test("accepted_values", "orders", "status", name, values=[name])
    alerting.settings(digest="daily").step(statuses, hour=30)
    assert max(len(request.raw) for request in receiver.requests) <= 256_000
    bodies = {(body["event"], body.get("incident", {}).get("root")): body for body in receiver.got["webhook"]}
    long, many = bodies["opened", "model.shop.stock"], bodies["opened", "model.shop.orders"]
    assert long["truncated"] == {"items_left_out": {}, "texts_shortened": {"incident.findings.message": 1}}
    assert long["incident"]["findings"][0]["message"].endswith("characters cut)")
    assert len(many["incident"]["findings"]) + many["truncated"]["items_left_out"]["incident.findings"] == 400
    assert "incidents.findings" in bodies["digest", None]["truncated"]["items_left_out"]


@pytest.mark.parametrize(
    ("body", "counts"),
    [
        ("1", None),
        ('{"error": null}', None),
        ("Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 413", (0, 1)),
        ("Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 429", (1, 0)),
        ("Webhook message delivery failed with error: Error contacting Microsoft Teams endpoint", (1, 0)),
        ("Summary or Text is required.", (0, 1)),
    ],
)
def test_an_error_in_the_body_of_a_200_from_teams_is_not_sent(alerting, receiver, monkeypatch, body, counts):
    monkeypatch.setattr("riverhead.alerts.sender._PAUSES", ())
    receiver.answers["teams"] = [(200, body)]
    report = alerting.settings(["teams"]).step(FAILS)
    assert [(each.waiting, each.refused, each.error) for each in report.unsent] == ([(*counts, body)] if counts else [])
    assert (len(report.alerts), report.failed) == ((0, True) if counts else (1, False))


def test_a_webhook_is_signed_if_it_has_a_secret(alerting, receiver):
    alerting.settings({"hook": receiver.channel("webhook", secret="signing-key")}).step(FAILS)
    [request] = receiver.requests
    expected = hmac.new(b"signing-key", request.raw, "sha256").hexdigest()
    assert request.headers["X-Riverhead-Signature"] == f"sha256={expected}"
    assert json.loads(request.raw)["incident"] == json.loads(cli("incidents", "list", "--json").stdout)[0]


def test_mail_goes_through_a_real_server_and_stays_text(alerting, mailbox):
    alerting.nodes["stock"]["name"] = "stock <b>\r\nBcc: other@example.com é"
    alerting.settings({"mail": {"type": "apprise", "url": mailbox.url}})
    [alert] = alerting.step({"stock": {"status": "error", "message": HOSTILE}}).alerts
    [mail] = mailbox
    assert (mail["Subject"], mail["Bcc"]) == ("stock <b> Bcc: other@example.com é fails to build", None)
    text = mail.get_body(["plain"]).get_content()
    assert (HOSTILE in text, alert.delivery_id in text, mail.get_body(["html"])) == (True, True, None)


def test_another_service_of_apprise_gets_no_mention(alerting, receiver):
    url = receiver.channel("webhook")["url"].replace("http", "json") + "?format=markdown"
    alerting.settings({"chat": {"type": "apprise", "url": url}}).step(
        {"stock": {"status": "error", "message": HOSTILE}}
    )
    [sent] = receiver.got["webhook"]
    assert not any(mark in sent["message"] for mark in ("@here", "<!channel", "*b*", "[x]("))


def test_mail_with_one_bad_address_reaches_the_others_once_and_so_does_its_end(alerting, mailbox):
    alerting.settings({"mail": {"type": "apprise", "url": f"{mailbox.url},gone@example.com"}})
    assert "refused some of the recipients" in alerting.step(FAILS).unsent[0].error
    alerting.send()
    alerting.step()
    assert [mail["Subject"] for mail in mailbox] == ["Duplicate rows in orders", "Resolved: Duplicate rows in orders"]


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_a_wrong_mail_password_is_named_and_not_tried_again(alerting, mailbox):
    url = mailbox.url.replace("//", f"//user:{SECRET}@") + "&mode=insecure"
    [backlog] = alerting.settings({"mail": {"type": "apprise", "url": url}}).step(FAILS).unsent
    assert (backlog.refused, backlog.error) == (1, "E-Mail did not accept the message (SMTPAuthenticationError 535)")


@pytest.mark.parametrize(("status", "counts"), [(404, (0, 1)), (503, (1, 0))])
def test_a_service_of_apprise_that_refuses_is_told_from_one_that_is_down(
    alerting, receiver, monkeypatch, status, counts
):
    monkeypatch.setattr("riverhead.alerts.sender._PAUSES", ())
    receiver.answers["webhook"] = [(status, SECRET)]
    url = receiver.channel("webhook")["url"].replace("http", "json")
    [backlog] = alerting.settings({"chat": {"type": "apprise", "url": url}}).step(FAILS).unsent
    assert ((backlog.waiting, backlog.refused), backlog.error) == (
        counts,
        f"JSON did not accept the message (status {status})",
    )


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("markdown", r"a_b \*c\* \\\[d\] \<i\> x@|everyone"),
        ("html", r"a_b&nbsp;*c*&nbsp;\[d]&nbsp;&lt;i&gt;&nbsp;x@|everyone"),
        ("text", r"a_b *c* \[d] <i> x@|everyone"),
    ],
)
def test_text_for_a_service_of_apprise_is_escaped_once(alerting, receiver, form, expected):
    url = receiver.channel("webhook")["url"].replace("http", "json") + f"?format={form}"
    failure = {"status": "error", "message": r"a_b *c* \[d] <i> x@everyone"}
    alerting.settings({"chat": {"type": "apprise", "url": url}}).step({"stock": failure})
    assert expected.replace("|", GAP) in receiver.got["webhook"][0]["message"]


def test_an_acknowledgement_is_told_once_though_the_incident_grows(alerting, receiver):
    alerting.step(FAILS)
    for command in (["ack", 1], ["edit", 1, "--severity", "critical"]):
        cli("incidents", *command)
        alerting.send()
    alerting.send()
    assert [event for event, _ in alerting.events()] == ["opened", "acknowledged", "grew"]


@pytest.mark.parametrize("written", ["UABCDEFGH", "<@UABCDEFGH>"])
def test_a_listed_id_is_mentioned_as_slack_shows_it(alerting, receiver, written):
    alerting.settings({"slack": receiver.channel("slack", mentions={"sales@example.com": written})}).step(FAILS)
    assert texts(receiver.got["slack"], "mrkdwn")[-1] == "<@UABCDEFGH>"


def test_mentions_in_teams_can_be_switched_off(alerting, receiver):
    alerting.settings({"teams": receiver.channel("teams", mentions=False)}).step(FAILS)
    [card] = receiver.got["teams"]
    assert (card["msteams"]["entities"], "sales@example.com" in texts(card, "TextRun")) == ([], True)


def test_a_mistake_in_a_channel_says_what_to_write(alerting, receiver):
    alerting.settings({"mail": {"type": "email"}, "bot": receiver.channel("bot", channel=None)})
    said = cli("alerts", "test").stdout
    assert ("pagerduty, webhook, apprise" in said, "begins with # needs quotes" in said) == (True, True)


def test_the_test_command_tries_each_channel(alerting, receiver):
    channels = {name: receiver.channel(name) for name in ALL}
    alerting.settings(channels | {"typo": {"type": "slak"}, "unset": {"type": "teams", "url": "{{ env_var('NOPE') }}"}})
    done = cli("alerts", "test")
    assert (done.returncode, done.stdout.count("accepted")) == (2, 5)
    assert ("closest match is 'slack'" in done.stdout, "NOPE is not set" in done.stdout) == (True, True)
    assert (list(receiver.pages.values()), cli("alerts", "test", "Teams").returncode) == (["resolve"], 0)


def test_secrets_are_in_no_log_error_or_row(alerting, receiver, monkeypatch, caplog, tmp_path):
    monkeypatch.setenv("HOOK", receiver.channel("slack")["url"])
    channels = {name: receiver.channel(name) for name in ALL} | {
        "slack": {"type": "slack", "url": "{{ env_var('HOOK') }}"}
    }
    channels["mail"] = {"type": "apprise", "url": f"nothing://user:{SECRET}@127.0.0.1"}
    for name in ALL:
        receiver.answers[name] = [lambda request: (403, f"{request.path} {request.headers} {request.raw[:60]}")] * 9
    with caplog.at_level(logging.INFO):
        report = alerting.settings(channels).step(FAILS)
    assert len(report.unsent) == 6
    commands = [cli("status"), cli("alerts", "test"), cli("alerts", "send", "--retry", "--json")]
    seen = repr([report, caplog.text, alerting.warnings, commands, contents(str(tmp_path / "store.db"))])
    assert [secret for secret in (SECRET, TOKEN, ROUTING_KEY) if secret in seen] == []
