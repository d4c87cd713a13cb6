"""Write the parts of the manual that the code already says, and give MkDocs the changelog.

`make docs` runs this file, and a test checks that it was run. MkDocs loads it for the `on_*` hooks.
"""

import inspect
import json
import pkgutil
import re
from collections import defaultdict
from pathlib import Path
from typing import get_type_hints

import msgspec
import typer
from mkdocs.structure.files import File
from msgspec import inspect as types

from riverhead.cli.commands import app
from riverhead.domain.settings import Settings
from riverhead.eql.fields import FIELDS, RELATIONS
from riverhead.runtime.settings_file import setting_fields

DOCS = Path(__file__).parent
PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
SHARED_BY = 5  # an option that so many commands have is explained once

# The commands that have --json, and the function whose return type describes what they print.
RESULTS = {
    "ingest, push": "runs.ingest:ingest",
    "status": "reports.status:status",
    "incidents list, ack, assign, resolve, reopen, edit, ticket, merge, split": "incidents.triage:triage",
    "incidents show, investigate": "incidents.detail:show_incidents",
    "incidents import": "integrations.elementary.incidents.importer:import_incidents",
    "monitor": "workflows.monitor:monitor",
    "monitors list, accept, false-alarm": "monitors.lookup:list_monitors",
    "monitors show": "monitors.lookup:show_monitors",
    "monitors backtest": "monitors.backtest:backtest",
    "approve": "monitors.approval:approve",
    "metrics list, accept, false-alarm": "metrics.views:list_metrics",
    "metrics show": "metrics.detail:show_metrics",
    "impact": "impact.assess:assess",
    "alerts send": "alerts.send:send_alerts",
    "alerts test": "alerts.send:send_test_messages",
    "alerts switches, enable, disable, mute, unmute, reset": "alerts.switches:list_switches",
    "search": "catalog.search:search",
    "show": "catalog.detail:show_resource",
    "lineage": "catalog.lineage:lineage",
    "discover": "workflows.discover:discover",
    "import elementary": "integrations.elementary.history.importer:import_elementary",
    "import dbt-cloud": "integrations.dbt_cloud.importer:import_dbt_cloud",
    "publish": "integrations.elementary.publish.publisher:publish",
    "publish --undo-adopt": "integrations.elementary.publish.publisher:undo_adoption",
    "tokens list": "server.tokens:list_tokens",
    "prune": "maintenance.prune:prune",
    "doctor": "maintenance.doctor.command:doctor",
    "store copy": "maintenance.copy:copy_store",
}
SCALARS = {
    types.StrType: "string",
    types.IntType: "integer",
    types.FloatType: "number",
    types.BoolType: "boolean",
    types.DateTimeType: "time",
    types.AnyType: "any",
}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def leaves(command=None, words=("riverhead",)):
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from leaves(inner, (*words, name))


def spelled(parameter):
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper() + "..." * (parameter.nargs == -1)
        return name if parameter.required or name.startswith("[") else f"[{name}]"
    value = "" if parameter.is_flag else f" {parameter.metavar or 'VALUE'}"
    return ", ".join([*parameter.opts, *parameter.secondary_opts]) + value


def explained(parameter):
    is_told = not parameter.is_flag and parameter.default not in (None, [])
    default = ",".join(parameter.default) if isinstance(parameter.default, list) and is_told else parameter.default
    return f"`{spelled(parameter)}`", (parameter.help or "") + f" Default: `{default}`." * is_told


def commands():
    options = {
        name: [each for each in command.params if each.param_type_name == "option"] for name, command in leaves()
    }
    every = [explained(each) for own in options.values() for each in own]
    shared = [pair for pair in dict.fromkeys(every) if every.count(pair) >= SHARED_BY]
    parts = ["## Common options", "\n".join(f"- {flag}: {text}" for flag, text in shared)]
    first_with = {}
    for name, command in leaves():
        arguments = [spelled(each) for each in command.params if each.param_type_name == "argument"]
        if arguments and arguments[0].startswith("--"):  # all that follows it is dbt's
            arguments.insert(0, "[OPTIONS]")
        own = ["- {}: {}".format(*explained(each)) for each in options[name] if explained(each) not in shared]
        common = [f"`{each.opts[0]}`" for each in options[name] if explained(each) in shared]
        listed = "\n".join(own + [f"- {', '.join(common)}"] * bool(common))
        if len(own) > 1 and first_with.setdefault(listed, name) != name:
            listed = f"Its options match `{first_with[listed]}`."
        purpose = " ".join(command.help.partition("\n\n")[0].split())
        parts += [f"## `{' '.join([name, *arguments])}`", purpose, listed]
    return "\n\n".join(filter(None, parts)) + "\n"


