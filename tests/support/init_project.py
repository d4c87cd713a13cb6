"""A dbt project with Elementary's package, for the tests of `init`."""

import subprocess
from pathlib import Path

from tests.support.paths import DBT

PROJECT = {"dbt_project.yml": "name: shop\nprofile: shop\n"}
PROFILES = {"profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}"}


def write(texts):
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def read(name):
    return Path(name).read_bytes().decode()


def commit(folder, texts):
    """Make a package in a git repository, and return its entry for packages.yml."""
    write({f"{folder}/{name}": text for name, text in texts.items()})
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "x"]):
        settings = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *settings, *command], cwd=folder, check=True, capture_output=True)
    return {"git": str(Path(folder).absolute()), "revision": "main", "warn-unpinned": False}


def dbt(*arguments, status=0):
    done = subprocess.run([DBT, *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout
