"""The share of model columns that lineage traces, on the public artifacts that have compiled SQL.

A model's columns are those in the catalog, else those in its YAML, else those that its SQL gives. One is traced if
the SQL yields it: from a parent's column, from a count of rows, or from constants alone.
"""

import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.harness import SHARED
from riverhead import Riverhead
from riverhead.lineage.columns import ColumnLineage
from riverhead.lineage.relation import Certainty
from riverhead.lineage.walks import downstream_of, upstream_of
from riverhead.store.database import Store
from riverhead.store.lineage import ProjectIndex
from riverhead.store.scopes import list_scopes


def load(folder, store):
    Riverhead(store, on_warning=lambda _: None).ingest(folder, use_env=False)
    with closing(Store(str(store))) as opened, opened.reading() as db:
        [scope] = list_scopes(db)
        project = ProjectIndex(db, scope.id)
        project.add_sql(list(project.nodes))
        return ColumnLineage(project.nodes, scope.adapter)


def tally(lineage):
    counts = Counter()
    for key, node in lineage.nodes.items():
        if node.type != "model" or not node.sql:
            continue
        relation = None if lineage.why_not_traced(key) else lineage.relation(key)
        counts.update(models=1, parsed=relation is not None)
        columns = [name.lower() for name in node.catalog_columns or node.declared_columns or lineage.columns(key)]
        for name in columns:
            found = relation.find(name) if relation else None
            traced = found is not None and found[0] != Certainty.ABSENT
            counts.update(columns=1, traced=traced, from_parents=traced and bool(found[1].inputs))
        for name in columns[:1]:
            upstream_of(lineage, key, name)
            downstream_of(lineage, key, name)
    return counts


def row(name, counts, seconds):
    shares = " | ".join(f"{counts[part] / max(1, counts['columns']):.1%}" for part in ("traced", "from_parents"))
    print(f"| {name} | {counts['parsed']} of {counts['models']} | {counts['columns']} | {shares} | {seconds:.1f} s |")


def main():
    print("| set | models followed | columns | traced | to a parent | time |")
    total, start = Counter(), time.perf_counter()
    for folder in sorted(path for path in (SHARED / "artifacts").iterdir() if path.is_dir()):
        with tempfile.TemporaryDirectory() as scratch:
            began = time.perf_counter()
            counts = tally(load(folder, Path(scratch) / "store.db"))
        if counts["models"]:
            row(folder.name, counts, time.perf_counter() - began)
            total += counts
    row("all", total, time.perf_counter() - start)


if __name__ == "__main__":
    main()
