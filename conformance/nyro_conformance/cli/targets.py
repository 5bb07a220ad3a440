"""nyro-conformance init, probe and serve: getting a gateway ready to be checked."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nyro_conformance.cli import options
from nyro_conformance.exceptions import SetupError
from nyro_conformance.plain_text import printable

if TYPE_CHECKING:
    from nyro_conformance.exchange import Request


class Server(StrEnum):
    UPSTREAM = "upstream"
    REFERENCE = "reference"


def init(
    file: Annotated[Path, typer.Argument(help="The target file to write.")] = Path("nyro-target.toml"),
    preset: Annotated[str | None, typer.Option(metavar="NAME", help="Start from a preset's file.")] = None,
) -> None:
    """Write a commented target file."""
    from nyro_conformance import files
    from nyro_conformance.harness.gateway.target import presets
    from nyro_conformance.location import PRESETS

    if file.exists():
        raise SetupError(f"{file}: it exists already, and was left as it is")
    if preset is not None and preset.lower() not in presets():
        raise SetupError(f"no preset is named {preset!r}; they are {', '.join(presets())}")
    files.write(file, files.read(PRESETS / (f"{preset.lower()}.toml" if preset else "target.template")))
    typer.echo(printable(f"Wrote {file}. Edit it, then try: nyro-conformance probe --target {shlex.quote(str(file))}"))


def probe(target: options.Target = "reference", route: options.Routes = None) -> None:
    """Try each route with the plainest request, and say what stands in its way."""
    from nyro_conformance.cli.running import until_signalled
    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.harness.probe import Diagnosis, State
    from nyro_conformance.results import Outcome
    from nyro_conformance.routes import Route

    plan = Plan(target, routes=route or ())
    routes = plan.chosen_routes

    async def diagnose() -> dict[Route, Diagnosis]:
        async with plan.opened() as driver:
            return await plan.runner(driver).probe(routes)

    diagnoses = until_signalled(diagnose())
    width = max(len(str(one)) for one in routes)
    for one, diagnosis in diagnoses.items():
        typer.echo(f"{one!s:<{width}}  {diagnosis.state}")
        for line in filter(None, (diagnosis.seen, diagnosis.cure)):
            typer.echo(f"    {printable(line)}")
    states = [diagnosis.state for diagnosis in diagnoses.values()]
    if not any(state.can_be_checked for state in states):
        raise SetupError(f"{plan.subject.name} serves none of these routes")
    typer.echo(printable(f"{plan.subject.name}: {states.count(State.WORKS)} of {len(routes)} routes work"))
    if any(diagnosis.outcome == Outcome.ERROR for diagnosis in diagnoses.values()):
        raise typer.Exit(2)
    raise typer.Exit(int(State.WRONG_ANSWER in states))


def serve(
    server: Annotated[Server, typer.Argument(case_sensitive=False, help="What to serve.")] = Server.UPSTREAM,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 0,
    bind: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    case: Annotated[str, typer.Option(help="The case that answers every request.")] = "text/hello",
    corpus: options.Corpora = None,
    upstream: Annotated[str | None, typer.Option(metavar="URL", help="The reference gateway's upstream.")] = None,
    variant: Annotated[str | None, typer.Option(metavar="NAME", help="A variant of the reference gateway.")] = None,
    host: Annotated[str | None, typer.Option(metavar="NAME", help="The host that the upstream plays.")] = None,
) -> None:
    """Serve the scripted upstream, which prints the requests that it gets, or the reference gateway, until Ctrl-C."""
    import asyncio
    from contextlib import AsyncExitStack

    from nyro_conformance.cli.running import until_signalled
    from nyro_conformance.corpus.folders import load_corpora
    from nyro_conformance.corpus.selection import one_case
    from nyro_conformance.harness.upstream.server import serving
    from nyro_conformance.listening import listening
    from nyro_conformance.reference.server import application
    from nyro_conformance.selftest.variants import gateway_of

    gateway, played = gateway_of(variant), options.known_host(host)

    async def serve_for_ever() -> None:
        async with AsyncExitStack() as stack:
            url = upstream
            if server == Server.UPSTREAM or url is None:
                place = (port, bind) if server == Server.UPSTREAM else (0, "127.0.0.1")
                scripted = await stack.enter_async_context(serving(*place))
                url, scripted.standing = scripted.url, one_case(load_corpora(corpus or ()), case)
                scripted.standing_host = played
                if server == Server.UPSTREAM:
                    scripted.on_call = _print_call
                typer.echo(printable(f"The scripted upstream answers with {case} at {url}"))
            if server == Server.REFERENCE:
                app = application(url, gateway, gateway)
                address = await stack.enter_async_context(listening(app, port, bind, cancel=True))
                typer.echo(f"The reference gateway is at {address}. A model's name is the upstream's protocol.")
            await asyncio.Event().wait()

    until_signalled(serve_for_ever())


def _print_call(request: "Request") -> None:
    from nyro_conformance.harness.gateway.secrets import kept_headers, without_key

    lines = [f"{request.method} {without_key(request.path)}", *map(": ".join, kept_headers(request.headers).items())]
    lines += request.body.decode("utf-8", "backslashreplace").split("\n")
    typer.echo("\n" + "\n".join(map(printable, lines)))
