"""Parse compiled SQL into a syntax tree."""

import logging
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import Dialect

from riverhead.domain.engines import engine_of

MAX_SQL_LENGTH = 500_000

# SQLGlot warns of syntax that it does not know. We report the fallback ourselves.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


@lru_cache(maxsize=20_000)
def parse_query(sql: str, adapter: str | None) -> exp.Query | None:
    """Return the last query in the SQL, or None. The tree is shared between callers, and must not be changed."""
    if len(sql) > MAX_SQL_LENGTH:
        return None
    try:
        statements = sqlglot.parse(sql, read=Dialect.get(engine_of(adapter).lineage_dialect or adapter or ""))
    except Exception:  # on odd input the parser raises more than its own errors
        return None
    query = next((statement for statement in reversed(statements) if isinstance(statement, exp.Query)), None)
    for cast in list(query.find_all(exp.TryCast)) if query and adapter in ("spark", "glue") else ():
        if not cast.args.get("safe"):  # SQLGlot reads Spark's plain CAST so, which would hide that a key is copied
            cast.replace(exp.Cast(this=cast.this, to=cast.to))
    return query
