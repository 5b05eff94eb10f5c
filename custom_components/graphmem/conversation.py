"""A conversation agent for Assist, which answers from the home's history without a language model."""

from functools import partial

from homeassistant.components import conversation
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import chat_session, intent
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .client import Answer, Refused, Unreachable
from .const import MAX_QUESTION
from .link import Link, LinkedEntity


async def async_setup_entry(
    hass: HomeAssistant, entry: ConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    add([Agent(entry.runtime_data)])


class Agent(LinkedEntity, conversation.ConversationEntity):
    _attr_name = None

    def __init__(self, link: Link) -> None:
        super().__init__(link, "agent")
        # The last answer of each open conversation, by which "And yesterday?" is read.
        self._answers: dict[str, Answer] = {}

    @property
    def supported_languages(self) -> list[str]:
        return ["en"]

    async def _async_handle_message(
        self, user_input: conversation.ConversationInput, chat_log: conversation.ChatLog
    ) -> conversation.ConversationResult:
        text, error = await self._reply(user_input.text, chat_log.conversation_id)
        response = intent.IntentResponse(language=user_input.language)
        if error is None:
            response.response_type = intent.IntentResponseType.QUERY_ANSWER
            response.async_set_speech(text)
        else:
            response.async_set_error(error, text)
        chat_log.async_add_assistant_content_without_tools(
            conversation.AssistantContent(agent_id=user_input.agent_id, content=text)
        )
        return conversation.ConversationResult(response, chat_log.conversation_id)

    async def _reply(self, question: str, chat: str) -> tuple[str, intent.IntentResponseErrorCode | None]:
        """Returns what to say, and why that is no answer if it isn't."""
        if len(question) > MAX_QUESTION:
            return "That question is too long.", intent.IntentResponseErrorCode.NO_INTENT_MATCH
        try:
            answer = await self._link.client.ask(question, self._answers.get(chat))
        except Unreachable:
            return "I can't reach the home's history now.", intent.IntentResponseErrorCode.FAILED_TO_HANDLE
        except Refused as error:
            return str(error), intent.IntentResponseErrorCode.FAILED_TO_HANDLE
        if not answer.understood:
            return answer.text, intent.IntentResponseErrorCode.NO_INTENT_MATCH
        if chat not in self._answers and (session := chat_session.current_session.get()):
            session.async_on_cleanup(partial(self._answers.pop, chat, None))
        self._answers[chat] = answer
        return answer.text, None
