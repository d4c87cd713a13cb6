"""The keys of `riverhead.yml`. The comment after each is its entry in docs/reference/settings.md."""

from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct, convert, field, json
from msgspec.structs import asdict

from riverhead.domain.access import Permission

_LOCAL = ("store", "connection", "heartbeat_url", "ai", "server", "dbt_cloud", "publish", "impact", "alerts.channels")


class Mistake(Struct, frozen=True):
    key: str  # as it is written, or the file's name if none of it can be read
    message: str  # without the file's folder, since the store and pages show it
    doubts: frozenset[str]  # the dotted keys of the settings that it may have been meant to set


class ElementarySettings(Struct, frozen=True):
    """Filters of the alert views, with the names and defaults of Elementary's vars."""

    disable_test_alerts: bool = False  # Empties the three views of tests.
    disable_warn_alerts: bool = False  # Leaves warnings out of them.
    disable_skipped_test_alerts: bool = True  # Leaves skipped tests out of them.
    disable_model_alerts: bool = False  # Empties `alerts_dbt_models`.
    disable_skipped_model_alerts: bool = True  # Leaves skipped models out of it.
    disable_source_freshness_alerts: bool = False  # Empties `alerts_dbt_source_freshness`.


class MonitoringSettings(Struct, frozen=True):
    sources: bool = False  # [Automatic monitors](automatic-monitors.md) on every source.
    budget_gigabytes: Annotated[float, Meta(gt=0, le=1e6)] = 10  # Billed for automatic monitors each day, on BigQuery.
    budget_minutes: Annotated[float, Meta(gt=0, le=1e6)] = 5  # Of their queries each day, on other engines.
    business_after_build: bool = False  # `riverhead run` runs the business metrics of what it built.
    defaults: dict[str, Any] = {}  # Options for every monitor.
    min_interval_minutes: Annotated[float, Meta(ge=0, le=525_600)] = 0  # Between scans of a table, unless rebuilt.
    timeout_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 300  # For each statement in the warehouse.
    max_gigabytes: Annotated[float, Meta(gt=0, le=1e6)] = 100  # Billed for each query on BigQuery.
    threads: Annotated[int, Meta(ge=1, le=64)] = 4  # Tables that are scanned at once.


class InvestigationSettings(Struct, frozen=True):
    enabled: bool = True  # New incidents are investigated before their first alert.
    seconds: Annotated[float, Meta(gt=0, le=3_600)] = 30  # For all incidents of one command together.
    queries: Annotated[int, Meta(ge=1, le=1_000)] = 40  # For each incident, those of metadata included.
    budget_gigabytes: Annotated[float, Meta(gt=0, le=1e6)] = 10  # Billed each day, on BigQuery.
    budget_minutes: Annotated[float, Meta(gt=0, le=1e6)] = 5  # Of queries each day, on other engines.


class ImpactSettings(Struct, frozen=True):
    budget_gigabytes: Annotated[float, Meta(gt=0, le=1e6)] = 10  # Billed for one command's data diff, on BigQuery.
    budget_minutes: Annotated[float, Meta(gt=0, le=1e6)] = 2  # Of its queries, on other engines.


class AiSettings(Struct, frozen=True):
    url: str | None = None  # An endpoint like OpenAI's, up to `/v1`.
    model: str | None = None  # The model's name there.
    key_variable: str | None = None  # The environment variable that holds its key.
    timeout_seconds: Annotated[float, Meta(gt=0, le=600)] = 20  # For each summary.


class AlertSettings(Struct, frozen=True):
    """Channels and entries are parsed when used, so that a mistake in one cannot stop a run from being recorded."""

    channels: dict[str, Any] = {}  # Where messages go, by a name of your own.
    tests: bool = False  # Failing dbt tests alert too.
    enable: list[Any] = []  # Tests that alert.
    disable: list[Any] = []  # Tests that do not.
    mute: list[Any] = []  # Checks of any kind that are silent.
    routes: list[Any] = []  # Which incidents go to which channel. With none, all go to all.
    digest: dict[str, Any] | str = {}  # A summary each `day` or `week`.
    remind_hours: Annotated[float, Meta(ge=0, le=8_760)] = 0  # Between reminders; 0 for none.
    wait_minutes: Annotated[float, Meta(ge=0, le=1_440)] = 10  # For the rest of a job run, before its first alert.
    send_seconds: Annotated[float, Meta(gt=0, le=3_600)] = 15  # That `run` and `monitor` spend on sending.


class ProxySettings(Struct, frozen=True):
    header: str | None = None  # It names the person who is signed in.
    addresses: list[str] = []  # From which that header is believed.
    may: list[Permission] = field(default_factory=lambda: [Permission.READ, Permission.TRIAGE])  # What those may do.
    admins: list[str] = []  # Who may do everything.


class OidcSettings(Struct, frozen=True):
    issuer: Annotated[str, Meta(pattern=r"^https?://\S+$")] | None = None  # The provider's URL, for discovery.
    client_id: str | None = None  # As registered there.
    secret_variable: str | None = None  # The environment variable that holds the client's secret, if it has one.
    scopes: list[str] = field(default_factory=lambda: ["email", "profile"])  # Asked for besides `openid`.
    groups_claim: str = "groups"  # The claim that lists a person's groups.
    groups: dict[str, list[Permission]] = {}  # What the members of each may do.
    emails: dict[str, list[Permission]] = {}  # The same for a verified address, or for `@` and a domain.
    session_hours: Annotated[float, Meta(gt=0, le=720)] = 12  # After which a person signs in again.


