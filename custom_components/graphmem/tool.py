"""The home's history as a tool for the language model of any conversation agent."""

import voluptuous as vol
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import llm
from homeassistant.util.json import JsonObjectType

from .client import Client
from .const import CONF_QUESTION, DOMAIN

PROMPT = (
    "For any question about what happened in the home, call ask_home_history, and don't guess. "
    "If it is not understood, try one of its suggestions or plainer words, or say that you don't know."
)


class AskTool(llm.Tool):
    name = "ask_home_history"
    description = (
        "Answers one question exactly from the home's history: when, how long, how often, how much, "
        "who was home, and what was unusual. Ask in plain English, with the devices' names and the period."
    )
    parameters = vol.Schema(
        {vol.Required(CONF_QUESTION, description="Such as: How long was the heating on yesterday?"): str}
    )

    def __init__(self, client: Client) -> None:
        self._client = client

    async def async_call(
        self, hass: HomeAssistant, tool_input: llm.ToolInput, llm_context: llm.LLMContext
    ) -> JsonObjectType:
        answer = await self._client.ask(self.parameters(tool_input.tool_args)[CONF_QUESTION])
        return answer.response() | ({} if answer.understood else {"suggestions": answer.suggestions})


class HistoryAPI(llm.API):
    """What an agent's options list under "Control Home Assistant"."""

    def __init__(self, hass: HomeAssistant, entry: ConfigEntry) -> None:
        super().__init__(hass=hass, id=f"{DOMAIN}-{entry.entry_id}", name=entry.title)
        self._tool = AskTool(entry.runtime_data.client)

    async def async_get_api_instance(self, llm_context: llm.LLMContext) -> llm.APIInstance:
        return llm.APIInstance(self, PROMPT, llm_context, [self._tool])
