"""EQL's cases and properties, on both stores."""

import random

import pytest
import yaml

from riverhead import RiverheadError
from riverhead.eql.errors import QueryError
from riverhead.eql.fields import FIELDS, RELATIONS
from riverhead.eql.parser import MAX_NESTING, parse
from tests.support.helpers import cli
from tests.support.paths import CASES_FOLDER, ROOT
from tests.support.random_project import RandomProject
from tests.support.small_catalog import load_small_catalog

CASES = yaml.safe_load((CASES_FOLDER / "eql.yml").read_text(encoding="utf-8"))


def test_queries(riverhead):
    load_small_catalog(riverhead)
    ends = {
        query: sorted(".".join(r.id.split(".")[-2:]) for r in riverhead.search(query)) for query in CASES["matches"]
    }
    assert ends == {query: sorted(expected.split()) for query, expected in CASES["matches"].items()}


@pytest.mark.parametrize(("marked", "message"), CASES["errors"].items())
def test_errors(marked, message):
    with pytest.raises(QueryError, match=message) as raised:
        parse(marked.replace("|", ""))
    assert raised.value.position == marked.index("|")


def test_an_error_has_a_caret(local):
    done = cli("search", "type = job and nme = x")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.splitlines()[1:] == ["  type = job and nme = x", "                 ^"]


@pytest.mark.parametrize(
    "query", ["x" * 4_001, "(" * 13 + "true" + ")" * 13, "not " * 13 + "true", "a or " * 300 + "a"]
)
def test_limits(query):
    with pytest.raises(QueryError, match="a query may"):
        parse(query)


def test_the_largest_queries_run(riverhead):
    load_small_catalog(riverhead)
    nested = "type = job or has upstream(" * MAX_NESTING + "true" + ")" * MAX_NESTING
    bracketed = (
        "".join(f"(zzz {word} " for word in ["or", "and"] * (MAX_NESTING // 2)) + "meta.a > 1" + ")" * MAX_NESTING
    )
    for query in (nested, f"type = job or {bracketed}", "zzz or " * 245 + "type = job", "type = job or " + "z " * 490):
        assert [resource.type for resource in riverhead.search(query)] == ["job"]


def test_a_query_has_a_deadline(riverhead):
    project = RandomProject(0)
    for number in range(1_000):
        project.model(f"m{number}", description="x" * 2_000)
    riverhead.ingest(project.run({}))
    with pytest.raises(RiverheadError, match="stopped after"):
        riverhead.search(" or ".join(f"xy{number}" for number in range(200)), timeout=0.001)


def test_help_and_the_manual_list_every_field_and_relation():
    manual = (ROOT / "docs" / "reference/eql.md").read_text(encoding="utf-8")
    shown = cli("search", "--help").stdout
    for name in (*(field.name for field in FIELDS), *RELATIONS):
        assert name in shown and f"`{name}`" in manual


def test_any_text_gives_a_result_or_a_positioned_error(riverhead):
    load_small_catalog(riverhead)
    chance = random.Random(1)
    pieces = [
        *(word for query in CASES["matches"] for word in query.split()),
        *"()'\"\\,#%_\n\0é\ud800\x1f",
        "9" * 400,
        "-",
        "9999-12-31",
        "0001-01-01",
    ]
    results = 0
    for _ in range(1_500):
        words = chance.choice(list(CASES["matches"])).split()
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(words) + 1)
            words[at : at + chance.randint(0, 1)] = [chance.choice(pieces)]
        text = chance.choice(["", " ", " ", " "]).join(words)
        try:
            riverhead.search(text)
            results += 1
        except QueryError as error:
            assert 0 <= error.position <= len(text)
    assert 100 < results < 1_400


class InMemory:
    """Makes a random query together with the set of ids that it should select."""

    def __init__(self, resources, project, chance):
        self.resources, self.chance = {resource.id: resource for resource in resources}, chance
        self.parents = {node["unique_id"]: node["depends_on"]["nodes"] for node in project.nodes.values()}
        self.node_of = {r.id: r.id for r in resources if r.id in self.parents}
        self.node_of |= {f"table.db.{r.schema}.{r.name}": r.id for r in resources if r.id in self.parents}

    def where(self, test):
        return {key for key, resource in self.resources.items() if test(resource)}

    def above(self, node, depth):
        direct = set(self.parents.get(node, ())) if depth else set()
        return direct.union(*(self.above(parent, depth - 1) for parent in direct))

    def query(self, levels):
        choice = self.chance.choice
        if levels == 0 or self.chance.random() < 0.2:
            name, count, kind, tag = (
                f"t{choice(range(12))}",
                choice(range(3)),
                choice(["table", "dbt_model", "dbt_column"]),
                choice("xy"),
            )
            text, test = choice(
                [
                    (f"type = '{kind}'", lambda r: r.type == kind),
                    (f"name != {name.upper()}", lambda r: r.name != name),
                    (f"name contains {name}", lambda r: name in r.name),
                    (f"'{tag}' in tags", lambda r: tag in r.tags),
                    (f"active_incidents_count > {count}", lambda r: len(r.incidents) > count),
                    (f"meta.tier <= {count}", lambda r: r.meta.get("tier", 9) <= count),
                    ("description is null", lambda r: r.description is None),
                    ("database_schema in (raw, none)", lambda r: r.schema == "raw"),
                    (tag, lambda r: tag in r.name + (r.description or "")),
                ]
            )
            return text, self.where(test)
        (text, ids), how = (
            self.query(levels - 1),
            choice(["and", "or", "not", "upstream", "downstream", "parent", "child"]),
        )
        if how in ("and", "or"):
            other, its_ids = self.query(levels - 1)
            return f"({text} {how} {other})", ids & its_ids if how == "and" else ids | its_ids
        if how == "not":
            return f"not {text}", self.resources.keys() - ids
        if how == "parent":
            return f"has parent({text})", self.where(lambda r: r.parent in ids)
        if how == "child":
            return f"has child({text})", {self.resources[key].parent for key in ids} - {None}
        depth, nodes = choice([1, 2, 99]), {self.node_of[key] for key in ids if key in self.node_of}
        text = f"has {how}({text}{f', {depth}' * (depth != 99)})"
        if how == "upstream":
            return text, {key for key, node in self.node_of.items() if self.above(node, depth) & nodes}
        return text, {key for key, node in self.node_of.items() if any(node in self.above(n, depth) for n in nodes)}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.long("-1", "-2")
def test_compiled_queries_agree_with_a_plain_evaluation(riverhead, seed):
    project, chance = RandomProject(seed), random.Random(seed)
    for name in project.tables:
        project.nodes[name] |= {
            "tags": chance.sample("xyz", chance.randint(0, 2)),
            "meta": chance.choice([{}, {"tier": chance.randint(0, 3)}]),
            "description": chance.choice([None, "x", "y"]),
            "columns": {column: {"name": column} for column in chance.sample(["id", "a", "b"], 2)},
        }
    riverhead.ingest(project.build({name: "fail" for name, status in project.green().items() if status == "pass"}))
    plain = InMemory(riverhead.search("true"), project, chance)
    for _ in range(100):
        text, expected = plain.query(4)
        assert {resource.id for resource in riverhead.search(text)} == expected, text
