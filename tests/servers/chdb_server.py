"""ClickHouse's HTTP interface in front of the real engine, which chDB has as a library.

The password is `secret`. The user `reader` has `readonly = 1`, so it can change no setting.
"""

import base64
import re
from contextlib import closing

import chdb
from serving import serve

NO_SETTINGS = ("database", "query", "query_id", "session_id", "wait_end_of_query", "client_protocol_version")
# A zone far from UTC shows any time that depends on the server's.
DEFAULTS = {"session_timezone": "Asia/Tokyo", "default_table_engine": "MergeTree", "max_threads": 1}
first = chdb.connect("data")  # the engine stops when its last connection closes


def answer(method, path, parameters, headers, body):
    user, _, password = base64.b64decode(headers["Authorization"].split()[1]).decode().partition(":")
    if password != "secret":
        text = f"Code: 516. DB::Exception: {user}: Authentication failed. (AUTHENTICATION_FAILED)"
        return 403, {"X-ClickHouse-Exception-Code": 516}, text.encode()
    sql = parameters.get("query", "") + body.decode()
    sql = re.sub(r"^KILL QUERY WHERE query_id", "KILL QUERY WHERE Settings['log_comment']", sql)
    sql, _, form = sql.rpartition("\n FORMAT ") if "\n FORMAT " in sql else (sql, "", "TabSeparated")
    own = DEFAULTS | {"log_comment": parameters.get("query_id", "")} | ({"readonly": 1} if user == "reader" else {})
    asked = {name: value for name, value in parameters.items() if name not in NO_SETTINGS}
    try:
        with closing(chdb.connect("data")) as session:
            for settings in filter(None, (own, asked)):
                session.query("SET " + ", ".join(f"{name} = '{value}'" for name, value in settings.items()))
            session.query(f"USE {parameters.get('database', 'default')}")
            return 200, {}, session.query(sql, form).bytes()
    except Exception as error:
        code = re.search(r"Code: (\d+)", str(error))
        return 400, {"X-ClickHouse-Exception-Code": code[1] if code else 1}, f"{error} (version chDB)".encode()


serve(answer)