class ServerSettings(Struct, frozen=True):
    hosts: list[str] = []  # Further names that it goes by.
    proxy: ProxySettings = field(default_factory=ProxySettings)  # Single sign-on by a proxy.
    oidc: OidcSettings = field(default_factory=OidcSettings)  # [Single sign-on.](sign-in.md)
    mcp_triage: bool = False  # [Agents](agents.md) whose token may triage can change incidents.
    check_seconds: Annotated[float, Meta(ge=1, le=86_400)] = 60  # Between checks of lateness.
    monitor_minutes: Annotated[float, Meta(gt=0, le=525_600)] = 60  # Between rounds of all monitors.
    monitored_environments: list[str] = []  # Those that [`connection`](warehouses.md#connecting) reads, if unclear.
    max_upload_megabytes: Annotated[float, Meta(gt=0, le=4_096)] = 512  # Of one request.


class DbtCloudSettings(Struct, frozen=True):
    account_id: Annotated[int, Meta(gt=0)] | None = None  # With one, `serve` imports by itself.
    url: str = "https://cloud.getdbt.com"  # The account's host.
    token_variable: str = "DBT_CLOUD_TOKEN"  # The environment variable that holds the token.
    projects: list[int] = []  # dbt Cloud's ids of those to import; by default all.
    jobs: list[int] = []  # The same for jobs.
    days: Annotated[int, Meta(ge=0, le=3_650)] = 30  # How far back a job's first import goes.
    poll_minutes: Annotated[float, Meta(gt=0, le=1_440)] = 5  # Between a server's imports.


class PublishSettings(Struct, frozen=True):
    schema: str | None = None  # `NAME` or `DATABASE.NAME`; by default Elementary's. The import reads it too.
    after_run: bool = False  # Publish after each `run` and `monitor`, and after a server's monitors.


class Settings(Struct, frozen=True):
    store: str | None = None  # [The store.](store.md) A path is relative to this file.
    retention_days: Annotated[int, Meta(ge=1, le=36_500)] | None = None  # What [`prune`](retention.md) keeps.
    connection: dict[str, Any] = {}  # [A warehouse](warehouses.md), in the place of dbt's profile.
    # A mistake in an entry is the error of its monitors, and must not keep a run from being recorded.
    monitors: list[Any] = []  # [Monitors](monitors.md) on all that a search selects.
    pipeline: list[Any] = []  # [Schedules and limits](pipeline-metrics.md) of models and jobs.
    sample_rows: Annotated[int, Meta(ge=0, le=1_000)] = 5  # [Kept](personal-data.md) of a failing test.
    personal_tags: list[str] = field(default_factory=lambda: ["pii", "personal", "personal_data"])  # Further marks.
    personal_columns: dict[str, bool] = {}  # [Marks or clears](personal-data.md) a `table.column`.
    warehouse_mapping: dict[str, str] = {}  # For [imported incidents](catalog.md#importing-another-tools-incidents).
    public_url: Annotated[str, Meta(pattern=r"(?i)^https?://\S+$")] | None = None  # Of the web app, for links.
    heartbeat_url: str | None = None  # [Requested after each check.](pipeline-metrics.md#when-nothing-checks)
    monitoring: MonitoringSettings = field(default_factory=MonitoringSettings)  # [How monitors run.](monitors.md)
    investigation: InvestigationSettings = field(default_factory=InvestigationSettings)  # [Limits.](investigation.md)
    impact: ImpactSettings = field(default_factory=ImpactSettings)  # [The data diff.](impact.md#the-data-diff)
    alerts: AlertSettings = field(default_factory=AlertSettings)  # [When, which and where.](alerts.md)
    server: ServerSettings = field(default_factory=ServerSettings)  # [`riverhead serve`.](server.md)
    dbt_cloud: DbtCloudSettings = field(default_factory=DbtCloudSettings)  # [Its import.](dbt-cloud.md)
    publish: PublishSettings = field(default_factory=PublishSettings)  # [SQL tables.](sql-tables.md#in-the-warehouse)
    ai: AiSettings = field(default_factory=AiSettings)  # [Summaries by a language model.](pipeline-metrics.md)
    elementary: ElementarySettings = field(default_factory=ElementarySettings)  # The [`alerts_*` views](sql-tables.md).

    @classmethod
    def from_shared(cls, shared: Mapping[str, object]) -> "Settings":
        return convert(nested(shared), cls)

    def shared(self) -> dict[str, object]:
        """Return the settings that are saved in the store, by dotted key. The others may hold a password."""
        shared: dict[str, object] = {}
        for name, value in asdict(self).items():
            if name in _LOCAL:
                continue
            if isinstance(value, Struct):
                shared |= {f"{name}.{key}": inner for key, inner in asdict(value).items()}
            else:
                shared[name] = value
        shared = {key: value for key, value in shared.items() if key not in _LOCAL and value is not None}
        return json.decode(json.encode(shared))  # type: ignore[no-any-return]  # as the store gives them back

    def changed(self) -> dict[str, object]:
        """The shared settings that differ from their defaults."""
        usual = Settings().shared()
        return {key: value for key, value in self.shared().items() if value != usual.get(key)}


def nested(by_dotted_key: Mapping[str, object]) -> dict[str, Any]:
    """As they are written in the file."""
    sections: dict[str, Any] = {}
    for key, value in by_dotted_key.items():
        section, dot, name = key.partition(".")
        (sections.setdefault(section, {}) if dot else sections)[name if dot else key] = value
    return sections
