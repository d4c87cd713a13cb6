"""Every page and call on 10,000 models with 30 daily runs: at rest, and while the next run is uploaded."""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode

import httpx
from numpy import percentile

from benchmarks.harness import RIVERHEAD, measure
from benchmarks.ingest import workload
from benchmarks.large_workload import daily_history
from tests.support.processes import environment

BASELINE = "/healthz"
TABS = {
    "/resource?id={model}&": "overview columns code runs metrics lineage observability",
    "/metric?id={metric}&": "overview timeline audit",
    "/runs?": "runs jobs models commands",
    "/tests?": "all failing flaky gaps alerts",
}
CALLS = "status incidents incidents/{incident} search search?q={query} resource?id={model} lineage?id={model} metrics"
ADDRESSES = [
    *(BASELINE, "/", "/incidents", "/incidents?status=all", "/incidents/{incident}", "/catalog", "/catalog?q={query}"),
    *("/run?id={run}", "/test?id={test}", "/resource?id={model}&tab=lineage&column=amount"),
    *("/sources", "/catalog?q=no_such_name", "/incidents?text=gold&status=all", "/incidents?kind=job", "/runs?text=x"),
    *("/tests?text=gold_sales_c03", "/tests?tab=gaps&text=analytics.gold"),
    *(f"{page}tab={tab}" for page, tabs in TABS.items() for tab in tabs.split()),
    *(f"/api/v1/{call}" for call in f"{CALLS} metric?id={{metric}} runs run?id={{run}} tests".split()),
]
QUERIES = ["gold_sales_c03", "has_active_incident = true", "type = 'dbt_model' and 'finance' in tags"]
QUERIES.append("type = 'dbt_exposure' and has upstream(has_active_incident = true)")


@contextmanager
def serving(folder, store="store.db"):
    command = [RIVERHEAD, "serve", "--port", "0"]
    with subprocess.Popen(
        command, cwd=folder, env=environment(RIVERHEAD_STORE=store), stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def things(client):
    def ids(call):
        return [item["id"] for item in client.get(f"/api/v1/{call}&limit=500").json()["items"]]

    calls = {"model": "search?q=type='dbt_model' and has_active_incident=true", "test": "tests?show=failing"}
    calls |= {"incident": "incidents?status=active", "metric": "metrics?select=gold_sales_c03", "run": "runs?offset=0"}
    return {name: ids(call) for name, call in calls.items()} | {"query": QUERIES}


def browse(client, choices, goes_on):
    """Milliseconds by address. Each request names things chosen at random."""
    chance, times = random.Random(0), defaultdict(list)
    for address in cycle(ADDRESSES):
        if not goes_on(times):
            return times
        path = address.format(**{name: chance.choice(ids) for name, ids in choices.items()})
        start = time.perf_counter()
        client.get(path).raise_for_status()
        times[address].append(1000 * (time.perf_counter() - start))


def triage(client, ids):
    """Milliseconds by action. Each pair of incidents goes through all of them."""
    times = defaultdict(list)

    def timed(name, address, **body):
        start = time.perf_counter()
        answer = client.post(address, **body)
        times[name].append(1000 * (time.perf_counter() - start))
        assert answer.status_code < 400, answer.text
        return answer

    def act(name, action, **body):
        return timed(name, f"/api/v1/incidents/{action}", json=body).json()["items"]

    job = client.get("/api/v1/runs").json()["items"][0]["job"]
    for first, second in zip(*[map(int, ids)] * 2, strict=False):
        for action, body in (("ack", {}), ("assign", {"assignee": "oncall"}), ("resolve", {}), ("reopen", {})):
            act(action, action, ids=[first], **body)
        [other] = act("edit", "edit", ids=[second], severity="low", note="looking")
        act("choose a root", "edit", ids=[first], root=job)
        act("give a root back", "edit", ids=[first], root="")
        act("merge", "merge", ids=[first, second], into=first)
        checks = [each["check"] for each in other["findings"] if each["active"]]
        act("split", "split", id=first, checks=checks)
        for state in ("off", "on"):
            form = {"action": state, "target": "checks", "checks": urlencode({"name": checks[0]})}
            timed(f"alerts {state}", "/switch", data=form)
    return times


def push_all(url, folders):
    for folder in folders:
        measure([RIVERHEAD, "push", folder], folder, RIVERHEAD_URL=url)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="keeps the dbt build and the history between runs")
    parser.add_argument("--uploads", type=int, default=3)
    parser.add_argument("--failures", type=int, default=2_000, help="tests that fail in the latest runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shutil.copy(daily_history(options.work, 50, 30, 2_000), scratch)
        runs = [
            workload(options.work, scratch / str(n), failures=options.failures, day=n)
            for n in range(options.uploads + 1)
        ]
        measure([RIVERHEAD, "ingest", runs.pop(0)], scratch, RIVERHEAD_STORE="store.db")
        with serving(scratch) as url, httpx.Client(base_url=url, timeout=60) as client, ThreadPoolExecutor() as pool:
            choices = things(client)
            at_rest = browse(client, choices, lambda times: len(times[ADDRESSES[-1]]) < 20)
            pushing = pool.submit(push_all, url, runs)
            busy = browse(client, choices, lambda times: not pushing.done())
            pushing.result()
            writes = triage(client, things(client)["incident"][:40])
    print(f"| address | median | 95th percentile | during uploads, of {len(busy[BASELINE])} | / {BASELINE} |")
    for address in ADDRESSES:
        figures = (*percentile(at_rest[address], [50, 95]), percentile(busy[address], 95))
        ratio = figures[0] / percentile(at_rest[BASELINE], 50)
        print(f"| `{address}` | {' | '.join(f'{ms:.0f} ms' for ms in figures)} | {ratio:.0f} |")
    for address, times in writes.items():
        print(f"| {address} | {' | '.join(f'{ms:.0f} ms' for ms in percentile(times, [50, 95]))} | | |")


if __name__ == "__main__":
    main()
