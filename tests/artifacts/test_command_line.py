"""Reading a dbt command line and dbt's log."""

import json

import pytest

from riverhead.artifacts.command_line import DbtCommand
from riverhead.artifacts.log import RunLog
from riverhead.artifacts.selection import list_command, select_by_name


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "dbt --log-format json run -s test build -t prod",
            {"which": "run", "select": ["test", "build"], "target": "prod"},
        ),
        (
            "uv run --no-sync /opt/bin/dbt test --select=a --exclude b",
            {"which": "test", "select": ["a"], "exclude": ["b"]},
        ),
        ("dbt --target test source freshness", {"which": "source", "target": "test"}),
        ("dbt run -tprod -sa b", {"target": "prod", "select": ["a", "b"]}),
        ("dbt build -f --vars={a:1}", {"full_refresh": True, "vars": "{a:1}"}),
    ],
)
def test_arguments(tmp_path, line, expected):
    args = DbtCommand(line.split(), {}, tmp_path).args
    assert {name: args[name] for name in expected} == expected


def test_folders(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "dbt_project.yml").write_text("name: shop\ntarget-path: built")
    assert DbtCommand(["dbt", "run"], {}, tmp_path / "shop" / "models").target_folder == tmp_path / "shop" / "built"
    moved = DbtCommand(["dbt", "run", "--project-dir", "shop"], {"DBT_ENGINE_TARGET_PATH": "out"}, tmp_path)
    assert (moved.project_name, moved.target_folder) == ("shop", tmp_path / "shop" / "out")


@pytest.mark.parametrize(
    "entry",
    [
        "\x1b[0m14:38:08.068192 [error] [MainThread]: Encountered an error:\nit broke\n",
        "\x1b[0m14:38:08  Encountered an error:\nit broke\n",
        json.dumps({"data": {}, "info": {"level": "error", "msg": "Encountered an error:\nit broke"}}) + "\n",
    ],
)
@pytest.mark.parametrize("rotated", [False, True])
def test_only_this_runs_errors_are_read(tmp_path, entry, rotated):
    file = tmp_path / "dbt.log"
    file.write_text(entry.replace("it broke", "yesterday's trouble"))
    log = RunLog(file)
    if rotated:
        file.rename(tmp_path / "dbt.log.1")
    with file.open("a") as stream:
        stream.write(entry)
    assert log.errors() == ["it broke"]


def test_scoped_vars_beat_the_projects_and_lose_to_the_command_lines(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("{name: shop, vars: {a: 1, b: 1, elementary: {a: 2, b: 2}}}")
    variables = DbtCommand(["dbt", "build", "--vars", "b: 3"], {}, tmp_path).scoped_vars
    assert (variables["a"], variables["b"]) == (2, 3)


def test_vars_may_have_a_file_of_their_own(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: shop")
    (tmp_path / "vars.yml").write_text("vars: {a: 1, b: 1}")
    assert DbtCommand(["dbt", "build", "--vars", "b: 3"], {}, tmp_path).vars == {"a": 1, "b": 3}


def test_the_gate_lists_with_options_that_are_joined_to_their_values():
    assert list_command(["dbt", "build", "-tprod", "-sa", "-x"])[-4:] == ["-t", "prod", "--select", "a"]


def test_dbt_v2_reads_only_the_current_dotenv_and_logs_within_the_project(tmp_path):
    (tmp_path / "lib/python3.11/site-packages/dbt_core-1.9.0.dist-info").mkdir(parents=True)  # of another dbt
    program = tmp_path / "bin/dbt"
    program.parent.mkdir()
    program.touch(0o755)
    with program.open("wb") as binary:
        binary.truncate(140 * 1024**2)
    (tmp_path / ".env").write_text("DBT_TARGET=prod\nDBT_FULL_REFRESH=True")
    argv = [str(program), "run", "--project-dir", "shop", "--log-path", "out"]
    here, below = (DbtCommand(argv, {}, folder) for folder in (tmp_path, tmp_path / "bin"))
    assert [(each.args["target"], each.args["full_refresh"]) for each in (here, below)] == [
        ("prod", True),
        (None, False),
    ]
    assert here.log_file == tmp_path / "shop/out/dbt.log"


@pytest.mark.parametrize(("version", "target"), [("1.11.2", None), ("1.12.0", "prod"), (None, "prod")])
def test_a_dotenv_file_counts_unless_dbt_is_too_old_to_load_it(tmp_path, version, target):
    program = tmp_path / "env/bin/dbt"
    if version:
        (tmp_path / f"env/lib/python3.11/site-packages/dbt_core-{version}.dist-info").mkdir(parents=True)
        program.parent.mkdir()
        program.touch(0o755)
    (tmp_path / ".env").write_text("export DBT_TARGET='prod'  # a comment\nDBT_PROFILE=theirs\nEMPTY")
    command = DbtCommand([str(program), "run"], {"DBT_PROFILE": "ours"}, tmp_path / "models")
    assert (command.args["target"], command.profile_name) == (target, "ours")


@pytest.mark.parametrize(("kept", "named"), [([["shop", "a"]], "fqn:shop.a"), ([], "source:shop.raw.t+")])
def test_a_selector_gives_way_to_names_even_if_the_gate_leaves_none(kept, named):
    argv = select_by_name(["dbt", "run", "--selector", "all"], kept, ["source.shop.raw.t"])
    assert " ".join(argv) == f"dbt run --indirect-selection empty --select {named} --exclude source:shop.raw.t+"


@pytest.mark.parametrize("form", ["debug", "json", "text"])
def test_the_errors_of_batches_that_overlap_are_never_mixed_up(tmp_path, form):
    file = tmp_path / "dbt.log"
    log = RunLog(file)
    entries = [
        ("Thread-1", "Unhandled error while executing \nException on worker thread. division by zero"),
        ("Thread-2", "Unhandled error while executing \nException on worker thread. disk full"),
        ("Thread-2", "Batch 2 of 4 ERROR creating batch 2026-01-02 of main.b ..... [ERROR in 0.1s]"),
        ("Thread-1", "Batch 2 of 4 ERROR creating batch 2026-01-02 of db.main.a ..... [ERROR in 0.1s]"),
    ]
    lines = {
        "debug": [f"05:19:16.331087 [error] [{thread} (]: {text}" for thread, text in entries],
        "json": [json.dumps({"data": {}, "info": {"level": "error", "thread": t, "msg": text}}) for t, text in entries],
        "text": [f"05:19:16  {text}" for _, text in entries],
    }
    file.write_text("\n".join(lines[form]))
    expected = [None, None] if form == "text" else ["division by zero", "disk full"]
    assert [log.batch_error("main.a"), log.batch_error("main.b")] == expected
