"""What `curl -i` prints: each answer's status line and headers, and then its body."""

import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.traffic.entries import Damage

_HEAD = re.compile(
    rb"HTTP/[123](?:\.[01])? (?P<status>\d{3})[^\r\n]{0,200}\r?\n(?P<headers>(?:[\w-]+:.*\n)*+)(?:\r?\n|\Z)"
)
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+\r?\n")


def read_responses(data: bytes) -> Iterator[dict[str, Any]]:
    """Each as the `response` of a record. A 100 Continue, a proxy's greeting and a followed redirect have no body."""
    heads = list(_HEAD.finditer(data))
    if not heads or heads[0].start() > 0:
        raise Damage("it starts as `curl -i` output, but its status line or its headers are damaged or cut short")
    ends = [*(head.start() for head in heads[1:]), len(data)]
    for head, end in zip(heads, ends, strict=True):
        status, body = int(head["status"]), data[head.end() : end]
        if head is not heads[-1] and status < 400 and not body.strip():
            continue
        if status < 400 and not body.strip():
            raise Damage(f"the last answer has the status {status} and no body; use `curl -i -L`, not `-I` or `-D`")
        if _CHUNK_SIZE.match(body):
            raise Damage("the body is still in HTTP's chunks; run curl without --raw")
        fields = (line.decode("latin-1").partition(":") for line in head["headers"].splitlines())
        headers = [{"name": name, "value": value.strip()} for name, _, value in fields]
        yield {"status": status, "headers": headers, "body": body}
