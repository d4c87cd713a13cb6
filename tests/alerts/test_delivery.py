"""At least once for each channel, whatever fails."""

import os
import pty
import socket
import socketserver
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.alerting import Alerting
from tests.support.helpers import COMMAND, cli
from tests.support.senders import STEPS, send_and_die, send_in_parallel

FAILS = {"unique_orders_id": "fail"}
DOWN = (503, "try later")


def arrivals(receiver, name):
    times = []
    receiver.answers[name] = [
        lambda _, answer=answer: times.append(time.monotonic()) or answer for answer in receiver.answers[name]
    ]
    return times


def test_a_wait_is_honoured_a_refusal_is_reported_and_the_others_get_theirs(alerting, receiver):
    receiver.answers["slack"] = [(429, "rate_limited", {"Retry-After": "1"}), None]
    receiver.answers["teams"] = [(410, "channel_is_archived")]
    times = arrivals(receiver, "slack")
    alerting.settings(["slack", "teams", "webhook"]).riverhead.ingest(alerting.build(FAILS))
    done = cli("alerts", "send")
    assert (done.returncode, "channel teams has 1 alert refused: status 410 channel_is_archived" in done.stderr) == (
        2,
        True,
    )
    assert ([len(receiver.got[name]) for name in ("slack", "teams", "webhook")], times[1] - times[0] >= 1) == (
        [1, 0, 1],
        True,
    )
    assert "channel teams has 1 alert refused" in cli("status").stdout
    assert (cli("alerts", "send").returncode, receiver.got["teams"]) == (0, [])
    assert (cli("alerts", "send", "--retry").returncode, len(receiver.got["teams"])) == (0, 1)
    assert "refused" not in cli("status").stdout


def test_a_long_wait_holds_the_whole_channel_for_every_sender(alerting, receiver):
    receiver.answers["webhook"] = [(429, "", {"Retry-After": "3600"})]
    assert alerting.step(FAILS, 0).failed
    assert alerting.step(FAILS | {"stock": "error"}, 0.5).unsent[0].waiting == 2
    assert len(receiver.requests) == 1
    assert len(alerting.send(1.1).alerts) == 2


def test_an_outage_loses_nothing_and_keeps_the_order(riverhead, receiver, warnings, monkeypatch):
    monkeypatch.setattr("riverhead.alerts.sender._PAUSES", (0, 0))
    shop = Alerting(riverhead, receiver, warnings).shop()
    receiver.answers["webhook"] = [DOWN] * 6
    shop.step(FAILS)
    assert str(shop.step().unsent[0]) == "channel webhook has 2 alerts waiting: status 503 try later"
    assert not shop.send().failed
    assert shop.events() == [("opened", "orders"), ("resolved", "orders")]
    assert len({request.raw for request in receiver.requests[:7]}) == 1


def test_runs_back_off_from_a_failing_channel(alerting, receiver, monkeypatch):
    monkeypatch.setattr("riverhead.alerts.sender._PAUSES", (0, 0))
    receiver.answers["webhook"] = [DOWN] * 9
    alerting.riverhead.ingest(alerting.build(FAILS))
    for _ in range(2):
        alerting.riverhead.monitor()
    assert (len(receiver.requests), "1 alert waiting" in alerting.warnings[-1]) == (3, True)


def test_nobody_hears_the_end_of_what_they_never_heard_of(alerting, receiver):
    receiver.answers["webhook"] = [(404, "no_service")]
    alerting.step(FAILS)
    alerting.step()
    assert len(receiver.requests) == 1


def test_alerts_wait_for_a_channel_whose_settings_are_mended(alerting, receiver, monkeypatch):
    alerting.settings({"webhook": {"type": "webhook", "url": "{{ env_var('HOOK') }}"}})
    assert "HOOK is not set" in alerting.step(FAILS).unsent[0].error
    monkeypatch.setenv("HOOK", receiver.channel("webhook")["url"] + "\n")
    assert (alerting.send().unsent, len(alerting.events())) == ([], 1)


def test_a_refusal_with_control_characters_is_stored_as_text(riverhead, receiver, warnings):
    receiver.answers["webhook"] = [(400, "no\x00\x1b[31mway")]
    [backlog] = Alerting(riverhead, receiver, warnings).shop().step(FAILS).unsent
    assert (backlog.refused, backlog.error) == (1, "status 400 no way")


def test_the_alerts_of_a_removed_channel_do_not_wait_for_ever(riverhead, receiver, warnings):
    shop = Alerting(riverhead, receiver, warnings).shop()
    shop.settings({"old": {"type": "webhook"}}).step(FAILS, 0)
    shop.settings()
    unsent = [[str(backlog) for backlog in shop.send(24 * day).unsent] for day in (6, 8, 16)]
    assert unsent == [
        ["channel old has 1 alert waiting: the entry needs url"],
        ["channel old has 1 alert refused: the channel is no longer in the settings"],
        [],
    ]


