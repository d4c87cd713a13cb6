"""Render the Jinja that needs no dbt project, which is what dbt allows in a profile."""

import datetime
import hashlib
import itertools
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from riverhead.domain.errors import RiverheadError
from riverhead.domain.values import parse_yaml

if TYPE_CHECKING:
    from jinja2 import Environment

_UNSET = object()
_BARE_CALL = re.compile(r"\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*")


class JinjaError(RiverheadError):
    """Jinja could not render a text. The message may quote that text."""


@cache
def _jinja() -> "Environment":
    """Load Jinja on first use, since `riverhead run` reads dbt's files before it starts dbt."""
    import yaml
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    jinja = SandboxedEnvironment(undefined=StrictUndefined, extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
    jinja.filters |= dict.fromkeys(("as_number", "as_bool", "as_native"), lambda value: parse_yaml(str(value)))
    jinja.filters["as_text"] = str
    jinja.globals |= {
        "modules": _modules(),
        "fromjson": _or_default(json.loads),
        "tojson": _or_default(json.dumps),
        "fromyaml": _or_default(yaml.safe_load),
        "toyaml": _or_default(partial(yaml.safe_dump, sort_keys=False)),
        "set": _or_default(set),
        "set_strict": set,
        "zip": zip,
        "zip_strict": zip,
        "local_md5": lambda text: hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(),
    }
    return jinja


def _modules() -> dict[str, dict[str, Any]]:
    """Return dbt's `modules`. They are mappings, so that a template cannot reach what a module imports."""
    zones: dict[str, Any] = {"timezone": ZoneInfo, "utc": datetime.UTC, "UTC": datetime.UTC}
    with suppress(ImportError):  # it comes with dbt 1
        pytz = import_module("pytz")
        zones = {name: getattr(pytz, name) for name in pytz.__all__}
    return {
        "datetime": {name: getattr(datetime, name) for name in ("date", "datetime", "time", "timedelta", "tzinfo")},
        "re": {name: getattr(re, name) for name in re.__all__},
        "itertools": {name: value for name, value in vars(itertools).items() if not name.startswith("_")},
        "pytz": zones,
    }


def _or_default(convert: Callable[..., Any]) -> Callable[..., Any]:
    def attempt(value: Any, default: Any = None, **options: Any) -> Any:
        with suppress(Exception):
            return convert(value, **options)
        return default

    return attempt


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def sole_expression(template: str) -> str | None:
    """Return the expression of a template that has nothing else, whose value keeps its type."""
    text = template.strip()
    return text[2:-2].strip("-") if text.startswith("{{") and text.endswith("}}") and text.count("{{") == 1 else None


def map_texts(value: Any, change: Callable[[str], Any]) -> Any:
    """Apply a function to every text in a JSON-like value."""
    if isinstance(value, dict):
        return {key: map_texts(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [map_texts(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def with_braces(arguments: Any) -> Any:
    """Turn each bare call in a test's arguments, such as `var('x')`, into the template that dbt takes it for."""
    return map_texts(arguments, lambda text: f"{{{{ {text} }}}}" if _BARE_CALL.fullmatch(text) else text)


def render(
    value: Any, environ: Mapping[str, str], variables: Mapping[str, Any], names: Mapping[str, Any] | None = None
) -> Any:
    """Render every text in a JSON-like value. `names` adds to what the templates can use."""

    def env_var(name: str, default: Any = _UNSET) -> Any:
        return _required(environ.get(name, default), f"the environment variable {name}")

    def var(name: str, default: Any = _UNSET) -> Any:
        found = _required(variables.get(name, default), f"the dbt var {name}")
        return render(found, environ, {key: inner for key, inner in variables.items() if key != name}, names)

    def render_text(text: str) -> Any:
        if not is_template(text):
            return text
        jinja, context = _jinja(), {"env_var": env_var, "var": var, **(names or {})}
        try:
            if (expression := sole_expression(text)) is None:
                return jinja.from_string(text).render(context)
            result = jinja.compile_expression(expression, undefined_to_none=False)(context)
            return result if isinstance(result, int | float | list | tuple | dict | None) else str(result)
        except RiverheadError:
            raise
        except Exception as error:  # a template can raise anything
            raise JinjaError(f"cannot render this Jinja: {error}") from None

    return map_texts(value, render_text)


def render_or_none(value: Any, environ: Mapping[str, str], variables: Mapping[str, Any]) -> Any:
    try:
        return render(value, environ, variables)
    except RiverheadError:
        return None


def render_what_can_be(value: Any, environ: Mapping[str, str], variables: Mapping[str, Any]) -> Any:
    """Leave as it is each text that only dbt can render, such as a call of `ref()`."""
    if isinstance(value, dict):
        return {key: render_what_can_be(inner, environ, variables) for key, inner in value.items()}
    rendered = render_or_none(value, environ, variables)
    return value if rendered is None else rendered


def _required(value: Any, what: str) -> Any:
    if value is _UNSET:
        raise RiverheadError(f"{what} is not set")
    return value
