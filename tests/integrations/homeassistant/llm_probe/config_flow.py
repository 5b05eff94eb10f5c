import json

from homeassistant.config_entries import ConfigFlow
from homeassistant.helpers import llm


class Probe(ConfigFlow, domain="llm_probe"):
    async def async_step_user(self, typed=None):
        """Gives the tool's result as the reason to abort."""
        if typed is None:
            return self.async_show_form(step_id="user")
        (api,) = (api for api in llm.async_get_apis(self.hass) if api.name == "graphmem")
        context = llm.LLMContext("llm_probe", None, "en", "conversation", None)
        instance = await llm.async_get_api(self.hass, api.id, context)
        result = await instance.async_call_tool(llm.ToolInput(instance.tools[0].name, typed))
        return self.async_abort(reason=json.dumps(result))