def test_a_mail_server_that_never_answers_does_not_keep_the_process_alive(alerting):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"mailto://127.0.0.1:{silent.getsockname()[1]}?from=a@example.com&to=b@example.com&cto=50"
        alerting.settings({"mail": {"type": "apprise", "url": url}}, send_seconds=3)
        command = [*COMMAND, "run", "--alerts", "--", *fake_dbt(alerting, FAILS)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
    assert "channel mail has 1 alert waiting" in done.stderr


def fake_dbt(alerting, statuses):
    """A command that leaves the artifacts of a build, as dbt would."""
    script = f"""
import json, os, pathlib
pathlib.Path("target").mkdir(exist_ok=True)
for file in pathlib.Path({str(alerting.build(statuses))!r}).iterdir():
    document = json.loads(file.read_text())
    document["metadata"]["env"] = {{k.removeprefix("DBT_ENV_CUSTOM_ENV_"): v for k, v in os.environ.items()
                                   if k.startswith("DBT_ENV_CUSTOM_ENV_")}}
    pathlib.Path("target", file.name).write_text(json.dumps(document))
"""
    program = Path.cwd() / "dbt"
    program.write_text(f"#!{sys.executable}\n{script}")
    program.chmod(0o755)
    return [program, "build"]


def test_a_channel_that_never_answers_holds_up_neither_the_run_nor_another(alerting, receiver):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        dead = {"type": "webhook", "url": f"http://127.0.0.1:{silent.getsockname()[1]}/"}
        alerting.settings({"a": dead, "webhook": receiver.channel("webhook")}, send_seconds=2)
        done = cli("run", "--", *fake_dbt(alerting, FAILS))
    assert (done.returncode, alerting.events()) == (0, [("opened", "orders")])
    assert ("sent 1 alert: #1 opened" in done.stderr, "channel a has 1 alert waiting" in done.stderr) == (True, True)


@pytest.mark.parametrize(("flags", "env", "sent"), [([], {}, 0), (["--alerts"], {}, 1), ([], {"CI": "true"}, 1)])
def test_a_run_typed_at_a_terminal_sends_nothing_unless_asked(alerting, flags, env, sent):
    keyboard, terminal = pty.openpty()
    command = [*COMMAND, "run", *flags, "--", *fake_dbt(alerting, FAILS)]
    done = subprocess.run(command, stdin=terminal, capture_output=True, env=os.environ | env, check=True)
    assert (b"sent no alerts" in done.stderr) == (not sent)
    for end in (keyboard, terminal):
        os.close(end)
    assert (len(alerting.riverhead.incidents()), len(alerting.events())) == (1, sent)


def test_a_run_says_what_it_has_resolved(alerting):
    said = ["resolved #1" in cli("run", "--", *fake_dbt(alerting, each)).stderr for each in (FAILS, {}, {})]
    assert said == [False, True, False]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.long("postgres")
def test_a_sender_that_is_killed_loses_nothing_and_a_repeat_has_the_same_id(riverhead, receiver, warnings, step):
    shop = Alerting(riverhead, receiver, warnings).shop()
    riverhead.ingest(shop.build(FAILS))
    assert send_and_die(step) == -9
    assert not riverhead.send_alerts().failed
    repeats = Counter((body["delivery_id"], body["event"]) for body in receiver.got["webhook"])
    assert list(repeats.values()) == [1 + step.startswith(("after send", "before mark", "inside mark"))]


def test_the_claim_of_a_sender_on_another_machine_ends_with_its_lease(alerting, receiver, monkeypatch):
    alerting.riverhead.ingest(alerting.build(FAILS))
    send_and_die("before send")
    monkeypatch.setattr("riverhead.alerts.sender.has_died", lambda _: False)
    monkeypatch.setattr("riverhead.alerts.sender._CLAIM_WAIT_SECONDS", 0.2, raising=False)
    held = alerting.riverhead.send_alerts()
    assert (held.alerts, held.failed, "locked by another process" in alerting.warnings[-1]) == ([], True, True)
    assert len(alerting.send(24 * 365 * 50).alerts) == 1


@pytest.fixture
def trickling():
    """The URL of a server that starts each answer and never ends it, too steadily for a timeout."""
    done = threading.Event()

    class Trickle(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                while not done.wait(0.05):
                    self.request.sendall(b".")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Trickle) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_address[1]}/"
        done.set()
        server.shutdown()


def test_an_alert_whose_time_ran_out_in_mid_request_goes_with_the_next_send(riverhead, receiver, warnings, trickling):
    shop = Alerting(riverhead, receiver, warnings).shop()
    shop.settings({"webhook": {"type": "webhook", "url": trickling}}, send_seconds=1)
    riverhead.ingest(shop.build(FAILS))
    cli("monitor")
    shop.settings()
    assert (cli("alerts", "send").returncode, shop.events()) == (0, [("opened", "orders")])


def test_a_send_with_no_deadline_gives_up_on_an_answer_that_never_ends(alerting, trickling, monkeypatch):
    monkeypatch.setattr("riverhead.alerts.sender._MAX_ATTEMPT_SECONDS", 0.3)
    report = alerting.settings({"webhook": {"type": "webhook", "url": trickling}}).step(FAILS)
    assert (report.failed, report.unsent[0].error) == (True, "the service did not respond in time")


def test_parallel_senders_deliver_each_alert_once(riverhead, receiver, warnings):
    shop = Alerting(riverhead, receiver, warnings)
    for number in range(60):
        shop.model(f"m{number}").test("not_null", f"m{number}", "id")
    riverhead.ingest(shop.build({f"not_null_m{number}_id": "fail" for number in range(60)}))
    assert send_in_parallel(4) == [0] * 4
    assert sorted(Counter(shop.events()).values()) == [1] * 60
