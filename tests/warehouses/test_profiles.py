import sys
from pathlib import Path

import pytest

from riverhead.artifacts.command_line import DbtCommand
from riverhead.domain.errors import MissingExtraError, UnreachableError
from riverhead.warehouses.profiles import target_of_connection, target_of_profile
from tests.support.engines import connect, target

PROFILES = """
config: {send_anonymous_usage_stats: false}
shop:
  target: "{{ env_var('STAGE', 'dev') }}"
  outputs:
    dev: &dev {type: duckdb, path: dev.duckdb}
    other: {<<: *dev, path: "{{ var('file', 'other') }}.duckdb"}
    prod:
      type: postgres
      port: "{{ env_var('PORT', '5432') | as_number }}"
      password: "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
second: {outputs: {default: {type: duckdb, path: second.duckdb}}}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "dbt_project.yml").write_text("{name: shop, profile: shop}")
    (tmp_path / "profiles.yml").write_text(PROFILES)


def chosen(*arguments, **environ):
    return target_of_profile(DbtCommand(["dbt", "build", *arguments], environ, Path.cwd()), environ)


@pytest.mark.parametrize(
    ("arguments", "environ", "path"),
    [
        ([], {}, "dev.duckdb"),
        ([], {"STAGE": "other"}, "other.duckdb"),
        ([], {"DBT_TARGET": "other"}, "other.duckdb"),
        (["-t", "dev"], {"DBT_TARGET": "other"}, "dev.duckdb"),
        (["--target=other", "--vars", "{file: mine}"], {}, "mine.duckdb"),
        (["--profile", "second"], {}, "second.duckdb"),
    ],
)
def test_the_target_is_the_one_that_dbt_would_choose(arguments, environ, path):
    assert chosen(*arguments, **environ).settings == {"type": "duckdb", "path": path}


def test_profiles_are_looked_for_where_dbt_looks(tmp_path):
    for folder, name in ((tmp_path / "home/.dbt", "home"), (tmp_path / "given", "given")):
        folder.mkdir(parents=True)
        (folder / "profiles.yml").write_text(PROFILES.replace("dev.duckdb", name))
    assert chosen().get("path") == "dev.duckdb"
    assert chosen("--profiles-dir", "given").get("path") == chosen(DBT_PROFILES_DIR="given").get("path") == "given"
    (tmp_path / "profiles.yml").unlink()
    assert chosen().get("path") == "home"


@pytest.mark.parametrize(("at_home", "path"), [("shop", "home"), ("unrelated", "dev.duckdb")])
def test_from_another_folder_the_users_profile_beats_the_projects_as_in_dbt(tmp_path, monkeypatch, at_home, path):
    (tmp_path / "home/.dbt").mkdir(parents=True)
    (tmp_path / "home/.dbt/profiles.yml").write_text(PROFILES.replace("dev.duckdb", "home").replace("shop", at_home))
    monkeypatch.chdir(tmp_path / "home")
    assert chosen("--project-dir", str(tmp_path)).get("path") == path


@pytest.mark.parametrize(
    ("jinja", "value"),
    [
        ("dev_{{ modules.datetime.date(2026, 3, 2).strftime('%Y%m') }}", "dev_202603"),
        ("{{ modules.datetime.date(2026, 3, 2) + modules.datetime.timedelta(days=1) }}", "2026-03-03"),
        ("{{ run_started_at.astimezone(modules.pytz.timezone('Asia/Tokyo')).tzname() }}", "JST"),
        ("{{ modules.re.sub('[^a-z]', '_', 'a.b') }}", "a_b"),
        ("{{ fromjson(tojson({'a': [1]})).a }}", [1]),
        ("{{ fromyaml('[', 'bad') }}{{ local_md5('a')[:4] }}{{ invocation_id | length }}", "bad0cc136"),
        ("{{ 'a' if flags.FULL_REFRESH else 'b' }}{{ log('x') }}", "b"),
    ],
)
def test_a_profile_may_use_what_dbt_offers_there(jinja, value):
    Path("profiles.yml").write_text(PROFILES.replace("path: dev.duckdb", f'schema: "{jinja}"'))
    assert chosen().get("schema") == value


@pytest.mark.parametrize("password", ["007", "{{ a }}: 'b' #c"])
def test_a_variable_is_text_unless_a_filter_says_otherwise(password):
    found = chosen("-t", "prod", PORT="6543", DBT_ENV_SECRET_PASSWORD=password)
    assert found.settings == {"type": "postgres", "port": 6543, "password": password}
    assert password not in repr(found)


@pytest.mark.parametrize(
    ("text", "arguments", "said"),
    [
        (None, [], "no profiles.yml in .*no `connection`"),
        (PROFILES, ["-t", "prd"], "no target named prd; available: dev, other, prod"),
        (PROFILES, ["--profile", "shp"], "no profile named shp; available: shop, second"),
        (PROFILES, ["-t", "prod"], "`password` of target prod .*DBT_ENV_SECRET_PASSWORD is not set"),
        (PROFILES.replace("type: duckdb,", ""), [], "needs a `type`"),
        (PROFILES.replace("path: dev.duckdb", "password: '{{ hunter2 }} {{'"), [], "`password` of .*cannot render"),
        (PROFILES.replace("path: dev.duckdb", "password: 'hunter2"), [], "not a YAML mapping"),
    ],
    ids=range(7),
)
def test_a_bad_profile_names_its_fault_and_no_secret(text, arguments, said):
    file = Path("profiles.yml")
    file.unlink() if text is None else file.write_text(text)
    with pytest.raises(UnreachableError, match=said) as refusal:
        chosen(*arguments)
    assert "hunter2" not in str(refusal.value)


def test_a_connection_is_rendered_and_its_paths_start_at_its_file(tmp_path):
    connection = {"type": "duckdb", "path": "{{ env_var('FILE') }}"}
    found = target_of_connection(connection, tmp_path / "settings", {"FILE": "a.duckdb"})
    assert found.path(found.get("path")) == tmp_path / "settings/a.duckdb"
    with pytest.raises(UnreachableError, match=r"`path` of the `connection` setting: .*FILE is not set"):
        target_of_connection(connection, tmp_path, {})


@pytest.mark.parametrize(
    "settings",
    [
        {"pass": "s3c"},
        {"jwt_token": "s3c"},
        {"keyfile_json": {"private_key": "s3c"}},
        {"secrets": [{"type": "s3", "secret": "s3c"}]},
        {"http_headers": {"Authorization": "s3c"}},
        {"path": "md:shop?motherduck_token=s3c"},
        {"attach": [{"path": "postgresql://me:s3c@db/shop"}]},
        {"attach": [{"path": "host=db password=s3c"}]},
    ],
)
def test_a_secret_is_masked_wherever_a_profile_can_hold_it(settings):
    assert target({"type": "duckdb", **settings}).mask("refused 's3c' here") == "refused '*****' here"


@pytest.mark.parametrize(("kind", "driver"), [("duckdb", "duckdb"), ("postgres", "psycopg"), ("trino", "trino")])
def test_a_missing_driver_names_its_install_command(kind, driver, monkeypatch):
    monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(MissingExtraError, match=rf"pip install '\.\[{kind}\]'"), connect({"type": kind}):
        pass


@pytest.mark.parametrize(("kind", "absent"), [("redshift", "dbt.adapters.redshift"), ("exotic", "dbt")])
def test_a_missing_adapter_names_its_install_command(kind, absent, monkeypatch):
    monkeypatch.setitem(sys.modules, absent, None)
    with pytest.raises(UnreachableError, match=f"pip install 'dbt-core<2' dbt-{kind}$"), connect({"type": kind}):
        pass


@pytest.mark.parametrize(
    ("connection", "said"),
    [
        ({"type": "postgres"}, "has no `dbname`"),
        ({"type": "trino", "port": 1}, "has no `host`"),
        ({"type": "trino", "method": "ldap", "user": "me"}, "has no `password`"),
        ({"type": "trino", "method": "magic"}, "unknown Trino authentication method 'magic'"),
        ({"type": "duckdb", "path": "typo.duckdb"}, "typo.duckdb does not exist"),
        ({"type": "duckdb", "attach": [{"alias": "a"}]}, "entry of `attach` has no `path`"),
    ],
)
def test_an_incomplete_connection_says_what_it_lacks(connection, said):
    with connect(connection) as warehouse, pytest.raises(UnreachableError, match=said):
        warehouse.query("SELECT 1", "test")
    assert not Path("typo.duckdb").exists()
