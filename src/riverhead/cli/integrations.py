"""Define the commands that exchange history with Elementary and dbt Cloud: `riverhead import` and `publish`."""

import sys
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from riverhead.cli.options import Environment, Json, ProfilesDir, Project, ProjectDir, Target, context
from riverhead.cli.terminal import print_result, warn, with_progress_bar
from riverhead.domain.errors import RiverheadError
from riverhead.domain.formats import join_some, plural
from riverhead.domain.text import one_line

if TYPE_CHECKING:
    from riverhead.integrations.dbt_cloud.importer import ImportedRun
    from riverhead.integrations.elementary.history.replay import Replay

_MAX_LISTED = 10

Schema = Annotated[
    str | None,
    typer.Option("--schema", help="Default: publish.schema, or else Elementary's schema.", metavar="[DATABASE.]NAME"),
]


def import_elementary(
    schema: Schema = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Import Elementary's history from the warehouse. This sends no alerts, and resumes where it last stopped."""
    from riverhead.integrations.elementary.history.importer import import_elementary
    from riverhead.runtime.connections import dbt_command

    with with_progress_bar(context(project, env, loads_pending=False), "Importing rows") as here:
        command = dbt_command(here, project_dir=project_dir, profiles_dir=profiles_dir, target=target)
        done = import_elementary(here, command, schema)
    counts = {
        "invocation": done.invocations,
        "result": done.results,
        "sampled row": done.samples,
        "metric point": done.points,
        "table layout": done.layouts,
    }
    new = ", ".join(plural(count, noun) for noun, count in counts.items() if count) or "nothing new"
    summary = f"{done.project}/{done.environment}: imported {new} from {done.schema}."
    print_result(done, lambda _: print(*map(one_line, [summary, *_replay_lines(done.replay)]), sep="\n"), json)


def _replay_lines(replay: "Replay") -> Iterator[str]:
    if replay.tests:
        count = len({each.test for each in replay.differences})
        verdict = f"{count:,} would have had other verdicts" if count else "every verdict is the same"
        yield f"Replayed {plural(replay.tests, 'anomaly test')} over Elementary's last {replay.days} days: {verdict}."
    for tool, group in groupby(replay.differences, lambda each: each.fails_only_in):
        yield f"Only {tool} fails:"
        for each in (listed := list(group))[:_MAX_LISTED]:
            runs = f"{each.runs:,} of {plural(each.of_runs, 'run')}, last on {each.last_at:%Y-%m-%d}"
            yield f"- {each.name}, in {runs}. Riverhead: {each.message}"
        if listed[_MAX_LISTED:]:
            yield f"- and {len(listed) - _MAX_LISTED:,} more, which --json lists"
    if replay.differences:
        yield "To keep Elementary's rule for a test, set `method: zscore` under its meta.riverhead."
    if skipped := list(replay.not_replayed):
        yield f"Not replayed: {join_some(skipped)}. --json says why."


def publish(
    schema: Schema = None,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Replace Elementary's own tables and views, renaming the originals.")
    ] = False,
    undo_adopt: Annotated[
        bool, typer.Option("--undo-adopt", help="Put Elementary's own tables and views back, and publish nothing.")
    ] = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Write Riverhead's history to the warehouse as Elementary-compatible tables, for dashboards and dbt models."""
    from riverhead.integrations.elementary.publish.publisher import publish, undo_adoption
    from riverhead.runtime.connections import dbt_command

    if undo_adopt:
        if adopt:
            raise RiverheadError("--adopt and --undo-adopt cannot be used together")
        here = context(project, env, loads_pending=False)
        command = dbt_command(here, project_dir=project_dir, profiles_dir=profiles_dir, target=target)
        undone = undo_adoption(here, command, schema)
        summary = one_line(f"Restored {len(undone.restored):,} of Elementary's tables and views in {undone.schema}.")
        advice = (
            "Next, turn off `publish.after_run`, restore Elementary's entry among the packages, and run `dbt deps`."
        )
        return print_result(undone, lambda _: print(summary, advice, sep="\n"), json)
    with with_progress_bar(context(project, env, loads_pending=False), "Publishing rows") as here:
        command = dbt_command(here, project_dir=project_dir, profiles_dir=profiles_dir, target=target)
        done = publish(here, command, schema, adopt=adopt)
    new = plural(sum(done.rows.values()), "row") if done.rows else "nothing new"
    summary = one_line(f"{done.project}/{done.environment}: published {new} to {done.schema}.")
    if done.kept:
        summary += f"\nElementary's original tables and views were renamed to {join_some(done.kept, 2)}."
    print_result(done, lambda _: print(summary), json)


def import_dbt_cloud(
    account_id: Annotated[int | None, typer.Option(min=1, help="Default: DBT_CLOUD_ACCOUNT_ID.", metavar="ID")] = None,
    url: Annotated[
        str | None, typer.Option("--url", help="The dbt Cloud URL. Default: DBT_CLOUD_HOST_URL.", metavar="URL")
    ] = None,
    project_id: Annotated[
        list[str], typer.Option(help="Import only these dbt Cloud project ids, separated by commas.", metavar="ID")
    ] = [],  # noqa: B006 - Typer only reads it
    job_id: Annotated[list[str], typer.Option(help="Only these job ids, separated by commas.", metavar="ID")] = [],  # noqa: B006
    days: Annotated[
        int | None, typer.Option(min=0, max=3_650, help="Days to import. Default: 30 on the first import.", metavar="N")
    ] = None,
    project: Project = None,
    env: Environment = None,
    json: Json = False,
) -> None:
    """Import finished runs from dbt Cloud, resuming where the last import stopped. Requires DBT_CLOUD_TOKEN."""
    from riverhead.integrations.dbt_cloud.importer import import_dbt_cloud

    report = import_dbt_cloud(
        context(project, env),
        account_id=account_id,
        url=url,
        projects=_parse_ids(project_id, "--project-id"),
        jobs=_parse_ids(job_id, "--job-id"),
        days=days,
        on_run=(lambda run: None) if json else _print_run,
    )
    waiting = f"; {report.waiting:,} more left for the next import" if report.waiting else ""
    print_result(report, lambda _: print(f"imported {plural(len(report.runs), 'run')}{waiting}"), json)
    for error in report.errors:
        warn(error)
    sys.exit(2 if report.errors else 0)


def _parse_ids(given: list[str], flag: str) -> list[int]:
    try:
        return [int(word) for text in given for word in text.split(",")]
    except ValueError:
        raise RiverheadError(f"{flag} takes numeric ids, which you can find in the URL of a job in dbt Cloud") from None


def _print_run(run: "ImportedRun") -> None:
    note = ", history only" if run.history_only else ""
    text = f"{run.project}/{run.environment}: {run.job}, run {run.id}, {run.finished_at:%Y-%m-%d %H:%M} UTC"
    print(one_line(f"{text}: {run.status}{note}"), flush=True)
