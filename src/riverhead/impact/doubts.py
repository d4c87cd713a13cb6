"""Say what keeps the target folder from showing all of a branch. With any such doubt there is no all-clear."""

from collections.abc import Iterator

from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some
from riverhead.impact.branch import Branch
from riverhead.impact.core import templates
from riverhead.impact.core.baseline import Baseline
from riverhead.impact.core.changes import label
from riverhead.impact.core.edits import Edits

_AGAIN = "run `dbt compile` or `dbt build`"


def refuse_outdated(branch: Branch) -> None:
    if files := branch.files_that_differ():
        raise RiverheadError(
            f"dbt's manifest does not have the latest edit of {join_some(files)}; {_AGAIN} until it passes"
        )


def doubts_about(branch: Branch, baseline: Baseline, edits: Edits) -> Iterator[str]:
    if baseline.scope.manifest_at == branch.manifest.generated_at:
        name = baseline.scope.environment
        yield f"dbt's manifest is the one that {name} has recorded. Build with another target, or pass --against."
    if files := branch.files_saved_later():
        yield f"Saved after dbt wrote its manifest: {join_some(files)}. To include such edits, {_AGAIN}."
    unseen = [
        label(node.definition)
        for key, node in edits.new.items()
        if node.definition.type == "model" and not node.compiled_code and key not in edits.edited
        if key in edits.old and templates.READS_VARIABLE.search(edits.source(key))
    ]
    if unseen:
        yield f"A new value of a var is not seen in {join_some(unseen)}, which dbt did not compile; run `dbt compile`."
