"""Compare a branch with an environment: its changes, what they reach, the risks, and the data."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace as with_fields

from msgspec.structs import replace

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.targets import target_of_manifest
from riverhead.domain.definitions import BUILT_TYPES
from riverhead.domain.errors import RiverheadError
from riverhead.domain.runs import Outcome
from riverhead.domain.settings import Settings
from riverhead.domain.tables import Usage
from riverhead.impact.branch import Branch, read_branch
from riverhead.impact.core import risks
from riverhead.impact.core.baseline import Baseline
from riverhead.impact.core.changes import list_changes
from riverhead.impact.core.comparison import Comparison
from riverhead.impact.core.edits import Edits
from riverhead.impact.core.results import Diff, Flag, Impact, NodeChange
from riverhead.impact.core.wording import with_verdict
from riverhead.impact.doubts import doubts_about, refuse_outdated
from riverhead.privacy.core.columns import PersonalColumns
from riverhead.privacy.core.marks import MarkRules
from riverhead.privacy.policy import mark_rules
from riverhead.runtime.connections import with_target
from riverhead.runtime.context import Context
from riverhead.runtime.workspace import Workspace

_OVERWRITTEN = (
    "The branch has overwritten {0}'s own tables, so there is nothing to compare with. "
    "Build {0} again from its own code, and then the branch with another target."
)


def assess(
    context: Context, command: DbtCommand, find_baseline: Callable[[Context], Baseline], *, with_diff: bool
) -> Impact:
    """The context's environment is the one to compare with. Nothing is written, to the store or the warehouse."""
    workspace, branch = Workspace(context, command.project_folder), read_branch(context, command)
    refuse_outdated(branch)
    # In a pull request's job, RIVERHEAD_ENV names the branch's own environment.
    environ = {name: value for name, value in context.environ.items() if name != "RIVERHEAD_ENV"}
    folder = command.project_folder if workspace.settings_file or not context.store else context.folder
    baseline = find_baseline(with_fields(context, project=branch.recording.project, environ=environ, folder=folder))
    manifest, saved = branch.manifest, Settings.from_shared(baseline.settings)
    is_other_dbt = (baseline.scope.dbt_version or "").split(".")[:2] != (manifest.dbt_version or "").split(".")[:2]
    nodes, adapter = branch.nodes(baseline.nodes), manifest.adapter or baseline.scope.adapter
    edits = Edits(baseline.nodes, nodes, adapter, branch.settings_by_environment(), dbt_changed=is_other_dbt)
    comparison = Comparison(edits, {key for key, outcome in branch.outcomes.items() if outcome is Outcome.PASS})
    changes = list_changes(comparison, baseline.monitors, manifest.project or "")

    personal = risks.personal_columns(edits, baseline, _rules(saved, workspace.local_settings, command))
    found = [
        *risks.broken_nodes(comparison, branch.outcomes, set(baseline.failing)),
        *risks.removed_checks(edits, saved, None if workspace.mistakes else workspace.settings, context.environ),
        *risks.new_flows(comparison, *personal),
    ]
    notes = list(doubts_about(branch, baseline, edits))
    is_whole, is_shown = not notes, not any(edit.is_hidden for edit in edits.edited.values())
    if with_diff and (keys := _built_tables(branch, comparison, notes)):
        shows_values = bool(saved.sample_rows and workspace.local_settings.sample_rows and not workspace.mistakes)
        diffs, is_partial = _diff(
            workspace, branch, comparison, baseline, personal, keys, notes, shows_values=shows_values
        )
        changes = [_with_diffs(change, diffs) for change in changes]
        named = {risk.resource for risk in found if risk.kind is Flag.PERSONAL_DATA}
        found += (risk for risk in risks.flows_in_data(edits, personal[1], diffs) if risk.resource not in named)
        is_shown = is_shown and not is_partial
    touched = {
        key for each in changes if each.kind != "cosmetic" for key in (each.resource, *(a.id for a in each.affected))
    }
    incidents = tuple(each for each in baseline.incidents if not touched.isdisjoint(each.resources))
    scope = baseline.scope
    impact = Impact(scope.project, scope.environment, "", (), tuple(changes), tuple(found), incidents, tuple(notes))
    return with_verdict(impact, is_whole=is_whole, is_shown_by_data=is_shown)


def _rules(saved: Settings, own: Settings, command: DbtCommand) -> MarkRules:
    """Return the environment's marks with those that the branch adds."""
    old, new = (mark_rules(each, command.scoped_vars) for each in (saved, own))
    return MarkRules({*old.tags, *new.tags}, {**old.columns, **{name: True for name, on in new.columns.items() if on}})


def _built_tables(branch: Branch, comparison: Comparison, notes: list[str]) -> list[str]:
    """Return the tables that both sides have and that may differ, the edited ones first."""
    edits = comparison.edits
    tables = [
        key
        for key in dict.fromkeys([*comparison.own, *comparison.differences, *edits.edited])
        if key in edits.old and (key in comparison.differences or edits.edited[key].code)
        for old, new in [(edits.old[key].definition, edits.new[key].definition)]
        if new.type in BUILT_TYPES - {"function"} and old.relation_name and new.relation_name
    ]
    built = [key for key in tables if branch.has_built(key, comparison.causes.get(key, ()))]
    if tables and not built:
        cause = (
            "was built with --empty or --sample" if branch.is_trial else "has built none of the tables that may differ"
        )
        notes.append(f"No data was compared: the branch {cause}.")
    elif not branch.outcomes.keys() >= set(built):
        notes.append("A later dbt command has replaced the results of the build, so a model that failed is not seen.")
    return built


def _diff(
    workspace: Workspace,
    branch: Branch,
    comparison: Comparison,
    baseline: Baseline,
    personal: Sequence[PersonalColumns],
    keys: list[str],
    notes: list[str],
    *,
    shows_values: bool,
) -> tuple[Mapping[str, Diff], bool]:
    """Return each table's diff, and whether some edit has not been applied to all rows."""
    from riverhead.impact.connections import both_warehouses  # these load the drivers
    from riverhead.impact.diffs import Diffs

    command, settings, edits = branch.command, workspace.local_settings.impact, comparison.edits
    if not command.names_target and (name := target_of_manifest(branch.recording, branch.file, command).name):
        command = with_target(command, name)
    try:
        with both_warehouses(workspace, command, baseline.scope) as warehouses, ExitStack() as stack:
            if warehouses[0] is warehouses[1]:
                same = [
                    k for k in keys if edits.old[k].definition.relation_name == edits.new[k].definition.relation_name
                ]
                if same:
                    notes.append(_OVERWRITTEN.format(baseline.scope.environment))
                keys = [key for key in keys if key not in same]
            else:
                notes.append("The two sides are in different databases, so only their totals were compared.")
            usage = Usage()
            for each in set(warehouses):
                allowance = settings.budget_gigabytes * 1024**3 if each.bills_bytes else settings.budget_minutes * 60
                stack.enter_context(each.metered(usage, allowance))
            diffs = Diffs(warehouses, comparison, baseline, personal, shows_values=shows_values)
            diffs.run(keys)
            notes += diffs.notes
    except RiverheadError as error:
        raise RiverheadError(f"cannot compare the data: {error}. To leave that out, pass --no-diff") from None
    return diffs.found, diffs.is_partial


def _with_diffs(change: NodeChange, diffs: Mapping[str, Diff]) -> NodeChange:
    affected = tuple(replace(each, diff=diffs[each.id]) if each.id in diffs else each for each in change.affected)
    return replace(change, diff=diffs.get(change.resource), affected=affected)
