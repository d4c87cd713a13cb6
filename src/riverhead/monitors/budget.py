"""Keep account of what automatic monitors, or investigations, may still spend today."""

from typing import Literal

from riverhead.domain.tables import Usage
from riverhead.monitors.context import MonitorRun
from riverhead.monitors.queries.profiles import add_spending, spent_on
from riverhead.store.database import Connection
from riverhead.warehouses.base import Warehouse

_GIGABYTE = 1024**3
_MUCH, _MAX_UNSAVED = 0.005, 0.05  # of a day's budget


class Budget:
    """A budget is in bytes on an engine that bills by them, and else in seconds. Its days are those of UTC."""

    def __init__(self, run: MonitorRun, warehouse: Warehouse, section: Literal["monitoring", "investigation"]) -> None:
        self._run, self._cost_of, self._new, settings = run, warehouse.cost_of, Usage(), getattr(run.settings, section)
        self._name = f"budget:{section}:{run.scope.id}"
        self._limit: float
        if warehouse.bills_bytes:
            self._limit, self.setting = settings.budget_gigabytes * _GIGABYTE, f"{section}.budget_gigabytes"
            self.limit_text = f"{settings.budget_gigabytes:g} GB"
        else:
            self._limit, self.setting = settings.budget_minutes * 60, f"{section}.budget_minutes"
            self.limit_text = f"{settings.budget_minutes:g} minute{'s' * (settings.budget_minutes != 1)} of queries"
        with run.store.reading() as db:
            self._earlier = self._cost_of(spent_on(db, self._name, run.now.date()))

    @property
    def left(self) -> float:
        return max(self._limit - self._earlier - self._cost_of(self._new), 0)

    @property
    def percent_spent(self) -> float:
        return round(100 - 100 * self.left / self._limit, 1)

    def is_much(self, cost: float) -> bool:
        return cost > _MUCH * self._limit

    def spend(self, usage: Usage) -> None:
        """Add to the day's spending. Much of it is saved at once, for other runs and in case this one is killed."""
        self._new.add(usage)
        if self._cost_of(self._new) > _MAX_UNSAVED * self._limit:
            with self._run.writing() as db:
                self.save(db)

    def save(self, db: Connection) -> None:
        if self._new.queries:
            self._earlier = self._cost_of(add_spending(db, self._name, self._run.now.date(), self._new))
            self._new = Usage()
