"""The trust score of resources and of the project."""

from contextlib import closing

import pytest

from riverhead.catalog.queries.attachments import attach_own_incidents
from riverhead.store.database import Store
from tests.support.helpers import cli, contents, found
from tests.support.runs import Pipeline, when


@pytest.fixture
def shop(riverhead):
    shop = Pipeline(riverhead).chain().model("other").add("exposure", "dashboard", ["gold"])
    shop.nodes["gold"]["columns"] = {"id": {"name": "id"}, "note": {"name": "note"}}
    return shop.test("unique", "gold", "id").test("not_null", "gold", "id").test("accepted_values", "gold", "id")


def scores(shop):
    listed = shop.riverhead.search("type != 'table' and type != 'column'")
    return {resource.name: resource.trust_score for resource in listed}


def reasons(shop, name):
    [resource] = shop.riverhead.search(f"id = 'model.shop.{name}'")
    assert 100 - sum(each.points for each in resource.trust_lowered_by) == resource.trust_score
    return [each.reason for each in resource.trust_lowered_by]


def test_coverage_counts_and_what_has_no_checks_has_no_score(shop):
    untested, unchecked = dict.fromkeys(("bronze", "silver", "other"), 80), dict.fromkeys(("raw", "dashboard", "note"))
    assert scores(shop.nights([0])) == {"gold": 100, "id": 100, "nightly": 100, **untested, **unchecked}
    assert (reasons(shop, "gold"), reasons(shop, "other")) == ([], ["the data is not tested"])
    assert found(shop.riverhead, "trust_score > 90 and name = 'gold'") == ["model.shop.gold", "table.db.analytics.gold"]
    assert shop.riverhead.status().scopes[0].trust_score == 88


def test_a_failure_caps_its_score_and_the_projects_and_lowers_those_downstream(shop):
    shop.nights([0]).nights([1], {"bronze": "error"}, only=["bronze"])
    now = scores(shop)
    assert (now["bronze"] < 49, now["silver"], now["gold"], now["other"]) == (True, 70, 79, 80)
    assert reasons(shop, "gold") == ["an incident upstream: #1", "an active incident caps the score at 79"]
    assert shop.riverhead.status().scopes[0].trust_score == 49

    shop.nights([2], {"unique_gold_id": "fail"})
    assert (scores(shop)["gold"], scores(shop)["silver"]) == (49, 80)
    assert reasons(shop, "gold")[::2] == [
        "1 of 4 Operational checks not passing: unique_gold_id",
        "a failing check caps the score at 49",
    ]
    assert "caps the score at 49" in cli("show", "gold").stdout
    assert scores(shop.nights([3]))["gold"] == 100


@pytest.mark.parametrize(("failing", "status"), [("gold", "error"), ("unique_gold_id", "fail")])
def test_a_resolve_by_hand_leaves_the_cap_of_a_failing_check(shop, failing, status):
    shop.nights([0]).nights([1], {failing: status}, only=[failing])
    cli("incidents", "resolve", "1")
    assert (scores(shop)["gold"], shop.riverhead.status().scopes[0].trust_score) == (49, 49)
    assert "no active incidents, trust 49" in cli("status").stdout
    assert scores(shop.nights([2]))["gold"] == 100
    assert "nothing failing, trust 8" in cli("status").stdout


def test_a_late_or_slow_job_is_scored_as_any_other_resource(shop):
    shop.nights(range(-8, 0)).nights([0], {name: {"seconds": 200} for name in ("bronze", "silver", "gold")})
    assert 49 < scores(shop)["nightly"] <= 79
    shop.check(when(1, 7))
    assert found(shop.riverhead, "type = 'job' and trust_score < 50 and has_active_incident") == ["job.shop.nightly"]


def test_triage_scores_a_part_as_a_whole_new_scoring_would(shop, riverhead, store):
    shop.test("unique", "bronze", "id").test("unique", "other", "id").nights([0])
    shop.nights([1], {"unique_bronze_id": "fail", "unique_other_id": "warn"})
    first, second = (incident.id for incident in riverhead.incidents())

    def scores():
        return {row.resource_id: (row.score, row.lowered_by) for row in contents(store)["trust"]}

    for words in (["edit", first, "--root", "other"], ["resolve", first], ["resolve", second]):
        before = scores()
        assert cli("incidents", *words).returncode == 0
        after = scores()
        with closing(Store(store)) as opened, opened.writing() as db:
            attach_own_incidents(db, 1)
        assert before != after == scores()
