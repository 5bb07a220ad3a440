"""A protocol stays declared for the life of a process, so tests undo that, or every later test would meet the toy."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from unittest.mock import patch

from nyro_ir import codecs, protocol


@contextmanager
def toy_codec() -> Iterator[codecs.Codec]:
    """Declares the protocol "toy" and gives its codec, for the caller to register. Both end with the block."""
    with patch.dict(protocol._BY_NAME), patch.dict(codecs._ADDED):
        protocol.declare_protocol("toy")
        try:
            yield import_module("tests.toy_protocol.codec").CODEC
        finally:
            codecs.codec.cache_clear()