def settings():
    shapes, lines = {"": Settings}, []
    for key, field in setting_fields():
        shapes[key] = field.type
        source = inspect.getsource(shapes[key.rpartition(".")[0]])
        meaning = re.search(rf"^    {field.name}: .*?  # (.*)", source, re.MULTILINE)[1]
        meaning = meaning.replace("](", "](../")
        default = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
        if isinstance(default, msgspec.Struct):
            lines.append(f"\n### `{key}`\n\n{meaning}\n")
        else:
            value = "" if default in (None, [], {}) else f" (`{json.dumps(default)}`)".replace('"', "")
            lines.append(f"- `{key}`{value}: {meaning}")
    return "\n".join(lines) + "\n"


def type_name(shape, found):
    """Name a JSON type, and add the objects that it mentions to `found`. Any other kind of type is an error."""
    match shape:
        case types.StructType(cls=cls):
            name = cls.__name__.removesuffix("View")
            if found.setdefault(name, shape).cls is not cls:  # two packages use the name
                found[name := cls.__module__.split(".")[1].title() + name] = shape
            return f"[{name}](#{name.lower()})"
        case types.UnionType(types=[inner, types.NoneType()]):
            return type_name(inner, found) + "?"
        case types.CollectionType(item_type=item):
            return f"list({type_name(item, found)})"
        case types.TupleType(item_types=items):
            return f"list({', '.join(type_name(item, found) for item in items)})"
        case types.DictType(value_type=value):
            return f"map({type_name(value, found)})"
        case types.EnumType() | types.LiteralType():
            values = getattr(shape, "values", None) or [each.value for each in shape.cls]
            return f"enum({', '.join(f'`{value}`' for value in values)})"
    return SCALARS[type(shape)]


def results():
    found, rows, sections = {}, [], {}
    for names, function in RESULTS.items():
        shape = types.type_info(get_type_hints(pkgutil.resolve_name(f"riverhead.{function}"))["return"])
        rows.append(f"- `{names.replace(', ', '`, `')}`: {type_name(shape, found)}\n")
    while name := min(found.keys() - sections.keys(), default=None):  # describing an object may find more
        shape, by_type = found[name], defaultdict(list)
        base = types.type_info(shape.cls.__base__)
        for field in shape.fields[len(base.fields) :]:
            by_type[type_name(field.type, found)].append(f"`{field.encode_name}`")
        inherited = f"All fields of {type_name(base, found)}, and " if base.fields else ""
        own = "; ".join(f"{', '.join(keys)} {kind}" for kind, keys in by_type.items())
        sections[name] = f"\n### {name}\n\n{inherited}{own}\n"
    return "".join(rows + [sections[name] for name in sorted(sections)])


def fields():
    rows = ([", ".join(f"`{name}`" for name in (each.name, *each.aliases)), each.type, each.help] for each in FIELDS)
    return table(["field", "type", "meaning"], rows)


def relations():
    return table(["relation", "meaning"], ([f"`{name}`", text] for name, text in RELATIONS.items()))


def regenerated(page):
    writers = {writer.__name__: writer for writer in (commands, settings, results, fields, relations)}
    return PART.sub(lambda part: f"{part[1]}\n{writers[part[2]]()}\n{part[3]}", page.read_text(encoding="utf-8"))


def on_files(files, config):
    changelog = (DOCS.parent / "CHANGELOG.md").read_text(encoding="utf-8")
    files.append(File.generated(config, "changelog.md", content=changelog.replace("](docs/", "](")))


def on_page_markdown(markdown, **_):
    return markdown.replace("../CHANGELOG.md", "changelog.md")


if __name__ == "__main__":
    for page in DOCS.rglob("*.md"):
        if (text := regenerated(page)) != page.read_text(encoding="utf-8"):
            page.write_text(text, encoding="utf-8")
