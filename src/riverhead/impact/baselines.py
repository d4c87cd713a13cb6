"""Choose the environment that a branch is compared with, and load it."""

from collections.abc import Sequence

from riverhead.domain.errors import NotFoundError, RiverheadError
from riverhead.domain.scopes import PULL_REQUEST_ENVIRONMENT, Scope
from riverhead.domain.targets import TargetIdentity
from riverhead.impact.core.baseline import Baseline
from riverhead.impact.queries import load_baseline
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes


def find_baseline(context: Context) -> Baseline:
    """Return the context's environment, or else the one that is production."""
    with open_scopes(context) as (store, scopes), store.reading() as db:
        return load_baseline(db, _production(scopes))


def _production(scopes: Sequence[Scope]) -> Scope:
    known = [scope for scope in scopes if scope.manifest_at and scope.environment != PULL_REQUEST_ENVIRONMENT]
    if not known:
        raise NotFoundError(
            "no manifest is recorded to compare with; record a production run first, "
            "or set RIVERHEAD_URL or RIVERHEAD_STORE to where those are recorded"
        )
    named = [scope for scope in known if TargetIdentity(scope.environment).is_named_production]
    chosen = named or [scope for scope in known if not scope.is_quiet] or known
    if len(chosen) > 1:
        raise RiverheadError(f"pass --against with one of: {', '.join(scope.environment for scope in known)}")
    return chosen[0]
