"""graphmem in Home Assistant: a thin client of a graphmem server that follows this home."""

import voluptuous as vol
from homeassistant.config_entries import ConfigEntry
from homeassistant.const import ATTR_CONFIG_ENTRY_ID, Platform
from homeassistant.core import HomeAssistant, ServiceCall, ServiceResponse, SupportsResponse, callback
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers import llm
from homeassistant.helpers.start import async_at_started
from homeassistant.helpers.typing import ConfigType

from .const import CONF_QUESTION, DOMAIN
from .link import Link, cursor_store
from .tool import HistoryAPI

PLATFORMS = [Platform.CONVERSATION, Platform.EVENT, Platform.SENSOR]
CONFIG_SCHEMA = cv.config_entry_only_config_schema(DOMAIN)
ASK_SCHEMA = vol.Schema(
    {vol.Required(CONF_QUESTION): cv.string, vol.Optional(ATTR_CONFIG_ENTRY_ID): cv.string}
)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    """Registers the action `graphmem.ask`."""

    async def ask(call: ServiceCall) -> ServiceResponse:
        wanted = call.data.get(ATTR_CONFIG_ENTRY_ID)
        entries = [
            e for e in hass.config_entries.async_loaded_entries(DOMAIN) if wanted in (None, e.entry_id)
        ]
        if len(entries) != 1:
            key = "several_spaces" if entries else "not_loaded"
            raise ServiceValidationError(translation_domain=DOMAIN, translation_key=key)
        return (await entries[0].runtime_data.client.ask(call.data[CONF_QUESTION])).response()

    hass.services.async_register(DOMAIN, "ask", ask, ASK_SCHEMA, SupportsResponse.ONLY)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    """Succeeds even while graphmem is down, since the two may start in either order."""
    link = entry.runtime_data = Link(hass, entry)
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)

    @callback
    def follow(hass: HomeAssistant) -> None:
        entry.async_create_background_task(hass, link.follow(), f"{DOMAIN} stream")

    # No automation listens before Home Assistant has started, so an earlier alert would reach nobody.
    entry.async_on_unload(async_at_started(hass, follow))
    entry.async_on_unload(llm.async_register_api(hass, HistoryAPI(hass, entry)))
    entry.async_on_unload(entry.add_update_listener(_reload))
    return True


async def async_unload_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    await entry.runtime_data.save()
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)


async def async_remove_entry(hass: HomeAssistant, entry: ConfigEntry) -> None:
    await cursor_store(hass, entry).async_remove()


async def _reload(hass: HomeAssistant, entry: ConfigEntry) -> None:
    hass.config_entries.async_schedule_reload(entry.entry_id)
