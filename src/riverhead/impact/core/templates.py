"""Take out of compiled SQL what depends on the run, so that two builds of the same code read alike."""

import re

from riverhead.lineage.exact import RUN_TIME

READS_CLOCK = re.compile(r"run_started_at|invocation_id|modules\.datetime")
READS_WAREHOUSE = re.compile(r"get_columns_in_relation|get_relation|run_query|\bstatement\s*\(")
READS_ENVIRONMENT = re.compile(r"\btarget\s*(?:\.|\[.)(?:name|user|profile_name|warehouse|role)|env_var\s*\(")
READS_VARIABLE = re.compile(r"\bvar\s*\(")

_DEPENDS_ON_RUN = re.compile(
    r"\{%-?\s*if\b([^%]*(?:is_incremental|target\.name)[^%]*?)-?%\}(.*?)\{%-?\s*endif\s*-?%\}", re.DOTALL
)
_ELSE = re.compile(r"\{%-?\s*el(?:se|if)\b[^%]*%\}")
_EXPRESSION = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_TEXT_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_MAX_EXPRESSIONS = 4  # each becomes a wildcard, and many of those take long to match
# dbt wraps a ref so for --empty, --sample and each batch of a microbatch model.
_WRAPPED_REF = re.compile(
    r"\(select \* from (\S+) (where (?:false limit 0|\S+ >= [^()]*(?:\([^()]*\))? and \S+ < [^()]*(?:\([^()]*\))?))\)"
    r"(?: (?:as )?_dbt_\w+)?"
)
_FILLED_IN = re.compile(
    r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d[\d:.]*(?:[+-]\d\d:\d\d|Z)?)?|([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
)


def unwrapped(sql: str, code: str) -> str:
    return _WRAPPED_REF.sub(lambda found: found[0] if found[2][:20] in code else found[1], sql)


def without_run_times(sql: str, source: str) -> str:
    """Replace the times and ids that are not written in the source. A date that may be a var's stays."""
    has_variables = bool(READS_VARIABLE.search(source))

    def fixed(found: re.Match[str]) -> str:
        return found[0] if found[0] in source or (has_variables and not found.lastindex) else RUN_TIME

    return _FILLED_IN.sub(fixed, sql)


def conditional_blocks(code: str | None) -> list[tuple[str, str]]:
    """Return each branch that depends on `is_incremental()` or on the target's name, with its condition."""
    blocks = _DEPENDS_ON_RUN.findall(_COMMENT.sub("", code)) if code and "{%" in code else []
    branches = ((condition, branch) for condition, block in blocks for branch in _ELSE.split(block))
    return [("".join(condition.split()), " ".join(branch.split())) for condition, branch in branches]


def without_blocks(sql: str, code: str | None) -> str:
    """Remove what a template's conditional blocks have rendered to."""
    blocks = [text for _, text in conditional_blocks(code)]
    for block in blocks:
        pieces = [r"\s+".join(map(re.escape, piece.split())) for piece in _EXPRESSION.split(block)]
        if pieces[0] and len(pieces) <= _MAX_EXPRESSIONS + 1:
            pattern = r"\s*[^\n]*?\s*".join(pieces) + (r"[^\n]*" if not pieces[-1] else "")
            shorter, count = re.subn(pattern, "", sql)
            sql = shorter if count == blocks.count(block) else sql
    return sql


def has_stray_comma(sql: str | None) -> bool:
    """Return whether two commas follow each other. The parser passes over that, and no warehouse does."""
    return bool(re.search(r",\s*,", _TEXT_OR_COMMENT.sub(lambda found: "x" * (found[0][0] in "'\""), sql or "")))
