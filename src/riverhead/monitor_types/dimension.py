"""Monitor the row count of each segment of a table."""

from typing import ClassVar

from riverhead.domain.option_types import Name
from riverhead.monitor_types.base import SegmentedMonitor
from riverhead.monitor_types.volume import Volume


class Dimension(SegmentedMonitor, Volume, frozen=True, kw_only=True):
    column_option: ClassVar = "dimensions"
    checks_total: ClassVar = False

    dimensions: tuple[Name, ...]
