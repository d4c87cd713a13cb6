"""Render the templates, and define their filters for numbers and times."""

import base64
import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from riverhead.detect.sentences import amount, span
from riverhead.domain.formats import duration, join_some, plural, truncate
from riverhead.domain.metrics import Shape
from riverhead.domain.self_checks import self_check_of
from riverhead.domain.text import cell_text, plain
from riverhead.incidents.core import investigation_text
from riverhead.reports.report import Report
from riverhead.web import charts, graph_layout
from riverhead.web.links import Anchors, external

_KINDS = {
    "run": "Build",
    "test": "Test",
    "source_freshness": "Source freshness",
    "monitor": "Table monitor",
    "metric": "Pipeline metric",
    "job": "Job",
}


def _clock_time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 60:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def _utc(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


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
    "clock_time": _clock_time,
    "count_of": plural,
    "shorten": truncate,
    "duration": duration,
    "external": external,
    "number": lambda value: "" if value is None else f"{value:,}",
    "plain": plain,
    "join_some": join_some,
    "utc": _utc,
}
_TEMPLATES.globals |= {"draw": charts, "lay_out": graph_layout.lay_out, "KINDS": _KINDS, "self_check_of": self_check_of}
_TEMPLATES.globals["investigated"] = investigation_text
_TEMPLATES.globals["expected"] = lambda low, high, shape: span(low, high, Shape(shape))
# These defaults are for the report and the error page, which do not set them.
_TEMPLATES.globals |= {"person": None, "may": (), "now": None, "scopes": (), "warnings": (), "done": None}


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
