"""fakesnow, which speaks Snowflake's protocol over DuckDB, mended where it differs from the service.

GET /history gives each login and statement so far.
"""

import asyncio
import gzip
import json
from contextlib import nullcontext

import uvicorn
from fakesnow import arrow
from fakesnow.transforms import show
from pyarrow import StructArray
from serving import PORT

ROWS = "(select estimated_size from duckdb_tables() d where (d.database_name, d.schema_name, d.table_name) = "
ROWS += "(tables.table_catalog, tables.table_schema, tables.table_name)) as rows"
show.SQL_CREATE_VIEW_SHOW_TABLES = show.SQL_CREATE_VIEW_SHOW_TABLES.replace("0 as rows", ROWS)
without_nulls = arrow.timestamp_to_sf_struct


def with_nulls(times):
    made = without_nulls(times)
    return StructArray.from_arrays(made.flatten(), fields=list(made.type), mask=made.field(0).is_null())


arrow.timestamp_to_sf_struct = with_nulls
history, one_at_a_time = [], asyncio.Lock()

from fakesnow.server import app as fakesnow  # noqa: E402 - it creates the views as it loads


async def app(scope, receive, send):
    chunks = []

    async def recording():
        message = await receive()
        chunks.append(message.get("body", b""))
        is_whole = message["type"] == "http.request" and not message.get("more_body")
        if is_whole and scope["path"].endswith(("login-request", "query-request")):
            body = b"".join(chunks)
            sent = json.loads(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body)
            history.append(sent.get("data") or {"sql": sent["sqlText"]})
        return message

    async def sending(message):
        """Version 5 of the connector also wants a master token and a session's id."""
        if scope["type"] == "http" and scope["path"].endswith("login-request"):
            added = b'"masterToken":"dummy","sessionId":1,"token":'
            message |= {"body": message["body"].replace(b'"token":', added)} if "body" in message else {"headers": []}
        await send(message)

    if scope["type"] == "lifespan":
        print("SERVER STARTED", flush=True)
    elif scope["path"] in ("/history", "/oauth/token-request"):
        content = history if scope["path"] == "/history" else {"access_token": "refreshed"}
        await send({"type": "http.response.start", "status": 200})
        return await send({"type": "http.response.body", "body": json.dumps(content).encode()})
    # Unlike Snowflake, it runs only one query of a session at a time.
    async with one_at_a_time if scope["type"] == "http" else nullcontext():
        await fakesnow(scope, recording, sending)


uvicorn.run(app, host="127.0.0.1", port=PORT, log_level="warning")
