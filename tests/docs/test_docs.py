"""The manual is in step with the code, and with itself."""

import re
import subprocess
import sys

from docs.generate import DOCS, RESULTS, leaves, regenerated
from tests.support.manual import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_is_up_to_date():
    assert [page.name for page in PAGES if regenerated(page) != page.read_text()] == [], "run `make docs`"


def test_every_option_is_explained():
    options = (
        (name, each) for name, command in leaves() for each in command.params if each.param_type_name == "option"
    )
    assert [f"{name} {each.opts[0]}" for name, each in options if not each.help] == []


def test_the_site_builds_with_every_page_in_the_navigation_and_no_broken_link_or_anchor(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path / "site"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_links_of_the_readme_lead_somewhere():
    broken = []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", README.read_text()):
        target = ROOT / file if file else README
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{file}#{anchor}")
    assert broken == []


def test_the_pages_that_the_code_names_exist():
    sources = (source for source in (ROOT / "src").rglob("*") if source.suffix in (".py", ".html", ".yml"))
    named = {page for source in sources for page in re.findall(r"docs/[\w/-]+\.md", source.read_text())}
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_the_json_reference_covers_exactly_the_commands_that_print_json():
    covered = {"riverhead sql"}  # its objects are the rows of the query
    for names in RESULTS:
        *group, first = names.partition(" --")[0].split(", ")[0].split()
        covered |= {" ".join(["riverhead", *group, name]) for name in (first, *names.split(", ")[1:])}
    assert covered == {name for name, command in leaves() if any("--json" in each.opts for each in command.params)}


def test_the_commands_and_flags_that_it_shows_exist():
    flags = {
        name: {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        for name, command in leaves()
    }
    unknown = []
    for page in PAGES:
        for line in re.findall(r"(?:`|\$ )(riverhead [a-z][^`#\n]*)", page.read_text()):
            own = line.partition(" -- ")[0]
            named = [name for name in flags if f"{own} ".startswith(f"{name} ") or name.startswith(own.strip())]
            if not named or set(re.findall(r"(?<= )--[a-z-]+", own)) - flags[named[0]] - {"--help"}:
                unknown.append(f"{page.relative_to(ROOT)}: {line}")
    assert unknown == []


def test_the_reference_spells_a_command_as_it_is_typed():
    page = (DOCS / "reference" / "commands.md").read_text()
    assert "## `riverhead run [OPTIONS] -- dbt ARGS`\n" in page and "## `riverhead status`\n" in page
