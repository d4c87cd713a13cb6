"""Define the views of metrics, their scores, and tables' columns."""

from typing import Any

from sqlalchemy import BigInteger, CompoundSelect, Integer, Select, case, cast, func, union_all

from riverhead.domain.elementary_ids import DIMENSION_METRIC
from riverhead.domain.metrics import ROW_COUNT, State
from riverhead.store.functions import id_text, time_at, whole_seconds
from riverhead.store.schema import point_details, points, schema_columns, scopes, series, series_properties
from riverhead.store.series import BUCKET_START, WITH_DETAILS
from riverhead.store.verdicts import SOURCES, VerdictSource
from riverhead.store.views.expressions import Expression, boolean, pick, relation

_s, _p = series.c, points.c
# The points of pipeline metrics have no details, which leaves them out.
_POINTS = WITH_DETAILS.join(series, _p.series_id == _s.id).join(scopes, _s.scope_id == scopes.c.id)
_POINTS = _POINTS.join(series_properties, _s.properties_id == series_properties.c.id)
_THRESHOLDS = (1.5, 2, 2.5, 3, 3.5, 4, 4.5)
_METRIC_NAME = case((_s.dimension.is_not(None) & (_s.metric == ROW_COUNT), DIMENSION_METRIC), else_=_s.metric)


def views() -> dict[str, Select[Any] | CompoundSelect[Any]]:
    fields = _point_fields()
    measured = (
        "id full_table_name column_name metric_name metric_type metric_value source_value bucket_start bucket_end "
        "bucket_duration_hours updated_at dimension dimension_value metric_properties created_at"
    )
    scored = (
        "id full_table_name column_name dimension dimension_value metric_name anomaly_score latest_metric_value "
        "bucket_start bucket_end training_avg training_stddev training_start training_end training_set_size "
        "updated_at is_anomaly"
    )
    compared = "full_table_name column_name metric_name latest_metric_value metric_avg metric_stddev anomaly_score"
    scores, sensitivities = [], []
    for source in SOURCES:
        judged, size = _POINTS.join(source.table, source.on), func.abs(source.score)
        beyond = {f"is_anomaly_{k}".replace(".", "_"): boolean(size >= k) for k in _THRESHOLDS}
        available = fields | _verdict_fields(source)
        scores.append(relation(judged, **pick(available, scored)))
        sensitivities.append(relation(judged, **pick(available, compared), **beyond).where(size >= _THRESHOLDS[0]))
    return {
        "data_monitoring_metrics": relation(_POINTS, **pick(fields, measured)),
        "metrics_anomaly_score": union_all(*scores),
        "anomaly_threshold_sensitivity": union_all(*sensitivities),
        "monitors_runs": relation(
            _POINTS,
            **pick(fields, "full_table_name column_name metric_name metric_properties"),
            last_bucket_end=time_at(func.max(_p.bucket_end)),
            first_bucket_end=time_at(func.min(_p.bucket_end)),
        ).group_by(
            *scopes.c["project", "environment"],
            *_s["full_table_name", "column_name", "metric"],
            series_properties.c.properties,
            _s.dimension,
        ),
        "schema_columns_snapshot": _columns(),
    }


def _point_fields() -> dict[str, Expression]:
    return {
        **{name: _s[name] for name in ("full_table_name", "column_name", "dimension")},
        **dict.fromkeys(("metric_value", "latest_metric_value"), _p.value),
        **dict.fromkeys(("updated_at", "created_at"), point_details.c.measured_at),
        "id": id_text(_p.public_id),
        "source_value": point_details.c.source_value,
        "bucket_start": time_at(BUCKET_START),
        "bucket_end": time_at(_p.bucket_end),
        "metric_name": _METRIC_NAME,
        "metric_type": _s.metric,
        "bucket_duration_hours": cast(_p.hours, Integer),
        "dimension_value": _s.segment,
        "metric_properties": series_properties.c.properties,
        "training_end": time_at(func.coalesce(BUCKET_START, _p.bucket_end)),
    }


def _verdict_fields(source: VerdictSource) -> dict[str, Expression]:
    return {
        **dict.fromkeys(("training_avg", "metric_avg"), source.expected),
        **dict.fromkeys(("training_stddev", "metric_stddev"), source.spread),
        "anomaly_score": source.score,
        "training_start": source.trained_from,
        "training_set_size": cast(source.trained_on, BigInteger),
        "is_anomaly": boolean(source.table.c.state.in_([state.value for state in State if state.is_bad])),
    }


def _columns() -> Select[Any]:
    c = schema_columns.c
    return relation(
        schema_columns.join(scopes),
        column_state_id=c.public_id,
        full_column_name=c.full_table_name + "." + func.upper(c.name),
        full_table_name=c.full_table_name,
        column_name=c.name,
        data_type=c.data_type,
        is_new=c.is_new,
        detected_at=whole_seconds(c.at),
        created_at=c.at,
    )
