"""Tool errors: telling from a result whether the call failed. Chat messages have no field for that."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graphmem.procedural.traces.runs import RunError

# "Error: no such order" is a failure. "Error rate is 2%" and "Failed logins: 3" are answers.
_FAILURE = re.compile(
    r"""\W{0,3}(?:
        (?:(?:tool|api|http|internal|unexpected|validation|runtime)[ _])?
            (?:error|exception|failed|failure|fatal)\s*(?:[:!\]>(\[]|[-–—]\s|\d{3}\b|\.?$)
      | error\ (?:code|executing|calling|invoking|running|while|during|in|from|when|occurred)\b
      | (?:failed|unable)\ to\b | (?:could\ not|couldn't)\ \w+ | an?\ (?:\w+\ )?(?:error|exception)\ occurred
      | (?:[\w.]+\ ){1,3}(?:failed(?:\s*[:.]|$|\ with\b)|timed\ out\b)
      | timed\ out\b | timeout\s*(?::\s*[a-z]|after\b|$)
      | unknown\ (?:tool|action|function|command)\b | invalid\ [a-z_]+\b(?!:\ \d)
      | (?:\S+\ ){1,4}not\ found\.?$
      | (?:permission|access)\ denied\b | http(?:/[\d.]+)?\ [45]\d\d\b
      | [45]\d\d\ (?:client\ error|server\ error|bad\ |unauthorized|forbidden|not\ found|too\ many|internal
                    |service\ unavailable|gateway)
      | (?-i:[\w.]*[a-zA-Z](?:Error|Exception))\s*(?:[:(]|$)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTHING_WRONG = re.compile(r"\W*(?:error|failed|failure)s?\s*:\s*(?:0|none|null|false)\s*(?:[,;\n]|$)", re.I)
_MAX_DEPTH = 200
_FAILED_STATUS = {"error", "fail", "failed", "failure", "timeout"}
# A record that was fetched may itself have the status "failed". An envelope has few other keys.
_ENVELOPE = {"status", "message", "msg", "detail", "details", "reason", "code", "error", "data", "result"}


def parsed(content: Any) -> Any:
    """JSON text as data, and anything else as it is."""
    if isinstance(content, str) and content.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return _tamed(json.loads(content), _MAX_DEPTH)
    return content


def _tamed(data: Any, depth: int) -> Any:
    """Makes parsed JSON safe to store: replaces lone surrogates, and refuses nesting past `depth`."""
    if depth < 0:
        raise ValueError("too deep")
    if isinstance(data, dict):
        return {_tamed(key, depth): _tamed(item, depth - 1) for key, item in data.items()}
    if isinstance(data, list):
        return [_tamed(item, depth - 1) for item in data]
    return data.encode(errors="replace").decode() if isinstance(data, str) else data


def error_in(result: Any) -> RunError | None:
    if isinstance(result, Mapping):
        return _reported(result) if _says_failed(result) else None
    if not isinstance(result, str):
        return None
    text = result.strip()
    if text.startswith("Traceback (most recent call last)"):
        return RunError(error_message=text.splitlines()[-1])
    return RunError(error_message=text) if _FAILURE.match(text) and not _NOTHING_WRONG.match(text) else None


def _says_failed(result: Mapping[str, Any]) -> bool:
    status = result.get("status_code", result.get("statusCode", result.get("status")))
    errors = result.get("errors")
    return bool(
        any(result.get(key) for key in ("error_message", "error_code", "isError", "is_error"))
        or (result.get("error") and not isinstance(result["error"], float))
        or (errors and isinstance(errors, list) and not result.get("data"))
        or result.get("success") is False
        or result.get("ok") is False
        or (isinstance(status, int) and 400 <= status < 600)
        or (isinstance(status, str) and status.lower() in _FAILED_STATUS and result.keys() <= _ENVELOPE)
    )


def _reported(result: Mapping[str, Any]) -> RunError:
    inner = result.get("error") or result.get("errors") or result.get("content")
    inner = inner[0] if isinstance(inner, list) and inner else inner
    fields = {**result, **inner} if isinstance(inner, Mapping) else {**result, "inner": inner}

    def first(*keys: str) -> str | None:
        values = (fields.get(key) for key in keys)
        return next((str(v) for v in values if type(v) in (str, int) and str(v).strip()), None)

    return RunError(
        error_code=first("error_code", "code", "status_code", "statusCode"),
        error_category=first("error_category", "category"),
        error_message=first("error_message", "message", "msg", "inner", "detail", "reason", "text", "status")
        or "no reason given",
    )
