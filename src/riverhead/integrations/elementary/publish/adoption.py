"""Put Riverhead's views in the place of Elementary's relations, and put those back again.

Relations leave in the reverse of the order in which they come, since some engines check what a view reads.
"""

from collections.abc import Sequence
from contextlib import suppress

from riverhead.domain.elementary_relations import PUBLISHED, kept_name
from riverhead.domain.errors import RiverheadError, WarehouseError
from riverhead.domain.formats import join_some
from riverhead.integrations.elementary.publish import layout
from riverhead.integrations.elementary.schemas import ElementarySchema
from riverhead.warehouses.changes import Change, CreateView, DropView, HalfChangedError, Rename


def adopt_relations(schema: ElementarySchema, foreign: Sequence[str], missing: Sequence[str]) -> list[str]:
    """Rename the foreign relations, and create the missing views. Return warnings for the user."""
    changes: list[Change] = [Rename(schema.table(name), schema.table(kept_name(name))) for name in reversed(foreign)]
    changes += [CreateView(schema.table(name), layout.create_view(schema, name)) for name in missing]
    warnings, warehouse = _change(schema, changes), schema.warehouse
    if warehouse.moves_dependents:
        return warnings
    if warehouse.has_grants:
        warnings.append("the new views do not inherit the old tables' grants; grant access to the views again")
    stale = warehouse.views_reading([kept_name(name) for name in PUBLISHED])
    return warnings + [f"view {view} still reads the old tables; drop and recreate it" for view in stale]


def restore_relations(schema: ElementarySchema) -> tuple[list[str], list[str]]:
    """Undo an adoption, even one that was cut short. Return the names that are Elementary's again, and warnings."""
    if not (restored := [name for name in PUBLISHED if kept_name(name) in schema.relations]):
        raise RiverheadError(
            f"nothing to undo: {schema} has no relation named {kept_name('*')}. To look elsewhere, use --schema"
        )
    changes, aside = list[Change](), []
    for name in reversed(PUBLISHED):
        if schema.is_foreign(name) and name in restored:  # Elementary has run since, and has begun anew
            aside.append(f"{name}_after_riverhead")
            changes.append(Rename(schema.table(name), schema.table(aside[-1])))
        elif name in schema.relations and not schema.is_foreign(name):
            changes.append(DropView(schema.table(name), layout.create_view(schema, name)))
    changes += [Rename(schema.table(kept_name(name)), schema.table(name)) for name in restored]
    warnings = _change(schema, changes)
    if aside:
        warnings.append(f"what was created under these names since --adopt is kept as {join_some(aside[::-1], 2)}")
    return restored, warnings


def _change(schema: ElementarySchema, changes: Sequence[Change]) -> list[str]:
    try:
        warnings = schema.warehouse.change_relations(changes)
    except HalfChangedError as error:
        advice = "No rows were lost; to put Elementary's relations back, run `riverhead publish --undo-adopt`"
        raise WarehouseError(f"{schema} is partly changed: {error}. {advice}") from None
    except WarehouseError as error:
        raise WarehouseError(f"the relations in {schema} were left as they were: {error}") from None
    # Creating a view again would change its owner, and so what its readers may see.
    with suppress(WarehouseError):  # the change is made, whether or not the catalog can be read
        broken = schema.warehouse.broken_views(schema.database, list(PUBLISHED))
        warnings += [f"view {view} can no longer be read; create it again" for view in broken]
    return warnings
