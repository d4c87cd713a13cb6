"""The keys of `riverhead.yml`."""

from msgspec import Struct, field


class ElementarySettings(Struct, frozen=True):
    """Switches of the `alerts_*` views, under the names and defaults of Elementary's vars."""

    disable_test_alerts: bool = False
    disable_warn_alerts: bool = False
    disable_skipped_test_alerts: bool = True
    disable_model_alerts: bool = False
    disable_skipped_model_alerts: bool = True
    disable_source_freshness_alerts: bool = False


class Settings(Struct, frozen=True):
    store: str | None = None
    warehouse_mapping: dict[str, str] = {}
    elementary: ElementarySettings = field(default_factory=ElementarySettings)

    def shared(self) -> dict[str, object]:
        """The settings that are saved in the store, by dotted key. `store` may hold a password."""
        switches = self.elementary
        named = {f"elementary.{name}": getattr(switches, name) for name in switches.__struct_fields__}
        return named | {"warehouse_mapping": self.warehouse_mapping}
