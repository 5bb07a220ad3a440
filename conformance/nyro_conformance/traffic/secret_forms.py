"""What a secret looks like in text: by its own form, or by the name that it is given."""

import re
from collections.abc import Iterator
from functools import lru_cache

from detect_secrets.plugins import (
    aws,
    azure_storage_key,
    discord,
    github_token,
    gitlab_token,
    keyword,
    mailchimp,
    pypi_token,
    sendgrid,
    slack,
    square_oauth,
    stripe,
    telegram_token,
    twilio,
)

Span = tuple[int, int]

# Only the patterns are used: a detector's `verify` would send the key to its vendor. The detectors that go by entropy
# are left out, since they take every signature, id and image for a secret.
_SCANNER_PATTERNS = [
    *aws.AWSKeyDetector.denylist[:1],
    *azure_storage_key.AzureStorageKeyDetector.denylist,
    *discord.DiscordBotTokenDetector.denylist,
    *github_token.GitHubTokenDetector.denylist,
    *gitlab_token.GitLabTokenDetector.denylist,
    *mailchimp.MailchimpDetector.denylist,
    *pypi_token.PypiTokenDetector.denylist,
    *sendgrid.SendGridDetector.denylist,
    *slack.SlackDetector.denylist,
    *square_oauth.SquareOAuthDetector.denylist,
    *stripe.StripeDetector.denylist,
    *telegram_token.TelegramBotTokenDetector.denylist,
    *twilio.TwilioKeyDetector.denylist,
]
# The scanner knows few keys of model vendors, and no account ids.
_OWN_PATTERNS = r"""
    sk-[\w*-]{16,} | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | ABSK[A-Za-z0-9+/=]{60,}
    | (?:gsk|hf|ghp|gho|github_pat|whsec)_\w{20,} | npm_[A-Za-z0-9]{36}
    | (?:xai|pplx|csk|nvapi|xox[abp])-[\w-]{20,}
    | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+
    | (?:org-|proj_|wrkspc_)(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{16,}
"""
_ANY_KEY = "|".join([_OWN_PATTERNS, *(pattern.pattern for pattern in _SCANNER_PATTERNS)])
# A key starts a word, or base64 would hold one by chance. It goes on to the word's end, which a scanner need not find.
_KEY = rf"(?:(?<![\w+/-])|(?<=\\[nrt]))(?=[^\s\"]{{19}})(?P<secret>(?:{_ANY_KEY})[\w-]*)"
_FORMS = [
    re.compile(_KEY, re.VERBOSE | re.ASCII),
    re.compile(r"Bearer (?=[a-z]*[A-Z0-9._-])(?P<secret>[\w.~+/=-]{16,})", re.ASCII),
    re.compile(r"[Aa]uthorization: (?:Basic|[Tt]oken) (?P<secret>[\w+/=-]{8,})", re.ASCII),
    re.compile(r"projects/(?P<secret>[\w-]+)/locations/", re.ASCII),
    re.compile(r"project_number:(?P<secret>\d+)"),
    re.compile(r"[?&][\w-]{0,40}(?i:key|token|signature|credential|sig)=(?P<secret>[^&\s\"'\\]{8,})"),
    re.compile(r"://[^/\s:@\"]{0,200}:(?P<secret>[^/\s@\"]{1,200})@"),
]

_PLAIN_WORD = re.compile(r"[\w .]{0,18}")
"""Most strings in a body are such, and no search could find anything in them."""
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?P<inside>(?:(?!-----).)*+)(?P<end>-----END [A-Z0-9 ]+-----)?",
    re.DOTALL,
)
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/]{40,}=*")

