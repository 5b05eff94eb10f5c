"""A language model client for any OpenAI-compatible endpoint."""

import json
import os
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from graphmem.core.errors import InvalidInput
from graphmem.core.models import Model
from graphmem.core.values import check_api_key
from graphmem.modules.protocol import ModelError, without_thoughts

MAX_QUOTED = 200
# Why a model stopped, as OpenAI and the servers that imitate it put it. Some give no reason.
_FINISHED = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_AT_LIMIT = ("length", "max_tokens", "model_length")
_NEEDED_HEADERS = ("", "authorization", "content-type")


class _Part(Model):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class _Message(Model):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None

    @property
    def parts(self) -> list[_Part]:
        given = self.content if isinstance(self.content, list) else [self.content or ""]
        return [part if isinstance(part, _Part) else _Part(text=part) for part in given]


class _Choice(Model):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Completion(Model):
    choices: list[_Choice] | None = None
    # A gateway that has already sent its 200 reports a failure here, or in the choice.
    error: Any = None


class OpenAICompatible:
    """A language model behind `{base_url}/chat/completions`. It needs the extra `llm`.

    Timeouts, lost connections, 408, 409, 429 and 5xx are retried with backoff, heeding Retry-After.

    Args:
        base_url: The endpoint, such as "http://127.0.0.1:8080/v1".
        model: The model's name at that endpoint.
        api_key: Sent as a bearer token, if the endpoint needs one. OPENAI_API_KEY is not used.
        timeout: Seconds to wait in each attempt.
        retries: The most attempts after the first.
        **options: Fields for every request's body, such as `temperature` or `max_completion_tokens`.

    Raises:
        InvalidInput: The URL is not HTTP or HTTPS, the name is empty, the key has characters that no key has,
            or the extra is not installed.
    """

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 60.0,
        retries: int = 2,
        **options: Any,
    ) -> None:
        host = _host(base_url)
        if not host or not model:
            raise InvalidInput("A language model needs a URL, such as http://127.0.0.1:8080/v1, and a name.")
        check_api_key(api_key, "the language model's key")
        try:
            import openai
        except ImportError:
            raise InvalidInput(
                'The language model client needs an extra: in a clone of graphmem, run pip install ".[llm]"'
            ) from None
        self._model, self._options, self._timeout, self._key = model, options, timeout, api_key
        # The SDK would send what its own variables hold, which is not meant for any other endpoint.
        key = api_key or "none"
        withheld = [] if host == "api.openai.com" else _ambient_headers()
        headers: dict[str, Any] = dict.fromkeys(withheld, openai.Omit()) | {"Authorization": f"Bearer {key}"}
        self._client = openai.OpenAI(
            base_url=base_url, api_key=key, timeout=timeout, max_retries=retries, default_headers=headers
        )

    @classmethod
    def from_environment(cls) -> "OpenAICompatible | None":
        """Get the model that GRAPHMEM_LLM_URL, GRAPHMEM_LLM_MODEL and GRAPHMEM_LLM_API_KEY name.

        Returns:
            A client that the process shares, so don't close it, or None if there is no URL.

        Raises:
            InvalidInput: There is a URL but no model name, or the constructor refuses them.
        """
        url, model, key = (os.environ.get(f"GRAPHMEM_LLM_{name}") for name in ("URL", "MODEL", "API_KEY"))
        if not url:
            return None
        if not model:
            raise InvalidInput("GRAPHMEM_LLM_URL is set, so set GRAPHMEM_LLM_MODEL to the model's name too.")
        return _shared(url, model, key or None)

    def generate(self, prompt: str) -> str:
        """Ask the model for one completion.

        Args:
            prompt: Sent as a single user message.

        Returns:
            The text of the answer, without any <think> block. It is never blank.

        Raises:
            ModelError: The endpoint can't be reached, timed out or gave an error, or the answer is refused,
                empty, malformed or cut off. Its `partial` holds an answer cut off at the token limit.
        """
        message, finish = self._read(self._post(prompt))
        said = (part.text or "" for part in message.parts if part.type in ("text", "output_text"))
        text = without_thoughts("".join(said))
        refusal = message.refusal or next((part.refusal for part in message.parts if part.refusal), None)
        if refusal or finish == "content_filter":
            raise ModelError(f"The model refused: {self._quoted(refusal or 'content filter')}")
        if finish in _AT_LIMIT:
            raise ModelError(
                "The model's answer is cut off at its token limit. Raise max_completion_tokens, "
                "or max_tokens where the endpoint takes that.",
                partial=text,
            )
        if finish not in _FINISHED:
            raise ModelError(f"The model stopped before its answer was whole: {self._quoted(finish)}")
        if not text.strip():
            raise ModelError("The model's answer is empty.")
        return text

    def close(self) -> None:
        """Release the client's connections."""
        self._client.close()

    def _read(self, body: bytes) -> tuple[_Message, str]:
        """The message, and why the model stopped."""
        try:
            completion = _Completion.model_validate_json(body)
        except ValidationError:
            completion = _Completion()
        choice = completion.choices[0] if completion.choices else _Choice()
        if error := completion.error or choice.error:
            cause = error.get("message") or error if isinstance(error, dict) else error
            said = cause if isinstance(cause, str) else json.dumps(cause, ensure_ascii=False)
            raise ModelError(f"The model's endpoint reported an error: {self._quoted(said)}")
        if choice.message is None:
            raise ModelError("The model's response is cut off, or is not a chat completion.")
        return choice.message, (choice.finish_reason or "").lower()

    def _quoted(self, said: str) -> str:
        return (said.replace(self._key, "[key]") if self._key else said)[:MAX_QUOTED]

    def _post(self, prompt: str) -> bytes:
        import openai

        try:
            return self._client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt.encode(errors="replace").decode()}],
                extra_body=self._options,
            ).content
        except openai.APITimeoutError:
            raise ModelError(f"The model timed out: no answer within {self._timeout:g} s.") from None
        except openai.APIConnectionError as error:
            raise ModelError(f"The model can't be reached: {error.__cause__ or error}") from None
        except openai.APIStatusError as error:
            raise ModelError(
                f"The model's endpoint answered {error.status_code}: {self._quoted(error.response.text)}"
            ) from None


def _host(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018 - raises for a bad port
    except ValueError:
        return None
    return parts.hostname if parts.scheme in ("http", "https") and url.isprintable() else None


def _ambient_headers() -> list[str]:
    """The headers that the SDK fills from OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    custom = [line.partition(":")[0].strip() for line in lines]
    return ["OpenAI-Organization", "OpenAI-Project", *(n for n in custom if n.lower() not in _NEEDED_HEADERS)]


@lru_cache(maxsize=4)
def _shared(url: str, model: str, api_key: str | None) -> OpenAICompatible:
    """Each client has a pool of connections, so every call of `reflect` must not make its own."""
    return OpenAICompatible(url, model, api_key=api_key)
