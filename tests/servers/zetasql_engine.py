"""Tables in memory, read by ZetaSQL: Google's own analyzer and reference engine for BigQuery's SQL."""

import re
import time
from dataclasses import dataclass, field

import wasmtime
from zetasql import types
from zetasql.core import ZetaSqlLocalService, wasm_client
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as messages

NAME = r"`[^`]+`(?:\.`[^`]+`)*"
SIZE = re.compile(r"\([\d, ]+\)")
# A dataset and a table, or else a text, in which nothing is a table.
TABLE = re.compile(r"`p`\.`([^`]+)`\.(?:`([^`]+)`|INFORMATION_SCHEMA\.VIEWS)|(`[^`]*`|'(?:[^'\\]|\\.)*')")


def cached_config():
    config = wasmtime.Config()
    config.cache = True  # compiling the engine takes half a minute
    return config


wasm_client.Config = cached_config
client = ZetaSqlLocalService.get_instance().wasm_client
language = types.LanguageOptions.maximum_features().to_proto()
language.product_mode = 1  # the external one, as in BigQuery


class Refusal(Exception):
    def __init__(self, message, status=400, reason="invalidQuery"):
        super().__init__(message)
        self.status, self.reason = status, reason


@dataclass
class Table:
    columns: list
    rows: list
    view: str | None = None
    options: dict = field(default_factory=dict)  # as the API has them
    created: int = field(default_factory=lambda: time.time_ns() // 1_000_000)


datasets, tables, answers = set(), {}, {}


def key_of(name):
    return ".".join(name.replace("`", "").split(".")[-2:])


def find(key):
    """Return a table, a view with its rows, or all tables of a wildcard as one."""
    if key.endswith("*") and (keys := [each for each in tables if each.startswith(key[:-1])]):
        parts = (
            f"SELECT *, '{each[len(key) - 1 :]}' AS _TABLE_SUFFIX FROM `p`.`{each.replace('.', '`.`')}`"
            for each in keys
        )
        return evaluate(" UNION ALL ".join(parts))
    if key not in tables:
        raise Refusal(f"Not found: Table p:{key} was not found in location US", 404, "notFound")
    return evaluate(tables[key].view) if tables[key].view else tables[key]


def listing(dataset):
    """Return what INFORMATION_SCHEMA.VIEWS has."""
    views = (
        (key.split(".")[1], each.view) for key, each in tables.items() if each.view and key.startswith(f"{dataset}.")
    )
    rows = [messages.TableData.Row(cell=[{"string_value": text} for text in view]) for view in views]
    return Table(evaluate("SELECT '' AS table_name, '' AS view_definition").columns, rows)


def type_name(data_type):
    name = types.TypeKind(data_type.type_kind).name.removeprefix("TYPE_")
    return {"DOUBLE": "FLOAT64"}.get(name, name)


def read_by(sql):
    """Return the tables that a statement names, by their keys."""
    names = ((dataset, name) for dataset, name, _ in TABLE.findall(sql) if dataset)
    return {f"{dataset}.{name}": find(f"{dataset}.{name}") if name else listing(dataset) for dataset, name in names}


def evaluate(sql):
    if sql in answers:
        return answers[sql]
    # Only the tables at the top of a catalog can have rows.
    request = messages.EvaluateQueryRequest(sql=TABLE.sub(lambda found: found[3] or f"`{found[2] or '_'}`", sql))
    request.options.language_options.CopyFrom(language)
    request.options.default_timezone = "UTC"
    request.simple_catalog.builtin_function_options.language_options.CopyFrom(language)
    for key, table in read_by(sql).items():
        name = key.partition(".")[2] or "_"
        for column in request.simple_catalog.table.add(name=name, column=table.columns).column:
            column.is_pseudo_column = column.name in ("_TABLE_SUFFIX", "_PARTITIONTIME")
        request.table_content[name].table_data.SetInParent()
        request.table_content[name].table_data.row.extend(table.rows)
    try:
        answer = client.call_grpc_func("ZetaSqlLocalService_EvaluateQuery", request, messages.EvaluateQueryResponse)
    except Exception as error:
        raise Refusal(str(error)) from None
    answers[sql] = Table(list(answer.prepared.columns), list(answer.content.table_data.row))
    return answers[sql]


def change(sql):
    """Run a statement that writes. ZetaSQL has no storage, so each is turned into a query for the table's new rows."""
    sql = re.sub(r"^\s*/\*.*?\*/\s*", "", sql)
    verb, name, rest = re.match(rf"([\w ]+?) +({NAME})\s*(.*)", sql, re.DOTALL).groups()
    verb, key, rest = verb.upper(), key_of(name), re.sub("^as ", "AS ", rest)
    if verb.startswith("CREATE SCHEMA"):
        datasets.add(key.split(".")[-1])
    elif verb.startswith("CREATE"):
        if key in tables and "REPLACE" not in verb:
            if "IF NOT EXISTS" in verb:
                return
            raise Refusal(f"Already Exists: Table p:{key}", 409, "duplicate")
        query = rest.removeprefix("AS ")
        if rest.startswith("("):
            query = f"SELECT * FROM UNNEST(ARRAY<STRUCT<{SIZE.sub('', rest[1:-1])}>>[])"
        made = evaluate(query)
        tables[key] = Table(made.columns, made.rows, query if "VIEW" in verb else None)
    elif verb == "INSERT INTO":
        table = find(key)
        if "VALUES" in rest[: rest.find("SELECT")]:
            fields = ", ".join(f"`{column.name}` {type_name(column.type)}" for column in table.columns)
            rest = f"SELECT * FROM UNNEST(ARRAY<STRUCT<{fields}>>[{rest.partition('VALUES')[2]}])"
        table.rows = table.rows + evaluate(f"(SELECT * FROM {name} WHERE FALSE) UNION ALL ({rest})").rows
    elif verb == "DELETE FROM":
        tables[key].rows = evaluate(f"SELECT * FROM {name} WHERE ({rest.removeprefix('WHERE')}) IS NOT TRUE").rows
    elif ("VIEW" in verb) != bool(find(key) and tables[key].view) or verb == "ALTER VIEW":
        raise Refusal(f"{verb} is not supported for p:{key}")
    elif verb == "ALTER TABLE":
        tables[f"{key.split('.')[0]}.{re.fullmatch(r'RENAME TO `([^`]+)`', rest)[1]}"] = tables.pop(key)
    else:
        del tables[key]
    answers.clear()
