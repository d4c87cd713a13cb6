"""Set up a project: write its settings, and replace Elementary's dbt package with a stub."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from riverhead.artifacts.command_line import finds_v2
from riverhead.artifacts.project_files import find_project_folder
from riverhead.domain.elementary_relations import PUBLISHED
from riverhead.domain.elementary_tests import STUB_FOLDER
from riverhead.domain.errors import RiverheadError
from riverhead.integrations.elementary.project.layout import YAML_SUFFIXES, ProjectLayout
from riverhead.integrations.elementary.project.packages import LOCK, Packages
from riverhead.integrations.elementary.project.stub import defined_in, keeps_models_ephemeral, stub_files, stub_models
from riverhead.integrations.elementary.project.tests import DeclaredTest, tests_in
from riverhead.integrations.elementary.project.uses import PackageUse, calls_package, tests_defined_in, uses_in
from riverhead.integrations.elementary.project.yaml_file import YamlFile, child, find
from riverhead.runtime.context import Context
from riverhead.runtime.settings_file import FILE_NAME, read_settings

# The stub lets dbt parse these Elementary tests, but no monitor replaces them.
NOT_IMPLEMENTED = frozenset(
    """ai_data_validation collect_metrics exposure_schema_validity json_schema metric_stability
    python unstructured_data_validation""".split()
)
_V2_WARNING = "NodeNotFoundOrDisabled"
_SOURCES_LINE = "sources: true  # automatic monitors on every source"
_TESTS_LINE = "tests: true  # also send alerts for failing dbt tests"
_TEMPLATE = f"""\
# Riverhead's settings. All are optional, and an unknown key is an error.

monitoring:
  {_SOURCES_LINE}
  # budget_gigabytes: 10  # that they may bill each day on BigQuery
  # budget_minutes: 5  # of queries that they may run each day on other engines
  # min_interval_minutes: 0  # minimum time between two scans of a table, unless it was rebuilt
  # timeout_seconds: 300  # for each query
  # max_gigabytes: 100  # for each query on BigQuery
  # threads: 4  # tables scanned at once
  # defaults: {{timezone: UTC}}  # options for every monitor

alerts:
  # {_TESTS_LINE}
  # channels:
  #   team: {{type: slack, url: "{{{{ env_var('SLACK_WEBHOOK_URL') }}}}"}}

# The URL of `riverhead serve`, which alerts link to.
# public_url: http://127.0.0.1:8787

# Monitors for every resource that a query selects. For one table, you can also use `meta.riverhead` in dbt's YAML.
# monitors:
#   - select: "type = 'dbt_model' and 'marts' in tags"
#     monitors: [automatic]
#   - select: "'finance' in tags"
#     time_column: created_at
#     monitors: [volume, freshness, columns]

# Expected schedules and metric limits for models and jobs. By default, both are learned from run history.
# pipeline:
#   - select: "type = 'job' and name = 'nightly'"
#     job_lateness: {{cron: "0 2 * * *", timezone: UTC, grace: 90 minutes}}

# How many failing rows to keep for each dbt test, and the tags of columns whose values are never stored.
# sample_rows: 5
# personal_tags: [pii, personal, personal_data]

# The warehouse connection, written like an output in profiles.yml. Without this, the dbt project's profile is used.
# connection: {{type: duckdb, path: warehouse.duckdb}}

# Write Elementary-compatible tables to the warehouse after each run, for dashboards and dbt models.
# publish: {{after_run: true}}

# How much history `riverhead prune` keeps.
# retention_days: 400

