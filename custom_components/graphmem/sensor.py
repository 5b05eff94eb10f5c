"""Sensors whose state is the answer to a question."""

import logging
from datetime import date, datetime, timedelta
from typing import Any

from homeassistant.components.sensor import SensorDeviceClass, SensorEntity
from homeassistant.config_entries import ConfigEntry, ConfigSubentry
from homeassistant.const import MAX_LENGTH_STATE_STATE, UnitOfTime
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.debounce import Debouncer
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback
from homeassistant.helpers.event import async_track_time_interval

from .client import Answer, Refused, Unreachable
from .const import CONF_QUESTION
from .link import Link, LinkedEntity

log = logging.getLogger(__package__)

# A question is asked again after a change of state, at most so often, and in any case once an interval.
COOLDOWN_SECONDS, INTERVAL = 5, timedelta(minutes=1)


async def async_setup_entry(
    hass: HomeAssistant, entry: ConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    for question in entry.subentries.values():
        add([QuestionSensor(entry.runtime_data, question)], config_subentry_id=question.subentry_id)


class QuestionSensor(LinkedEntity, SensorEntity):
    """Its state is unknown while graphmem declines the question, and the attribute `text` says why."""

    _unrecorded_attributes = frozenset({"text"})

    def __init__(self, link: Link, question: ConfigSubentry) -> None:
        super().__init__(link, question.subentry_id, is_of_device=False)
        self._attr_name, self._question = question.title, question.data[CONF_QUESTION]
        self._is_answered = False

    @property
    def available(self) -> bool:
        return super().available and self._is_answered

    async def async_added_to_hass(self) -> None:
        await super().async_added_to_hass()
        self._debouncer = Debouncer(
            self.hass, log, cooldown=COOLDOWN_SECONDS, immediate=True, function=self._refresh, background=True
        )
        self.async_on_remove(self._debouncer.async_shutdown)
        self.async_on_remove(self._link.listen("change", self._ask_soon))
        self.async_on_remove(async_track_time_interval(self.hass, self._ask_soon, INTERVAL))
        self._ask_soon()

    async def async_update(self) -> None:
        try:
            answer = await self._link.client.ask(self._question)
        except (Unreachable, Refused) as error:
            if self._is_answered:
                log.warning("%s is unavailable: %s", self.entity_id, error)
            self._is_answered = False
            return
        self._is_answered = True
        self._attr_extra_state_attributes = {CONF_QUESTION: self._question, "text": answer.text}
        if answer.value is None:
            self._attr_native_value = None
        else:
            value, unit, device_class = _state_of(answer)
            self._attr_native_value, self._attr_native_unit_of_measurement = value, unit
            self._attr_device_class = device_class

    @callback
    def _availability_changed(self) -> None:
        # The answer from before an outage is no longer known to hold.
        self._is_answered = False
        super()._availability_changed()
        self._ask_soon()

    @callback
    def _ask_soon(self, now: datetime | None = None) -> None:
        if self._link.is_up:
            self._debouncer.async_schedule_call()

    async def _refresh(self) -> None:
        await self.async_update_ha_state(force_refresh=True)


def _state_of(answer: Answer) -> tuple[Any, str | None, SensorDeviceClass | None]:
    """Returns an answer's value in a form that a sensor can hold, with its unit and device class."""
    match answer.value, answer.value_type:
        case bool(value), _:
            return "yes" if value else "no", None, None
        case int(value) | float(value), "timedelta":
            return round(value / 3_600, 4), UnitOfTime.HOURS, SensorDeviceClass.DURATION
        case int(value) | float(value), _:
            return value, answer.unit, None
        case str(value), "datetime":
            return datetime.fromisoformat(value), None, SensorDeviceClass.TIMESTAMP
        case str(value), "date":
            return date.fromisoformat(value), None, SensorDeviceClass.DATE
    values = answer.value if isinstance(answer.value, list) else [answer.value]
    return (", ".join(map(str, values)) or "none")[:MAX_LENGTH_STATE_STATE], None, None
