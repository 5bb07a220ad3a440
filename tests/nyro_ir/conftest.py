import json

import pytest

from tests.nyro_ir.traffic import Answer, Request, Stream


def _successes(recordings):
    for record in recordings:
        if record["response"] and record["response"]["status"] < 400:
            yield record["id"], record["protocol"], record["response"]["body"]


@pytest.fixture(scope="session")
def recorded_requests(recordings):
    return [
        Request(record["id"], record["protocol"], sent["body"], sent["path"], sent["headers"])
        for record in recordings
        if (sent := record["request"])
    ]


@pytest.fixture(scope="session")
def recorded_answers(recordings):
    return [
        Answer(name, protocol, json.loads(body))
        for name, protocol, body in _successes(recordings)
        if body.lstrip().startswith("{")
    ]


@pytest.fixture(scope="session")
def recorded_streams(recordings):
    return [
        Stream(name, protocol, body.encode())
        for name, protocol, body in _successes(recordings)
        if not body.lstrip().startswith("{")
    ]


@pytest.fixture(scope="session", params=["requests", "answers"])
def recorded_messages(request):
    return request.getfixturevalue(f"recorded_{request.param}")
