"""Render the templates, and define their filters for numbers and times."""

import base64
import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from riverhead.catalog.search import ResourceView
from riverhead.detect.sentences import amount, span
from riverhead.domain.formats import bucket_text, clock_time, duration, join_some, period_text, plural, truncate
from riverhead.domain.incidents import Severity
from riverhead.domain.metrics import Shape
from riverhead.domain.self_checks import self_check_of
from riverhead.domain.text import cell_text, plain
from riverhead.incidents.core import investigation_text
from riverhead.reports.report import Report
from riverhead.web import charts, graph_layout
from riverhead.web.links import Anchors, Links, external

_KINDS = {
    "run": "Build",
    "test": "Test",
    "source_freshness": "Source freshness",
    "monitor": "Table monitor",
    "metric": "Pipeline metric",
    "job": "Job",
}


def _utc(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _named(name: str, unique_id: str) -> str:
    """Name a source after its dbt source, as the commands and alerts do."""
    return unique_id.split(".", 2)[-1] if unique_id.startswith("source.") else name


def _full_name(resource: ResourceView) -> str:
    if not (table := resource.parent):
        return _named(resource.name, resource.id)
    is_dbt = resource.type == "dbt_column"
    return f"{table.split('.', 2)[-1] if is_dbt else resource.object_name or table}.{resource.name}"


def _linked(text: str, to: Links) -> Markup:
    """Link each incident's number in one of Riverhead's own sentences."""
    parts = re.split(r"(?<![\w&])#([0-9]{1,18})\b", text)
    link = Markup('<a href="{}">#{}</a>')
    return Markup().join(
        part if at % 2 == 0 else link.format(url, part) if (url := to.incident(part)) else f"#{part}"
        for at, part in enumerate(parts)
    )


def _labelled(rows: Markup, columns: Sequence[str]) -> Markup:
    """Give each cell its column's name, which a phone shows beside it. Users' text in `rows` is already escaped."""
    names = cycle(escape(column.partition("|")[0]) for column in columns)
    return Markup(re.sub(r"<td\b", lambda _: f'<td data-label="{next(names)}"', rows))


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    optimized=False,  # optimizing would double the time to compile the templates
)
_TEMPLATES.filters |= {
    "amount": lambda value, shape: "" if value is None else amount(value, Shape(shape)),
    "cell": cell_text,
    "clock_time": clock_time,
    "count_of": plural,
    "shorten": truncate,
    "duration": duration,
    "external": external,
    "full_name": _full_name,
    "labelled": _labelled,
    "linked": _linked,
    "named": _named,
    "number": lambda value: "" if value is None else f"{value:,}",
    "plain": plain,
    "join_some": join_some,
    "utc": _utc,
}
_TEMPLATES.globals |= {"draw": charts, "lay_out": graph_layout.lay_out, "KINDS": _KINDS, "self_check_of": self_check_of}
_TEMPLATES.globals |= {"investigated": investigation_text, "period": period_text, "bucket": bucket_text}
_TEMPLATES.globals["SEVERITIES"] = [(each, each.capitalize()) for each in reversed(Severity)]
_TEMPLATES.globals["expected"] = lambda low, high, shape: span(low, high, Shape(shape))
# These defaults are for the report and the error page, which do not set them.
_TEMPLATES.globals |= {
    "person": None,
    "may": (),
    "now": None,
    "scopes": (),
    "warnings": (),
    "notice": None,
    "typed": {},
    "problem": None,
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def as_html(report: Report) -> str:
    style = (Path(__file__).parent / "static" / "app.css").read_text(encoding="utf-8")
    style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    present = {"overview", "incidents", "tests", "runs", *(f"incidents-{page.detail.id}" for page in report.details)}
    scopes = [(scope.project, scope.environment) for scope in report.overview.scopes]
    return render(
        "report.html", to=Anchors(present), report=report, scopes=scopes, style=Markup(style), style_hash=style_hash
    )
