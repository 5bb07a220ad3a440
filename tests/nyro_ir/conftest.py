"""The laws run on the golden wire files, and on recorded traffic where there is some."""

import json

import pytest

from tests.nyro_ir.golden import golden_exchanges
from tests.nyro_ir.traffic import Answer, Request, Stream, body_of


@pytest.fixture(scope="session", params=["golden", "recorded", "converse"])
def exchanges(request):
    if request.param == "golden":
        return golden_exchanges()
    return request.getfixturevalue("recordings" if request.param == "recorded" else "converse_recordings")


def _successes(exchanges):
    for record in exchanges:
        if record["response"] and record["response"]["status"] < 400:
            yield record["id"], record["protocol"], body_of(record["response"])


@pytest.fixture(scope="session")
def wire_requests(exchanges):
    return [
        Request(record["id"], record["protocol"], sent["body"], sent["path"], sent["headers"])
        for record in exchanges
        if (sent := record["request"])
    ]


@pytest.fixture(scope="session")
def wire_answers(exchanges):
    return [
        Answer(name, protocol, json.loads(body))
        for name, protocol, body in _successes(exchanges)
        if body.lstrip().startswith(b"{")
    ]


@pytest.fixture(scope="session")
def wire_streams(exchanges):
    return [
        Stream(name, protocol, body)
        for name, protocol, body in _successes(exchanges)
        if not body.lstrip().startswith(b"{")
    ]


@pytest.fixture(scope="session", params=["requests", "answers"])
def wire_messages(request, wire_requests, wire_answers):
    return wire_requests if request.param == "requests" else wire_answers
