"""Takes credentials out of what workers and other hosts report, before it is stored.

A record that lost something says so in a field named `redacted`, which its events then show.
"""

import re
from typing import Any, TypeVar, cast

T = TypeVar("T")

REDACTED = "[redacted]"

_NAMES = (
    r"pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret|signing|account)[ _-]?key"
    r"|credentials?|authorization|cookie"
)
# Only the end of a name counts: `access_token` is a secret, and `token_count` and `max_tokens` are not.
_SECRET_NAME = re.compile(
    rf"(?:{_NAMES}|(?:password|secret|cookie|api[_-]?key)s|(?<![a-z])(?:auth|pass))\Z", re.IGNORECASE
)
_LONGEST_NAME = 20

_KEY_PREFIXES = (
    "claimgraph_sk_|titen_sk_|whsec_|sk-|[sr]k_(?:live|test)_|gh[opsur]_|github_pat_|glpat-|xox[abeprs]-"
    "|xapp-|AIza|ya29[.]|hf_|npm_|pypi-"
)
_VALUE = r""""(?:[^"\\\n]|\\.)++"?|'[^'\n]++'?|\\"[^\\\n]++(?:\\")?|[^\s&"']++"""

# Each keeps its first group and replaces the rest. None can go over the same stretch of text again and
# again: a match starts only at the start of a word, or else cannot fail once it has started.
_IN_TEXT = [
    re.compile(pattern)
    for pattern in (
        r"(?s)()-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r".*?(?:-----END [A-Z0-9 ]{1,60}-----|\Z)",
        r"""(://[^\s/:@"]*+:)[^\s/"]+(?=@)""",
        r"(://)[\w-]{20,}+(?=@)",
        r"(?i)(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]++",
        r"""(?i)((?:authorization|cookie)\\?["']?[ \t]{0,8}:[ \t]{0,8}+\\?["']?)[^\r\n"'\\]++""",
        r"(?i)(\bbearer[ \t]{1,8})(?![a-z]{1,19}(?![\w~+/=-]|\.\w))[\w.~+/=-]++",
        r"()claimgraph_sk_[\w-]++",
        rf"(?a)()(?<![\w-])(?:{_KEY_PREFIXES})[\w+/=-]{{16,}}+",
        r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"()(?<![\w-])eyJ[\w-]{5,}+\.[\w-]{5,}+\.[\w-]*+",
        rf"""(?i)((?:{_NAMES})\\?["']?[ \t]{{0,8}}[=:][ \t]{{0,8}}+)(?!\\?["']?\[redacted\])(?:{_VALUE})""",
        rf"(?i)(--[\w-]{{0,20}}(?:{_NAMES})[ \t]{{1,8}}+)(?!-)(?:{_VALUE})",
        r"""(?i)([?&](?:key|sig|signature|x-amz-signature)=)[^\s&"']++""",
    )
]


def redact(value: T) -> tuple[T, bool]:
    """Any JSON value without its credentials, and whether it held any."""
    cleaned = _cleaned(value)
    return (value, False) if cleaned == value else (cast("T", cleaned), True)


def _cleaned(value: Any, *, secret: bool = False) -> Any:
    if isinstance(value, dict):
        return _cleaned_object(value, secret=secret)
    if isinstance(value, list):
        # As in ["--password", "hunter2"], or a header given as a pair.
        after_name = [False, *(_introduces_secret(each, paired=len(value) == 2) for each in value)]
        return [_cleaned(each, secret=secret or after_name[n]) for n, each in enumerate(value)]
    if secret and value not in (None, "") and not isinstance(value, bool):
        return REDACTED
    if isinstance(value, str):
        for pattern in _IN_TEXT:
            value = pattern.sub(rf"\1{REDACTED}", value)
    return value


def _cleaned_object(fields: dict[str, Any], *, secret: bool) -> dict[str, Any]:
    named = {"value"} if _names_secret(fields.get("name")) or _names_secret(fields.get("key")) else ()
    cleaned: dict[str, Any] = {}
    for position, (name, value) in enumerate(fields.items()):
        shown = _cleaned(name)
        # Two names may differ only in their secrets.
        shown = f"{shown} {position}" if shown != name and (shown in cleaned or shown in fields) else shown
        cleaned[shown] = _cleaned(value, secret=secret or name in named or _names_secret(name))
    return cleaned


def _names_secret(name: object) -> bool:
    return isinstance(name, str) and bool(_SECRET_NAME.search(name, max(0, len(name) - _LONGEST_NAME)))


def _introduces_secret(item: object, *, paired: bool) -> bool:
    return (
        isinstance(item, str)
        and _names_secret(item)
        and (item.startswith("-") or (paired and " " not in item))
    )
