import json
import os
from pathlib import Path

import pytest

RECORDINGS = Path(os.environ.get("NYRO_RECORDINGS", Path(__file__).parents[2] / "shared" / "recordings"))


@pytest.fixture(scope="session")
def recordings():
    """Real traffic, read in place. It is other people's data, so it is no part of the repository."""
    paths = sorted(RECORDINGS.glob("*.jsonl"))
    if not paths:
        pytest.skip("no recorded traffic: set NYRO_RECORDINGS to a folder of .jsonl files")
    return read_recordings(paths)


@pytest.fixture(scope="session")
def converse_recordings():
    paths = sorted(RECORDINGS.glob("cloud/converse*.jsonl"))
    if not paths:
        pytest.skip("no recorded Bedrock traffic: NYRO_RECORDINGS has no cloud/converse.jsonl")
    return read_recordings(paths)


def read_recordings(paths):
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines() if line.strip()]
