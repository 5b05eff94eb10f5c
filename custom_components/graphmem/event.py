"""graphmem's alerts as an event entity."""

from typing import Any

from homeassistant.components.event import EventEntity
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .link import Link, LinkedEntity

KINDS = ["alarm", "time", "duration", "missed", "reading", "silent"]


async def async_setup_entry(
    hass: HomeAssistant, entry: ConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    add([Alerts(entry.runtime_data)])


class Alerts(LinkedEntity, EventEntity):
    """Its event type is the oddity's kind."""

    _attr_translation_key = "alert"

    def __init__(self, link: Link) -> None:
        super().__init__(link, "alert")
        self._attr_event_types = list(KINDS)

    async def async_added_to_hass(self) -> None:
        await super().async_added_to_hass()
        self.async_on_remove(self._link.listen("unusual", self._fire))

    @callback
    def _fire(self, oddity: dict[str, Any]) -> None:
        # A newer server may know more kinds, and their alerts matter no less.
        self._attr_event_types = list(dict.fromkeys([*KINDS, oddity["kind"]]))
        self._trigger_event(
            oddity["kind"], {key: oddity[key] for key in ("reason", "label", "score", "time")}
        )
        self.async_write_ha_state()