# Where the history is kept: a file, a bucket's URL, or a Postgres URL. RIVERHEAD_STORE overrides it.
# store: .riverhead/store.db
"""


@dataclass
class InitReport:
    folder: Path
    written: list[str] = field(default_factory=list)
    monitors_sources: bool = False
    monitored: list[DeclaredTest] = field(default_factory=list)
    unchecked: list[DeclaredTest] = field(default_factory=list)
    uses: list[PackageUse] = field(default_factory=list)

    @property
    def no_longer_blocking(self) -> list[DeclaredTest]:
        return [test for test in self.monitored if test.stops_build and not test.blocking]


def init(context: Context, project_dir: Path | None = None, *, elementary: bool = False) -> InitReport:
    """Set up the project. Nothing is written until every change is known to be possible."""
    project = _project_folder(context, project_dir)
    if elementary and not project:
        raise RiverheadError(f"--elementary needs a dbt project, but found none at {context.folder}; use --project-dir")
    report = InitReport(project or context.folder)
    settings = report.folder / FILE_NAME
    files = {settings: _settings_text(settings, test_alerts=elementary)}
    if elementary:
        files |= _swap_elementary(context, report)
    for path, content in files.items():
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            if (name := path.relative_to(report.folder).parts[0]) not in report.written:
                report.written.append(name)
    report.monitors_sources = read_settings(settings).monitoring.sources
    return report


def _project_folder(context: Context, project_dir: Path | None) -> Path | None:
    given = project_dir or context.environ.get("DBT_ENGINE_PROJECT_DIR") or context.environ.get("DBT_PROJECT_DIR")
    if not given:
        return find_project_folder(context.folder.resolve())
    folder = (context.folder / given).resolve()
    if not (folder / "dbt_project.yml").is_file():
        raise RiverheadError(f"{folder} has no dbt_project.yml")
    return folder


def _swap_elementary(context: Context, report: InitReport) -> dict[Path, bytes]:
    root = ProjectLayout(report.folder)
    packages = Packages(root.folder, root.install_folder)
    files = stub_files(root.folder / STUB_FOLDER) | packages.swapped()
    if packages.loses_pins():
        context.warn(f"`dbt deps` may upgrade your other dbt packages; review {LOCK} after running it")
    if not packages.lists("dbt_utils") and calls_package(root, "dbt_utils"):
        context.warn(
            "add dbt_utils to packages.yml: your project uses dbt_utils, which may have been installed by Elementary"
        )

    layouts = [root, *map(ProjectLayout, packages.others())]
    tests = [test for test in _written_tests(context, layouts) if test.enabled]
    implemented = defined_in("monitors.sql") - NOT_IMPLEMENTED
    report.monitored = [test for test in tests if test.name in implemented]
    report.unchecked = [test for test in tests if test.name in NOT_IMPLEMENTED]
    report.uses = uses_in(layouts, tests)
    if tests and finds_v2(context.environ, context.folder) and _V2_WARNING not in root.project_file.text:
        context.warn(
            "dbt v2 warns of each test that the stub turns off, which fails a build with --warn-error. To stop that, "
            f"put `warn_error_options: {{silence: [{_V2_WARNING}]}}` under `flags` in dbt_project.yml"
        )
    return files | (_stub_models(root.folder, report.uses) if keeps_models_ephemeral(root) else {})


def _stub_models(project: Path, uses: Sequence[PackageUse]) -> dict[Path, bytes]:
    from riverhead.integrations.elementary.queries.publication import columns_of  # loads the store's code

    used = {name: columns_of(name) for name in PUBLISHED if any(use.what == f"ref to {name}" for use in uses)}
    settings = read_settings(project / FILE_NAME) if (project / FILE_NAME).exists() else None
    return stub_models(project / STUB_FOLDER, used, settings.publish.schema if settings else None)


def _written_tests(context: Context, layouts: Sequence[ProjectLayout]) -> Iterator[DeclaredTest]:
    bare_names = defined_in("monitors.sql") - tests_defined_in(layouts)
    # Most files of a large project have no Elementary test, and parsing YAML is slow.
    mention = re.compile("|".join([r"elementary\.", *bare_names]).encode())
    for layout in layouts:
        for path in layout.files:
            if path.suffix in YAML_SUFFIXES and mention.search(path.read_bytes()):
                try:
                    yield from tests_in(YamlFile(path), layout, layouts[0], bare_names)
                except RiverheadError as error:
                    context.warn(f"{error}; the Elementary tests in this file are not listed")


def _settings_text(path: Path, *, test_alerts: bool) -> bytes:
    """Return the new content of riverhead.yml. An existing `monitoring.sources` or `alerts.tests` is kept."""
    if not path.exists():
        return _TEMPLATE.replace("  # tests: true", "  tests: true" if test_alerts else "  # tests: true").encode()
    read_settings(path)
    text = _with_setting_enabled(YamlFile(path), "monitoring", "sources", _SOURCES_LINE)
    return _with_setting_enabled(YamlFile(path, text), "alerts", "tests", _TESTS_LINE) if test_alerts else text


def _with_setting_enabled(file: YamlFile, section: str, name: str, line: str) -> bytes:
    found = find(file.root, section)
    key = found[0].value if found else section
    before = file.data.get(key)
    if found and child(found[1], name):
        return file.text.encode()
    if found and before is not None:
        text = file.with_first(found[1], f"{name}: true")
    else:
        text = file.with_key(section, f"  {line}", f"{{{name}: true}}")
    expected = file.data | {key: (before or {}) | {name: True}}
    return file.checked(text, expected, f"Add `{name}: true` under `{section}`")
