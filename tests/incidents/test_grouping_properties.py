"""What must hold on any graph, whatever fails."""

import pytest

from riverhead import Riverhead
from tests.support.helpers import cli, contents
from tests.support.project import edit
from tests.support.random_project import RandomProject


def ancestors(node, parents):
    return {node}.union(*(ancestors(parent, parents) for parent in parents.get(node, ())))


def check_invariants(riverhead):
    incidents = riverhead.incidents(include_resolved=True)
    active = [finding.check for incident in incidents for finding in incident.findings if finding.active]
    assert (
        len(active)
        == len(set(active))
        == riverhead.sql("select count(*) as n from findings where ended_at is null")[0]["n"]
    )
    for incident in incidents:
        assert (incident.status != "resolved") == any(finding.active for finding in incident.findings)
        assert incident.reasons and incident.title
    return [incident for incident in incidents if incident.status != "resolved"]


@pytest.mark.parametrize("seed", range(10))
def test_properties(seed, tmp_path):
    project = RandomProject(seed)
    plain, shuffled = Riverhead(tmp_path / "plain.db"), Riverhead(tmp_path / "shuffled.db")
    parents = {}
    for step in range(7):
        folder = project.random_run() if step else project.build()
        for node in project.nodes.values():  # as of any run so far, since a finding keeps its diagnosis
            parents.setdefault(node["unique_id"], set()).update(node["depends_on"]["nodes"])
        plain.ingest(folder)
        for incident in check_invariants(plain):
            lines = [ancestors(finding.check, parents) for finding in incident.findings if finding.active]
            is_outage = "tables of the source" in incident.title
            roots = {node for node in parents if node.startswith("source.")} if is_outage else {incident.root}
            assert incident.root.startswith("job.") or (incident.root in roots and all(roots & line for line in lines))

        [results] = [file for file in folder.iterdir() if file.name != "manifest.json"]
        edit(results, lambda document: project.random.shuffle(document["results"]))
        shuffled.ingest(folder)
        shuffled.ingest(folder)
    assert contents(str(tmp_path / "plain.db")) == contents(str(tmp_path / "shuffled.db"))


@pytest.mark.parametrize("seed", range(100, 102))
def test_no_finding_is_lost_when_people_step_in(riverhead, seed):
    project = RandomProject(seed)
    for _ in range(6):
        riverhead.ingest(project.random_run())
        incidents = check_invariants(riverhead)
        if len(incidents) > 1:
            first, second = project.random.sample(incidents, 2)
            active = [finding.check for finding in first.findings if finding.active]
            action = (
                ["split", first.id, active[0]]
                if len(active) > 1
                else [project.random.choice(["merge", "resolve"]), first.id, second.id]
            )
            assert cli("incidents", *action).returncode == 0
            check_invariants(riverhead)
