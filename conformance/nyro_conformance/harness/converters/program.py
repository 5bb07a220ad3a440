"""A converter in any language: a program that writes one line for each line that it reads."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress

from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Reply, Request
from nyro_conformance.harness.background import in_background
from nyro_conformance.harness.converters import lines
from nyro_conformance.harness.converters.driver import Broken, Converted, Converter, ConverterDriver
from nyro_conformance.harness.converters.file import ConverterFile
from nyro_conformance.harness.gateway.process import GatewayProcess, launched, scratch_variables, write_files
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.target import Target
from nyro_conformance.harness.gateway.watchdog import watched_folder
from nyro_conformance.routes import Route
from nyro_ir.jsonio import MAX_BYTES

_LONGEST_LINE = 2 * MAX_BYTES
_LOST_TIMEOUTS = 8
"""The run stops once hangs and restarts have taken as long as this many timeouts."""


class Program(Converter):
    """After a message that breaks it, the program is started anew, so no reply is taken for another message's."""

    def __init__(self, target: Target, secrets: Secrets) -> None:
        self._target, self._secrets = target, secrets
        self._lock = asyncio.Lock()
        self._stack = ExitStack()
        self._running: GatewayProcess | None = None
        self._has_replied = False
        self._lost_seconds = 0.0
        self._given_up: SetupError | None = None

    async def request(self, route: Route, asked: Request) -> Converted:
        reply = await self._ask(lines.request_line(route, asked), "body")
        return reply.as_message()

    async def response(self, route: Route, reply: Reply, asked: Request) -> Converted:
        converted = await self._ask(lines.response_line(route, reply, asked), "body")
        return converted.as_message()

    async def stream(self, route: Route, chunks: list[bytes], asked: Request) -> bytes:
        reply = await self._ask(lines.stream_line(route, chunks, asked), "chunks")
        return reply.as_stream()

    def stop(self) -> None:
        self._running = None
        self._stack.close()

    async def _ask(self, line: bytes, needed: lines.Member) -> lines.ReplyLine:
        async with self._lock:
            if self._given_up is not None:
                raise self._given_up
            began = time.monotonic()
            is_restart = self._running is None and self._has_replied
            running = self._running = self._running or self._start()
            try:
                reply = lines.read_reply(await self._next_line(running, line), needed)
            except Broken as error:
                self._lost_seconds += time.monotonic() - began
                raise self._after(error, running) from None
            if is_restart:
                self._lost_seconds += time.monotonic() - began
            self._has_replied = True
            return reply

    def _start(self) -> GatewayProcess:
        watchdog = self._stack.enter_context(watched_folder())
        variables = scratch_variables(watchdog)
        write_files(self._target, variables)
        return self._stack.enter_context(launched(self._target, self._target.start, variables, watchdog, piped=True))

    async def _next_line(self, running: GatewayProcess, line: bytes) -> bytes:
        try:
            async with asyncio.timeout(self._target.timeout):
                return await in_background(lambda: _write_and_read(running, line))
        except TimeoutError:
            raise Broken(
                f"wrote no line in {self._target.timeout:g} s. It must flush its output after each reply"
            ) from None

    def _after(self, error: Broken, running: GatewayProcess) -> Exception:
        """The program is stopped. That costs one check, or the run if there is no use in going on."""
        hide = self._secrets.hide
        what, log = f"{error}.{running.quoted_log(hide)}", hide(running.log_tail())
        self.stop()
        if not self._has_replied:
            self._given_up = SetupError(
                f"{self._target.name}, run in {self._target.cwd}, gave no first reply: it {what}"
            )
        elif self._lost_seconds > _LOST_TIMEOUTS * self._target.timeout:
            lost = f"{self._lost_seconds:.0f} s have gone on hangs and restarts"
            self._given_up = SetupError(f"{self._target.name} fails too often to go on: {lost}. At last it {what}")
        return self._given_up or Broken(f"The converter {error}.\n{log}".strip())


def _write_and_read(running: GatewayProcess, line: bytes) -> bytes:
    process = running.process
    assert process.stdin is not None
    assert process.stdout is not None
    with suppress(BrokenPipeError):
        process.stdin.write(line)
        process.stdin.flush()
    reply = b"\n"
    while reply.isspace():
        reply = process.stdout.readline(_LONGEST_LINE)
    if len(reply) == _LONGEST_LINE:
        raise Broken(f"wrote a line that is longer than the limit of {_LONGEST_LINE >> 20} MiB")
    if not reply:
        process.wait()
        raise Broken(running.ending())
    return reply


@asynccontextmanager
async def running_converter(file: ConverterFile) -> AsyncIterator[ConverterDriver]:
    target = file.as_target()
    secrets = Secrets(target)
    program = Program(target, secrets)
    try:
        yield ConverterDriver(target, program, secrets)
    finally:
        program.stop()
