"""All the traffic of a command, read to its end before any is used: an entry may quote the key of a later one."""

import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile

from nyro_conformance.exceptions import SetupError
from nyro_conformance.traffic.entries import Entry, Found
from nyro_conformance.traffic.reading import read_traffic
from nyro_conformance.traffic.secrets import Secrets


def survey(paths: Iterable[Path], secrets: Secrets, *, conversations: bool) -> Iterator[Found]:
    """By the first entry, `secrets` knows those of all headers and settings, and if asked, of all conversations."""
    try:
        # A pipe can be read only once, and a log may not fit in memory. This file has no name.
        with TemporaryFile() as spool:
            count = 0
            for path in paths:
                for found in read_traffic(path):
                    _learn(secrets, found, conversations)
                    pickle.dump(found, spool)
                    count += 1
            spool.seek(0)
            for _ in range(count):
                yield pickle.load(spool)
    except OSError as error:
        raise SetupError(f"the traffic cannot be held in a temporary file: {error.strerror}") from None


def _learn(secrets: Secrets, found: Found, conversations: bool) -> None:
    secrets.learn_headers(found.headers)
    if isinstance(found.entry, Entry):
        secrets.learn_settings(found.entry)
        if conversations:
            secrets.learn_bodies(found.entry)
