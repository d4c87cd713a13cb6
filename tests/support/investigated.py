"""A made-up investigation, for the tests of how one is shown."""

from msgspec.structs import replace

from riverhead.domain.investigations import Condition, Investigation, InvestigationState, Step, Trouble
from riverhead.incidents.queries.findings import load_findings, save_investigations
from riverhead.incidents.update import regroup
from riverhead.runtime.context import Context
from riverhead.runtime.scopes import open_scopes


def save_investigation(trail, value="paid", **fields):
    """Give every finding an investigation that traced duplicates with this status to the trail's first table."""
    with open_scopes(Context()) as (store, [scope]), store.writing() as db:
        for finding in load_findings(db, scope.id, {}):
            if finding.resource == trail[-1]:
                at = finding.bad_at
                counted = [Step(key, f"select count(*) -- {value}", value, 148 * n) for n, key in enumerate(trail, 1)]
                found = Investigation(
                    InvestigationState.CONFIRMED,
                    f"148 rows were loaded twice. All have status = '{value}'.",
                    at,
                    at,
                    origin=trail[0],
                    trouble=Trouble.DUPLICATES,
                    segment=(Condition("status", (value,)),),
                    bad_share=1.0,
                    good_share=0.16,
                    since=at,
                    bad_rows=148,
                    trail=tuple(trail),
                    steps=tuple(reversed(counted)),
                    query=f"select *\nfrom raw_orders where status = '{value}'",
                    queries=len(counted),
                    seconds=0.31,
                )
                save_investigations(db, {finding.id: replace(found, **fields)})
        regroup(db, scope, at, at)
