"""Grouping on recorded faults: the baselines, Riverhead, and Riverhead on the same runs split node by node."""

import argparse
import gzip
import json
import os
import runpy
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from benchmarks.harness import RIVERHEAD, SHARED
from tests.support.processes import environment

SCORER = SHARED / "causes" / "score.py"


def split_step(step, out):
    """One invocation for each result, in the order in which the nodes ran, as Airflow with Cosmos has them."""
    out.mkdir(parents=True)
    [file] = [file for file in step.iterdir() if file.name != "manifest.json.gz"]
    whole = json.loads(gzip.decompress(file.read_bytes()))
    metadata, folders = whole["metadata"], []
    manifest = json.loads(gzip.decompress((step / "manifest.json.gz").read_bytes()))
    for number, result in enumerate(result for result in whole["results"] if result["timing"]):
        own = metadata | {
            "invocation_id": f"{metadata['invocation_id']}-{number}",
            "invocation_started_at": result["timing"][0]["started_at"],
            "generated_at": result["timing"][-1]["completed_at"],
            "env": {"AIRFLOW_CTX_DAG_ID": "dag", "AIRFLOW_CTX_DAG_RUN_ID": metadata["invocation_id"]},
        }
        folder = out / f"{number:03}"
        folder.mkdir()
        (folder / file.stem).write_text(json.dumps(whole | {"metadata": own, "results": [result]}))
        listed = manifest["metadata"] | {
            "invocation_id": own["invocation_id"],
            "generated_at": own["invocation_started_at"],
        }
        nodes = {
            key: _compiled_only_if(key in _ran_with(result, manifest), node) for key, node in manifest["nodes"].items()
        }
        (folder / "manifest.json").write_text(json.dumps(manifest | {"metadata": listed, "nodes": nodes}))
        folders.append(folder)
    return folders


def _ran_with(result, manifest):
    return {
        result["unique_id"],
        *(cte["id"] for cte in manifest["nodes"].get(result["unique_id"], {}).get("extra_ctes", ())),
    }


def _compiled_only_if(ran, node):
    return node if ran else {name: value for name, value in node.items() if name != "compiled_code"}


def split_data(data, out):
    parts = {}
    for truth_file in sorted(data.glob("*/truth.json")):
        truth = json.loads(truth_file.read_text())
        last_part, steps = {}, []
        for step in truth["steps"]:
            folder = (truth_file.parent / step["folder"]).resolve()
            if folder not in parts:
                parts[folder] = split_step(folder, out / "steps" / str(len(parts)))
            steps += [step | {"folder": str(part)} for part in parts[folder]]
            last_part[step["folder"]] = steps[-1]["folder"]
        points = [point | {"after": last_part[point["after"]]} for point in truth["check_points"]]
        (out / truth_file.parent.name).mkdir()
        (out / truth_file.parent.name / "truth.json").write_text(
            json.dumps(truth | {"steps": steps, "check_points": points})
        )
    return out


def judged(scorer, data):
    """Yield the scorer's verdict on each check point, with the confidence of each incident."""
    for truth in sorted(data.glob("*/truth.json")):
        with tempfile.TemporaryDirectory() as home:
            for point in scorer.load_scenario(truth.parent):
                scorer.call([RIVERHEAD], ["ingest", *map(str, point.folders)], home)
                listed = scorer.call([RIVERHEAD], ["incidents", "list", "--json"], home)
                incidents = scorer.parse_incidents(listed)
                confidences = [incident["confidence"] for incident in json.loads(listed)]
                yield scorer.judge(point, incidents), zip(incidents, confidences, strict=True)


def score(title, data):
    """Print the scorer's measures, and for each confidence how often the root is right."""
    print(f"\n{title}", flush=True)
    scorer, verdicts, roots = SimpleNamespace(**runpy.run_path(str(SCORER))), [], defaultdict(list)
    with patch.dict(os.environ, environment(), clear=True):
        for verdict, incidents in judged(scorer, data):
            verdicts.append(verdict)
            if not verdict.exact:
                print(scorer.explain(verdict))
            for incident, confidence in incidents:
                if checks := incident.checks - verdict.point.unscored:
                    causes = sorted(verdict.point.causes, key=lambda each: -len(checks & (each.checks | each.shared)))
                    right = causes[0].roots if causes else ()
                    roots[confidence].append((incident.root in right, incident.root in right[:1]))
    print(scorer.table({"Riverhead": scorer.summarise(verdicts)}))
    print("\n| confidence | incidents | root is right | root is where the fault was injected |")
    for confidence in ("high", "medium", "low"):
        found = roots[confidence]
        print(f"| {confidence} | {len(found)} | {sum(a for a, _ in found)} | {sum(b for _, b in found)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED / "causes" / "data")
    data = parser.parse_args().data
    print("Baselines", flush=True)
    subprocess.run([sys.executable, SCORER, "--data", data], env=environment(), check=True)
    score("Riverhead", data)
    with tempfile.TemporaryDirectory() as scratch:
        score("Riverhead, one invocation for each node", split_data(data, Path(scratch)))


if __name__ == "__main__":
    main()
