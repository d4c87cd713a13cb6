"""Riverhead watches dbt pipelines. The names in `__all__` are its whole Python API."""

from riverhead.api import Riverhead
from riverhead.domain.errors import RiverheadError

__all__ = ["Riverhead", "RiverheadError", "__version__"]
__version__ = "0.2.0"
