"""The part of BigQuery's REST API that its client needs, in front of ZetaSQL. The only project is `p`.

It follows the documented rules for dry runs, caps on bytes, required partition filters, pages and wildcards. A query
bills 8 bytes for each cell of the tables that it names. GET /history gives each job so far.
"""

import json
import re
import time
from datetime import date, timedelta
from decimal import Decimal
from threading import Lock

import zetasql_engine as engine
from serving import serve
from zetasql_engine import Refusal

LEGACY_NAMES = {"INT64": "INTEGER", "FLOAT64": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": "RECORD"}
PAGE = 500
lock, jobs, history = Lock(), {}, []


def field(name, data_type):
    if data_type.HasField("array_type"):
        return field(name, data_type.array_type.element_type) | {"mode": "REPEATED"}
    kind, inner = engine.type_name(data_type), data_type.struct_type.field
    fields = [field(each.field_name, each.field_type) for each in inner]
    return {"name": name, "type": LEGACY_NAMES.get(kind, kind), "fields": fields}


def schema(table):
    columns = (each for each in enumerate(table.columns) if not each[1].name.startswith("_"))
    return {"fields": [field(column.name or f"f{position}_", column.type) for position, column in columns]}


def cell(value):
    kind = value.WhichOneof("value")
    inner = kind and getattr(value, kind)
    match kind:
        case "array_value":
            return {"v": list(map(cell, inner.element))}
        case "struct_value":
            return {"v": {"f": list(map(cell, inner.field))}}
        case "timestamp_value":
            inner = inner.ToMicroseconds()
        case "date_value":
            inner = date(1970, 1, 1) + timedelta(inner)
        case "numeric_value":
            inner = Decimal(int.from_bytes(inner, "little", signed=True)).scaleb(-9)
        case "datetime_value":
            places = ((26, 14), (22, 4), (17, 5), (12, 5), (6, 6), (0, 6))
            parts = (inner.bit_field_datetime_seconds >> shift & (1 << bits) - 1 for shift, bits in places)
            inner = "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*parts) + f".{inner.nanos // 1000:06}"
    return {"v": None if inner is None else str(inner).lower() if kind == "bool_value" else str(inner)}


def start(job):
    query, is_dry = job["configuration"]["query"], job["configuration"].get("dryRun", False)
    sql, billed, result = query["query"], 0, engine.Table([], [])
    history.append(job["configuration"])
    if re.match(r"(?is)\s*(/\*.*?\*/\s*)?(create|insert|delete|drop|alter)\b", sql):
        engine.change(sql)
    else:
        for key, table in engine.read_by(sql).items():
            billed += 8 * len(table.rows) * len(table.columns)
            if table.options.get("requirePartitionFilter"):
                column = (table.options.get("timePartitioning") or table.options["rangePartitioning"]).get("field")
                reads = sql.count(f"`{key.split('.')[1]}`")
                if len(re.findall(rf"{column or '_PARTITIONTIME'}`? >=", sql)) < reads:
                    raise Refusal(f"Cannot query over table '{key}' without a filter over column(s) '{column}'")
        if billed > int(query.get("maximumBytesBilled", billed)):
            raise Refusal("Query exceeded limit for bytes billed.", 400, "bytesBilledLimitExceeded")
        result = engine.evaluate(sql)
    figures = {"totalBytesProcessed": str(billed), "totalBytesBilled": "0" if is_dry else str(billed)}
    job |= {"status": {"state": "DONE"}, "statistics": {"query": figures | {"schema": schema(result)}}}
    jobs[job["jobReference"].get("jobId")] = job, result
    return job


def page(items, parameters):
    start = int(parameters.get("pageToken", 0))
    end = start + min(int(parameters.get("maxResults", PAGE)), PAGE)
    return items[start:end], {"pageToken": str(end), "nextPageToken": str(end)} if end < len(items) else {}


def described(key):
    dataset, name = key.split(".")
    table, reference = (
        engine.tables.get(key) or engine.find(key),
        {"projectId": "p", "datasetId": dataset, "tableId": name},
    )
    is_view = key in engine.tables and engine.tables[key].view
    modified = time.time_ns() // 1_000_000 if name.endswith("*") else table.created
    figures = {"numRows": str(len(table.rows)), "creationTime": str(table.created), "lastModifiedTime": str(modified)}
    kind = {"tableReference": reference, "type": "VIEW" if is_view else "TABLE", "schema": schema(table)}
    return kind | figures | table.options


def route(method, path, parameters, body):
    match path.removeprefix("/bigquery/v2/projects/p").split("/")[1:]:
        case ["history"]:
            return history
        case ["token"]:
            return {"access_token": "dummy", "expires_in": 3600}
        case ["jobs"]:
            return start(json.loads(body))
        case ["jobs", key]:
            return jobs[key][0]
        case ["jobs", key, "cancel"]:
            return {"job": jobs[key][0]}
        case ["queries", key]:
            job, result = jobs[key]
            rows, more = page(result.rows, parameters)
            known = {"jobComplete": True, "jobReference": job["jobReference"], "totalRows": str(len(result.rows))}
            return known | more | {"schema": schema(result), "rows": [{"f": list(map(cell, r.cell))} for r in rows]}
        case ["datasets"]:
            return {"datasets": [{"datasetReference": {"projectId": "p", "datasetId": n}} for n in engine.datasets]}
        case ["datasets", dataset, "tables"]:
            keys, more = page(sorted(key for key in engine.tables if key.startswith(f"{dataset}.")), parameters)
            return {"tables": list(map(described, keys))} | more
        case ["datasets", dataset, "tables", name]:
            if method == "PATCH":
                engine.find(f"{dataset}.{name}").options |= json.loads(body)
            return described(f"{dataset}.{name}")
    raise Refusal(f"Not found: {path}", 404, "notFound")


def answer(method, path, parameters, headers, body):
    try:
        if "/bigquery/" in path and not headers.get("Authorization", "").startswith(("Bearer dummy", "Bearer ey")):
            raise Refusal("Access Denied: Project p", 403, "accessDenied")
        with lock:
            status, content = 200, route(method, path, parameters, body)
    except Refusal as refusal:
        status, details = refusal.status, {"message": str(refusal), "reason": refusal.reason}
        content = {"error": {"code": status, "message": str(refusal), "errors": [details]}}
    return status, {"Content-Type": "application/json"}, json.dumps(content).encode()


serve(answer)
