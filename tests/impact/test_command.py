"""`riverhead impact`: its outputs, its exit status, and where it finds the environment."""

import json
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from riverhead.impact.core.comment import MARKER, as_comment
from tests.support.branches import BuiltTwice, compared, put_in_target
from tests.support.engines import on
from tests.support.helpers import cli, cli_json, contents
from tests.support.project import Project, shop
from tests.support.serving import serving, token

SALES = "select id, created_at, country, cents from {orders} where cents > 0"


def filtered_branch(name="shop"):
    branch = shop(schema="pr_7", name=name).model("orders", "select * from {raw_orders} where id > 1")
    put_in_target(branch.remove("unique_orders_id").run({}, "compile", hour=9))


@on("duckdb")
def test_each_output_leads_with_the_verdict_and_the_store_stays_as_it_is(engine, riverhead, store):
    built = BuiltTwice(engine, riverhead, SALES, ("unique", "id"))
    before = contents(store)
    built.branch("cents > 0", "country <> 'FR'")
    verdict = "This branch changes the data of 1 table."
    rows = "880 → 704 rows (-20.0%); by id: 176 removed, all where country = 'FR'."
    for start, options in ((verdict, []), (f"## {verdict}", ["--markdown"])):
        done = cli("impact", *options)
        assert (done.returncode, done.stdout.startswith(start), rows in done.stdout) == (0, True, True), done
    [change] = cli_json("impact")["changes"]
    assert (change["resource"], change["kind"], change["columns"]) == ("model.shop.m", "rows", [])
    assert [each["id"] for each in change["affected"]] == [built.id("unique_m_id")]
    assert (change["diff"]["rows_before"], change["diff"]["rows_after"]) == (880, 704)
    assert contents(store) == before


@on("duckdb")
def test_without_the_diff_no_warehouse_is_needed(engine, local):
    BuiltTwice(engine, local, SALES).branch("> 0", "> 1")
    Path(engine.connection["path"]).unlink()
    assert cli_json("impact", "--no-diff")["changes"][0]["diff"] is None
    done = cli("impact")
    assert (done.returncode, "--no-diff" in done.stderr) == (2, True)


@on("duckdb")
def test_a_change_reaches_the_monitors_that_read_it(engine, local):
    built = BuiltTwice(engine, local, SALES)
    built.watch("m", "volume", {"type": "columns", "columns": ["cents"]}, {"type": "columns", "columns": ["country"]})
    built.monitor(1)

    def monitors(*edit):
        return sorted(each.name for each in built.branch(*edit, hour=48).reached() if each.type == "monitor")

    assert monitors("cents from", "-cents as cents from") == ["m.columns_cents"]
    assert monitors("> 0", "> 1") == ["m.columns_cents", "m.columns_country", "m.volume"]


@pytest.mark.parametrize(
    ("value", "status"), [("breaks,data", 0), ("Changes", 1), ("breaks, removed-checks", 1), ("brakes", 2)]
)
def test_fail_on_sets_the_exit_status(local, value, status):
    local.ingest(shop().build())
    filtered_branch()
    assert cli("impact", "--fail-on", value).returncode == status


def test_production_is_the_default_and_another_environment_can_be_named(local):
    local.ingest(shop().build(target="prod"))
    local.ingest(shop(schema="qa").model("orders", "select * from {raw_orders} where id > 1").build(target="staging"))
    filtered_branch()
    for options, environment, kind in (([], "prod", "rows"), (["--against", "staging"], "staging", "cosmetic")):
        found = cli_json("impact", *options, env={"RIVERHEAD_ENV": "ci"})
        kinds = {each["name"]: each["kind"] for each in found["changes"]}
        assert (found["environment"], kinds.get("orders", "cosmetic")) == (environment, kind)
    assert "staging" in cli("impact", "--against", "stagin").stderr


def test_what_is_missing_is_named(local):
    assert "run `dbt compile` or `dbt build`" in cli("impact").stderr
    filtered_branch()
    assert "record" in cli("impact").stderr
    local.ingest(shop(name="other").build())
    done = cli("impact")
    assert (done.returncode, "for shop; the store has: other" in done.stderr) == (2, True)


def test_a_server_gives_the_same_answer_to_a_reader(local, monkeypatch):
    local.ingest(shop().build({"not_null_revenue_n": "fail"}))
    filtered_branch()
    expected, tokens = cli_json("impact"), {may: token(may, may) for may in ("read", "upload")}
    with serving() as server:
        monkeypatch.delenv("RIVERHEAD_STORE")
        runs = {
            may: cli("impact", "--json", env={"RIVERHEAD_URL": server.url, "RIVERHEAD_TOKEN": secret})
            for may, secret in tokens.items()
        }
    assert json.loads(runs["read"].stdout) == expected and expected["incidents"]
    assert (runs["upload"].returncode, "read" in runs["upload"].stderr) == (2, True)


def test_a_comment_keeps_names_as_text(local):
    odd = "x` | <img src=y> @all #1 [a](b)\n## c"

    def define(project):
        project.source("raw").model("a", "select 1 as n from {raw}")
        project.add("exposure", odd, ["a"], owner={"name": odd})

    edit = lambda branch: branch.model("a", f'select 2 as n, 1 as "{odd}" from {{raw}}')  # noqa: E731
    page = MarkdownIt("commonmark").enable("table").render(as_comment(compared(local, define, edit)))
    outside = re.sub(r"<code>.*?</code>", "", page)
    assert "&lt;img" in page and not re.search(r"img|@all|#1|href|## c", outside), page


def test_a_comment_on_a_huge_change_fits_and_says_what_it_left_out(local):
    def define(project: Project, value=1):
        project.source("raw")
        for number in range(300):
            name = f"{'é' * 200}_{number}"
            project.model(name, f"select {value} as {name}_{value} from {{raw}}").test("unique", name, f"{name}_1")

    comment = as_comment(compared(local, define, lambda branch: define(branch, 2)))
    assert len(comment.encode()) < 65_536 and comment.endswith(f"{MARKER}\n")
    assert comment.startswith("## This branch breaks 300 tests.") and "more changes." in comment
