"""Secrets: passwords, keys and tokens, known by their shape or by what they are given as."""

import re
from collections.abc import Iterable

from graphmem.procedural.traces.vocabulary import COMMON_WORDS

MASK = "…"
_SHORTEST, _READ_CHARACTERS = 4, 20_000
_NAME = (
    r"(?:passw(?:or)?d|passphrase|pass|pwd|secret|(?<!unexpected )token|_pat|credentials?|auth|cookie"
    r"|signature|sig|(?:api|(?<=[_?&-]))key|(?-i:Key|KEY))"
)
SECRET_NAME = re.compile(rf"(?:{_NAME}|private)(?![a-z])", re.IGNORECASE)
_VALUE = r"""(?P<secret>"[^"\n]+"|'[^'\n]+'|[^\s"'&;,`]+)"""
_GIVEN = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""{_NAME}(?:[_-][\w-]{{1,30}})?\\?["']?(?: ?= ?(?!=)|: ?(?!:))"""
        rf"""(?!(?:bearer|basic|token) ){_VALUE}""",
        rf"(?<!\S)--?[\w-]{{0,30}}{_NAME}(?:-key)? (?!-){_VALUE}",
        rf"\b(?:bearer|authorization:(?: (?:bearer|basic|token))?) {_VALUE}",
        r"""\b(?:password|passphrase|secret|token|key)(?: is)? (?P<secret>(?=[^\s"']*\d)[^\s"',;:]{6,})""",
        r"""\b(?:password|passphrase|secret|api key)(?: is)? (?P<secret>"[^"\n]+"|'[^'\n]+')""",
        r"://(?:[^\s/:@]*:)?(?P<secret>[^\s/]+)@",
        rf"(?<!\S)(?:-u|--user)[ =]['\"]?(?!\d+:\d)[^\s:]+:{_VALUE}",
        rf"\bvault login (?!-){_VALUE}",
        rf"\b(?:mysql\w*|mariadb|sshpass|mongo\w*|login|7z|unzip|zip)\b[^\n;|&]{{0,200}}? -p ?{_VALUE}",
        rf"\bredis-cli\b[^\n;|&]{{0,200}}? -a {_VALUE}",
        rf"\b(?:config|configure|secret)\b[^\n;|&]{{0,100}}?{_NAME}(?:[_.-][\w.-]{{1,40}})? {_VALUE}",
        rf"\b(?:echo|printf) (?:-n )?{_VALUE} ?\| ?(?:sudo -S|[^\n;|]{{0,200}}(?:stdin|login|passwd))",
    )
]
# Most lines have none of these, and are passed quickly.
_CUE = re.compile(r"pass|pwd|secret|token|_pat|credential|auth|cookie|sig|key|bearer|login|sudo|@|-[upa]")
_SOURCE_CODE = re.compile(r""" = [A-Za-z_.]+$|[=:] ?[\w.]*[(\[]""")
_SHAPED = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
    r"|(?<![A-Za-z0-9])(?:[sprk]k[-_]|gh[opsur]_|github_pat_|glpat-|xox\w-|hf_|npm_|pypi-|gm_|AKIA|ASIA|AIza|eyJ)"
    r"(?=[\w.-]{0,200}[A-Z\d])[\w.-]{8,}"
    # Random text has digits between its letters, where a name has them at its end.
    r"|(?<![A-Za-z0-9])(?=(?:[A-Za-z]*+\d++(?=[A-Za-z])){2})[A-Za-z0-9]{20,}+={0,2}"
)


def secrets_in(texts: Iterable[str]) -> set[str]:
    """Finds the values that the texts give as passwords or keys, so they can be masked everywhere."""
    lines = {line for text in set(texts) for line in text[:_READ_CHARACTERS].split("\n")}
    found = {
        match["secret"].strip("\"'\\")
        for line in lines
        if _CUE.search(line.lower())
        for pattern in _GIVEN
        for match in pattern.finditer(line)
        if not _SOURCE_CODE.search(match[0])
    }
    return set(filter(is_worth_hiding, found))


def is_worth_hiding(value: str) -> bool:
    return len(value) >= _SHORTEST and not _is_harmless(value)


def without_secrets(text: str, known: Iterable[str] = ()) -> str:
    def hidden(match: re.Match[str]) -> str:
        if _is_harmless(match["secret"]):
            return match[0]
        start, end = (at - match.start() for at in match.span("secret"))
        return match[0][:start] + MASK + match[0][end:]

    for secret in known:
        text = (
            re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", MASK, text)
            if secret in text
            else text
        )
    for pattern in _GIVEN:
        text = pattern.sub(hidden, text)
    return _SHAPED.sub(MASK, text)


def _is_harmless(value: str) -> bool:
    """True if a supposed secret is a variable's name, or a common word as in "token: expired"."""
    bare = value.strip("\"'").lower()
    return bool(re.fullmatch(r"\$\{?\w+\}?", bare)) or (bare in COMMON_WORDS and not SECRET_NAME.match(bare))
