"""The forms: one for graphmem's address, space and key, and one that makes a sensor of a question."""

import re
from collections.abc import Mapping
from typing import Any

import voluptuous as vol
from homeassistant.config_entries import (
    ConfigEntry,
    ConfigFlow,
    ConfigFlowResult,
    ConfigSubentryFlow,
    SubentryFlowResult,
)
from homeassistant.const import CONF_API_KEY, CONF_NAME, CONF_URL
from homeassistant.core import callback
from homeassistant.helpers.selector import TextSelector, TextSelectorConfig, TextSelectorType
from yarl import URL

from .client import NotGraphmem, Refused, Unreachable
from .const import CONF_QUESTION, CONF_SPACE, DOMAIN
from .link import client_of

DEFAULT_SPACE, LISTED_SPACES = "default", 10
SERVER = vol.Schema(
    {
        vol.Required(CONF_URL): str,
        vol.Required(CONF_SPACE, default=DEFAULT_SPACE): str,
        vol.Optional(CONF_API_KEY): TextSelector(TextSelectorConfig(type=TextSelectorType.PASSWORD)),
    }
)
QUESTION = vol.Schema({vol.Required(CONF_QUESTION): str, vol.Optional(CONF_NAME): str})


class Wrong(Exception):
    """One field is wrong. `problem` is the key of its message, and `detail` fills that in."""

    def __init__(self, field: str, problem: str, detail: str = "") -> None:
        self.shown = {"errors": {field: problem}, "description_placeholders": {"detail": detail}}


class ServerFlow(ConfigFlow, domain=DOMAIN):
    """Adds a space, or changes the address or key of one."""

    _entry: ConfigEntry | None = None

    @classmethod
    @callback
    def async_get_supported_subentry_types(cls, entry: ConfigEntry) -> dict[str, type[ConfigSubentryFlow]]:
        return {CONF_QUESTION: QuestionFlow}

    async def async_step_reauth(self, data: Mapping[str, Any]) -> ConfigFlowResult:
        self._entry = self._get_reauth_entry()
        return await self.async_step_user()

    async def async_step_reconfigure(self, typed: dict[str, Any] | None = None) -> ConfigFlowResult:
        self._entry = self._get_reconfigure_entry()
        return await self.async_step_user()

    async def async_step_user(self, typed: dict[str, Any] | None = None) -> ConfigFlowResult:
        if typed is None:
            known = {key: self._entry.data[key] for key in (CONF_URL, CONF_SPACE)} if self._entry else {}
            return self._form(known)
        try:
            data = await self._checked(typed)
        except Wrong as wrong:
            return self._form(typed, **wrong.shown)
        self._async_abort_entries_match({key: data[key] for key in (CONF_URL, CONF_SPACE)})
        if self._entry:
            # With the same data nothing else would reload it, and a refused key has stopped its stream.
            if data == self._entry.data:
                self.hass.config_entries.async_schedule_reload(self._entry.entry_id)
            return self.async_update_and_abort(self._entry, data=data)
        title = DOMAIN if not self._async_current_entries() else f"{DOMAIN} {data[CONF_SPACE]}"
        return self.async_create_entry(title=title, data=data)

    def _form(self, values: dict[str, Any], **shown: Any) -> ConfigFlowResult:
        schema = self.add_suggested_values_to_schema(SERVER, values)
        return self.async_show_form(step_id="user", data_schema=schema, **shown)

    async def _checked(self, typed: dict[str, Any]) -> dict[str, Any]:
        """Returns the entry's data, once the server has accepted it."""
        space, key = typed[CONF_SPACE].strip() or DEFAULT_SPACE, typed.get(CONF_API_KEY, "").strip()
        data = {CONF_URL: _address(typed[CONF_URL]), CONF_SPACE: space, CONF_API_KEY: key or None}
        if not re.fullmatch(r"[!-~]*", key):
            raise Wrong(CONF_API_KEY, "invalid_auth")
        client = client_of(self.hass, data)
        try:
            spaces = await client.spaces()
        except NotGraphmem:
            raise Wrong(CONF_URL, "not_graphmem") from None
        except Unreachable as error:
            raise Wrong(CONF_URL, "cannot_connect", str(error)) from None
        except Refused as error:
            if error.status in (401, 403, 429):
                raise Wrong(CONF_API_KEY, "invalid_auth" if key else "key_needed") from None
            raise Wrong(CONF_URL, "not_graphmem") from None
        # Before the connector's first write there is no space, and any name may turn out right.
        if spaces and space not in spaces:
            raise Wrong(CONF_SPACE, "unknown_space", ", ".join(spaces[:LISTED_SPACES]))
        try:
            await client.check()
        except (Refused, Unreachable) as error:
            raise Wrong(CONF_SPACE, "space_refused", str(error)) from None
        return data


class QuestionFlow(ConfigSubentryFlow):
    """Makes a sensor of a question that graphmem understands, or rewords one."""

    async def async_step_user(self, typed: dict[str, Any] | None = None) -> SubentryFlowResult:
        if typed is None:
            return self._form({})
        question = typed[CONF_QUESTION].strip()
        try:
            await self._check(question)
        except Wrong as wrong:
            return self._form(typed, **wrong.shown)
        fields = {"title": typed.get(CONF_NAME, "").strip() or question, "data": {CONF_QUESTION: question}}
        if self.source == "reconfigure":
            return self.async_update_and_abort(self._get_entry(), self._get_reconfigure_subentry(), **fields)
        return self.async_create_entry(**fields)

    async def async_step_reconfigure(self, typed: dict[str, Any] | None = None) -> SubentryFlowResult:
        sensor = self._get_reconfigure_subentry()
        return self._form({CONF_NAME: sensor.title, **sensor.data})

    def _form(self, values: dict[str, Any], **shown: Any) -> SubentryFlowResult:
        schema = self.add_suggested_values_to_schema(QUESTION, values)
        return self.async_show_form(step_id="user", data_schema=schema, **shown)

    async def _check(self, question: str) -> None:
        try:
            answer = await client_of(self.hass, self._get_entry().data).ask(question)
        except (Unreachable, Refused) as error:
            raise Wrong("base", "failed", str(error)) from None
        if not answer.understood:
            tips = f" Try: {' '.join(answer.suggestions)}" if answer.suggestions else ""
            raise Wrong(CONF_QUESTION, "declined", answer.text + tips)


def _address(typed: str) -> str:
    """Returns the server's address, also from one that is typed without `http://`."""
    typed = typed.strip()
    try:
        url = URL(typed if "://" in typed else f"http://{typed}")
    except ValueError:
        raise Wrong(CONF_URL, "invalid_url") from None
    if url.scheme not in ("http", "https") or not url.host or url.user or " " in typed:
        raise Wrong(CONF_URL, "invalid_url")
    return str(url.with_query(None).with_fragment(None)).rstrip("/")
