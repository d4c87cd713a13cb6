"""Open the warehouse for a target. Only the driver of the engine in use is imported."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from importlib.util import find_spec
from itertools import accumulate

from riverhead.domain.engines import engine_of
from riverhead.domain.errors import MissingExtraError
from riverhead.warehouses.base import Limits, Warehouse
from riverhead.warehouses.profiles import Target


@contextmanager
def open_warehouse(target: Target, limits: Limits) -> Iterator[Warehouse]:
    engine = engine_of(target.type)
    # Looking for a module raises an error if its package is missing, so the packages come first.
    if engine.driver and not all(map(find_spec, accumulate(engine.driver.split("."), "{}.{}".format))):
        raise MissingExtraError(f"Reading tables in {target.type}", target.type)
    module, name = engine.warehouse_class.split(".")
    with closing(getattr(import_module(f"riverhead.warehouses.{module}"), name)(target, limits)) as warehouse:
        try:
            yield warehouse
        finally:
            warehouse.interrupt()  # after Ctrl-C, nobody should wait or pay for what is still running
