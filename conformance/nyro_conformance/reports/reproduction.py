"""Shell commands that make a gateway show a finding again, with the scripted upstream and curl."""

import json
import re
import shlex
from itertools import pairwise

from nyro_conformance.corpus.case import MEDIA_URL
from nyro_conformance.exchange import NONCE
from nyro_conformance.plain_text import printable
from nyro_conformance.protocols.registry import specs
from nyro_conformance.reports.commands import command, replay_words
from nyro_conformance.reports.ranking import Sighting
from nyro_conformance.results import Message

UPSTREAM_PORT = 9100
UPSTREAM_URL = f"http://127.0.0.1:{UPSTREAM_PORT}"
_LONGEST_BODY = 20_000
"""A bug tracker takes about 65,000 characters in all."""
_NONCE = re.compile(NONCE.pattern.decode(), re.IGNORECASE)
_MEDIA_URL = re.compile(rf"http://[\w.-]+:\d+/media/|{re.escape(MEDIA_URL)}")
_HEADER_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)


def without_run_marks(text: str) -> str:
    """The nonce and the upstream's port belong to one run."""
    return _MEDIA_URL.sub(f"{UPSTREAM_URL}/media/", _NONCE.sub("", text))


def serve_command(seen: Sighting) -> str:
    corpora = [word for pair in pairwise(replay_words(seen.finding)) if pair[0] == "--corpus" for word in pair]
    host = ["--host", seen.result.host] if seen.result.host else []
    return command("serve", "upstream", "--port", str(UPSTREAM_PORT), "--case", seen.result.case, *host, *corpora)


def curl_commands(seen: Sighting) -> list[list[str]]:
    """The lines of one for each request of the client. There are none if the check cannot be repeated by hand."""
    requests = [message for message in seen.result.messages if message.sender == "client"]
    has_no_case_to_serve = replay_words(seen.finding)[:1] in (["fuzz"], ["agents"])
    if has_no_case_to_serve or not all(map(_can_be_pasted, requests)):
        return []
    client = seen.result.route.partition(":")[0]
    # A check that was tried twice holds the same request twice.
    return [list(lines) for lines in dict.fromkeys(tuple(_curl(request, client)) for request in requests)]


def _can_be_pasted(request: Message) -> bool:
    is_text = request.body_base64 is None and len(request.body) <= _LONGEST_BODY
    return is_text and (request.path or "").startswith("/")


def _curl(request: Message, client: str) -> list[str]:
    path = _quoted(request.path or "")
    method = "" if request.method in (None, "POST") else f" -X {_quoted(request.method or '')}"
    words = [f'curl -sSiNg{method} "$GATEWAY"{path}', _key_option(client)]
    words += [f"-H {_quoted(f'{name}: {value}')}" for name, value in request.headers.items() if _is_sent(name)]
    if "upgrade" in request.headers:
        words.append("-H 'connection: Upgrade'")
    body = shlex.quote(_escaped(without_run_marks(request.body)))
    if "content-encoding" in request.headers:
        words = [f"printf %s {body} | gzip |", *words, "--data-binary @-"]
    elif request.body:
        words.append(f"--data-raw {body}")
    lines = [words[0], *(f"  {word}" for word in words[1:])]
    return [*(f"{line} \\" for line in lines[:-1]), lines[-1]]


def _is_sent(name: str) -> bool:
    # curl takes a header that starts with @ for the name of a file to send.
    return _HEADER_NAME.fullmatch(name) is not None


def _key_option(client: str) -> str:
    place = next((spec.endpoints.key_place for spec in specs() if spec.protocol == client), "bearer")
    options = {"bearer": '-H "authorization: Bearer $KEY"', "query": '--url-query "key=$KEY"'}
    return options.get(place, f'-H "{place}: $KEY"')


def _quoted(text: str) -> str:
    return shlex.quote(printable(text))


def _escaped(body: str) -> str:
    """The same JSON, with an escape for each character that would not survive being pasted."""
    # A string holds no raw line break or tab, so these stand between values.
    spaced = re.sub(r"[\n\r\t]", " ", body)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in spaced)