_SECRET_WORDS = [
    # `pwd` is more often the working directory.
    *(word for word in keyword.DENYLIST if word != "pwd"),
    "passphrase",
    "(?:access|secret|master|subscription|signing|encryption)_?key",
    "(?:access|refresh|auth|authorization|ad|api|bearer|session|security)_?token",
    "authorization",
    "credentials?",
    "cookie",
    "installation_?id",
]
_SECRET_NAME = re.compile(f"(?:{'|'.join(_SECRET_WORDS)})$")
_DOUBTFUL_NAME = re.compile(r"(?i:(?<!page)(?<!page_)token|pwd)$|_(?:KEY|PASS)$")
"""Such a name is also given to a word of a text, a folder or an index."""
_LONGEST_NAME = 80
_ASSIGNMENT = re.compile(
    r"""
    (?<![\w-])(?P<name>[\w-]{3,80}+) (?:\\*["'])? \]? (?P<sign>[ ]{0,8}(?::=|=>|[:=])[ ]{0,8})
    (?= (?P<quote>\\*["']) | (?P<bare>[^\s"'`,;&=<>(){}\[\]\\]{1,4096}+)(?![(\[]) )
    """,
    re.VERBOSE,
)
_VARIABLE = re.compile(r"\$?\{\{? ?[\w.]* ?\}?\}|\$[A-Z_]+|<[A-Za-z _-]+>|os\.environ/\w+|[A-Z]+(?:_[A-Z]+)+")
_CODE = re.compile(r"[a-z_]+\.[A-Za-z_][\w.]*|[$_].*|https?:.*")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-_LONGEST_NAME:].lower().replace("-", "_")))


def is_secret(name: str, value: str) -> bool:
    """Whether a value is a secret because of the name that it has."""
    if is_secret_name(name):
        return bool(value.strip()) and not is_variable(value)
    return bool(_DOUBTFUL_NAME.search(name[-_LONGEST_NAME:])) and _looks_random(value)


def is_variable(value: str) -> bool:
    """It only stands for a secret, as `${API_KEY}` and `<redacted>` do."""
    return bool(_VARIABLE.fullmatch(value))


def secret_spans(text: str) -> Iterator[Span]:
    """They may overlap."""
    if _PLAIN_WORD.fullmatch(text):
        return
    for form in _FORMS:
        yield from (match.span("secret") for match in form.finditer(text))
    yield from _private_keys(text)
    yield from _assigned_secrets(text)


def _looks_random(value: str) -> bool:
    return len(value) >= 12 and _has_digit(value) and " " not in value and not value.startswith("/")


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _private_keys(text: str) -> Iterator[Span]:
    """Code that only names the first and the last line holds no key. A key that was cut short has no last line."""
    for match in _PRIVATE_KEY.finditer(text):
        lines = [line.span() for line in _KEY_LINE.finditer(text, *match.span("inside"))]
        if lines and match["end"]:
            yield match.span()
        else:
            yield from lines


def _assigned_secrets(text: str) -> Iterator[Span]:
    """As in source code, a shell, YAML, or JSON that was cut short or stands within prose."""
    covered = 0
    for match in _ASSIGNMENT.finditer(text):
        name = match["name"]
        if match.start() < covered or not (is_secret_name(name) or _DOUBTFUL_NAME.search(name)):
            continue
        if match["quote"]:
            start, end = _quoted(text, match.end("quote"), match["quote"])
        elif _is_literal(name, match["sign"], match["bare"]):
            start, end = match.span("bare")
        else:
            continue
        if is_secret(name, text[start:end]):
            covered = end
            yield start, end


def _quoted(text: str, start: int, quote: str) -> Span:
    """Up to the closing quote, or else to the end of the line."""
    inside = re.compile(rf"(?:(?!{re.escape(quote)})(?:\\.|.))*+").match(text, start)
    return inside.span() if inside else (start, start)


def _is_literal(name: str, sign: str, value: str) -> bool:
    """With no quotes, `password: str` and `password=args.password` are code, and `DB_PASSWORD=swordfish` is not."""
    if _CODE.fullmatch(value) or len(value) < 4:
        return False
    return _has_digit(value) or (name.isupper() and sign == "=")
