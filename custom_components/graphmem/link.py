"""The link to one space: whether graphmem is up, and its changes and alerts as they happen."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import CONF_API_KEY, CONF_URL
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.aiohttp_client import async_get_clientsession
from homeassistant.helpers.device_registry import DeviceEntryType, DeviceInfo
from homeassistant.helpers.dispatcher import async_dispatcher_connect, async_dispatcher_send
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.storage import Store

from .client import Client, Refused, Unreachable
from .const import CONF_SPACE, DOMAIN

log = logging.getLogger(__package__)

RETRY_SECONDS, SAVE_SECONDS = 5, 60
# An event entity's state is a time in milliseconds, and two alerts with one state would trigger once.
BETWEEN_ALERTS_SECONDS = 0.01


def client_of(hass: HomeAssistant, data: Any) -> Client:
    return Client(async_get_clientsession(hass), data[CONF_URL], data[CONF_SPACE], data.get(CONF_API_KEY))


def cursor_store(hass: HomeAssistant, entry: ConfigEntry) -> Store[dict[str, str | None]]:
    return Store(hass, 1, f"{DOMAIN}.{entry.entry_id}")


class Link:
    """Follows the space's stream. Its cursor is saved, so that no restart loses or repeats an alert."""

    def __init__(self, hass: HomeAssistant, entry: ConfigEntry) -> None:
        self._hass, self.entry, self.client = hass, entry, client_of(hass, entry.data)
        self._store = cursor_store(hass, entry)
        self._cursor: str | None = None
        # None until the first attempt has ended.
        self.is_up: bool | None = None

    def listen(self, topic: str, listener: Callable[..., Any]) -> Callable[[], None]:
        """The topics are "availability", "change", and "unusual", whose listeners are given the oddity."""
        return async_dispatcher_connect(self._hass, f"{DOMAIN} {self.entry.entry_id} {topic}", listener)

    async def follow(self) -> None:
        """Runs until the entry is unloaded."""
        self._cursor = (await self._store.async_load() or {}).get("cursor")
        while True:
            try:
                await self._relay()
            except Refused as error:
                if error.status in (409, 422) and self._cursor:
                    # The space has been erased, restored or exchanged, which ends every cursor.
                    self._cursor = None
                    continue
                self._set_up(False, error)
                if error.status in (401, 403):
                    self.entry.async_start_reauth(self._hass)
                    return
            except Unreachable as error:
                self._set_up(False, error)
            await asyncio.sleep(RETRY_SECONDS)

    async def save(self) -> None:
        if self._cursor:
            await self._store.async_save({"cursor": self._cursor})

    async def _relay(self) -> None:
        async with aclosing(self.client.watch(self._cursor)) as stream:
            async for cursor, item in stream:
                self._set_up(True)
                has_moved, self._cursor = cursor != self._cursor, cursor
                if item and item["kind"] == "unusual":
                    self._tell("unusual", item["oddity"])
                    await self.save()
                    await asyncio.sleep(BETWEEN_ALERTS_SECONDS)
                elif has_moved:
                    self._store.async_delay_save(lambda: {"cursor": self._cursor}, SAVE_SECONDS)
                if item and item["kind"] == "change":
                    self._tell("change")

    def _set_up(self, is_up: bool, error: Exception | None = None) -> None:
        if is_up != self.is_up:
            self.is_up = is_up
            if error:
                log.warning("%s is unavailable: %s", self.entry.title, error)
            self._tell("availability")

    def _tell(self, topic: str, *arguments: Any) -> None:
        async_dispatcher_send(self._hass, f"{DOMAIN} {self.entry.entry_id} {topic}", *arguments)


class LinkedEntity(Entity):
    """An entity that is available while graphmem is up."""

    _attr_should_poll = False
    _attr_has_entity_name = True

    def __init__(self, link: Link, key: str, *, is_of_device: bool = True) -> None:
        self._link, self._attr_unique_id = link, f"{link.entry.entry_id}_{key}"
        if is_of_device:
            self._attr_device_info = DeviceInfo(
                identifiers={(DOMAIN, link.entry.entry_id)},
                name=link.entry.title,
                entry_type=DeviceEntryType.SERVICE,
            )

    @property
    def available(self) -> bool:
        return bool(self._link.is_up)

    async def async_added_to_hass(self) -> None:
        await super().async_added_to_hass()
        self.async_on_remove(self._link.listen("availability", self._availability_changed))

    @callback
    def _availability_changed(self) -> None:
        self.async_write_ha_state()
