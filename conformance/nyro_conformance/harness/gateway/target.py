"""Target files: how to start a gateway, and how to ask it for each upstream."""

import ipaddress
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

from nyro_conformance import files
from nyro_conformance.corpus.selection import select_routes
from nyro_conformance.exceptions import SetupError
from nyro_conformance.file_schemas import Steps, validate
from nyro_conformance.hosts.table import host_named, hosted_routes
from nyro_conformance.location import PRESETS
from nyro_conformance.plain_text import printable
from nyro_conformance.routes import FORMAT_1_PROTOCOLS, Route, matches, protocols_named
from nyro_ir.protocol import Protocol, protocols

FORMAT = 1
NO_KEY = "no-key"
_SHORTEST_JUDGED_KEY = 12
_VARIABLE = re.compile(r"\$\{((?:env:)?\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"(?:[!-~](?:[ -~]*[!-~])?)?")
Auth = Literal["bearer", "x-api-key", "x-goog-api-key", "api-key", "query", "none"]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=3600)]


class Upstream(msgspec.Struct, forbid_unknown_fields=True):
    model: Annotated[str, msgspec.Meta(min_length=1)]
    headers: dict[str, str] = {}
    host: str = ""
    """Who serves the protocol, if not its vendor. The scripted upstream then behaves as that host does."""


class Client(msgspec.Struct, forbid_unknown_fields=True):
    prefix: Annotated[str, msgspec.Meta(pattern=r"^(/[\w.~%:@+-]+)*/?$")] = ""
    """What comes before the protocol's own path, such as /v1/messages."""
    auth: Auth | None = None
    """Without it, the key goes where the protocol's official SDK puts it."""


class Target(msgspec.Struct, forbid_unknown_fields=True):
    """How to start a gateway, and how to ask it for each upstream."""

    name: str
    url: str
    upstreams: dict[str, Upstream]
    """By protocol, or by PROTOCOL@HOST."""
    format: int = FORMAT
    start: list[str] = []
    install: str = ""
    """What to tell a user who lacks the program."""
    ready: str = "/"
    ready_timeout: Seconds = 60
    timeout: Seconds = 15
    cooldown_timeout: Seconds = 120
    concurrency: Annotated[int, msgspec.Meta(ge=1, le=256)] = 8
    upstream_port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0
    upstream_bind: str = "127.0.0.1"
    upstream_host: str | None = None
    """The name by which the gateway reaches the scripted upstream, if that is not the bind address."""
    clients: dict[Protocol, Client] = {}
    api_key_env: str | None = None
    routes: list[str] = []
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    upstream_key_env: str | None = None
    """The variable that holds the key which the gateway sends to its upstreams."""
    cwd: str | None = None
    """The working folder of `start` and `setup`, from the folder of the target file."""
    isolate: bool = False
    """Give the gateway a scratch home, and note and refuse its other outbound calls."""
    port_pattern: str | None = None
    """For a gateway that picks its own port: a regular expression whose group finds the port in its output."""
    setup: list[str] = []
    """A command that runs once the gateway is up, and before it is ready."""
    up: str | None = None
    """The path that answers once `setup` can run, if that is not `ready`."""
    restart_on_cooldown: bool = False

    def lacks(self, route: Route) -> str | None:
        """Why the file itself rules a route out."""
        if route.table not in self.upstreams:
            return "the target file has no table for this upstream"
        if route.client not in self._client_protocols():
            return "the target file does not name this client's protocol"
        return None if matches(str(route), self.routes or ["*"]) else "not among the target file's routes"

    def hosted_routes(self) -> list[Route]:
        return [route for route in hosted_routes() if route.table in self.upstreams]

    def protocols(self) -> list[Protocol]:
        return protocols_named([*self.upstreams, *self.clients, *self.routes])

    def _client_protocols(self) -> set[str]:
        in_routes = (glob.partition(":")[0].lower() for glob in self.routes)
        return {*FORMAT_1_PROTOCOLS, *self.clients, *in_routes}

    def has_variable(self, name: str) -> bool:
        return name in self.env or name in os.environ

    def key_stand_ins(self) -> dict[str, str]:
        """Variables with which to fill a text before the keys are known. They may come from `[env]` or `setup`."""
        return {f"env:{name}": NO_KEY for name in (self.api_key_env, self.upstream_key_env) if name}

    def api_key(self, variables: Mapping[str, str]) -> str:
        return NO_KEY if self.api_key_env is None else self._key("api_key_env", self.api_key_env, variables)

    def upstream_key(self, variables: Mapping[str, str]) -> str | None:
        if self.upstream_key_env is None:
            return None
        key = self._key("upstream_key_env", self.upstream_key_env, variables)
        own_key = key if self.api_key_env is None else self.api_key(variables)
        if min(len(key), len(own_key)) < _SHORTEST_JUDGED_KEY:
            raise SetupError(
                f"{self.name}: with upstream_key_env, each key needs {_SHORTEST_JUDGED_KEY} characters or more, "
                "or an ordinary word could be taken for a leak"
            )
        return key

    def _key(self, setting: str, name: str, variables: Mapping[str, str]) -> str:
        """A gateway that we start has `[env]` over the shell's variables. One that runs already never saw `[env]`."""
        if name in self.env and (self.start or name not in os.environ):
            key = fill(self.env[name], variables).strip()
        else:
            key = os.environ.get(name, "").strip()
        if not key or not _HEADER_VALUE.fullmatch(key):
            raise SetupError(f"{self.name}: the variable that {setting} names is not set, or is not printable ASCII")
        return key


def presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_target(preset_or_path: str) -> Target:
    with target_table(preset_or_path) as (path, table):
        return target_from(path, table)


@contextmanager
def target_table(preset_or_path: str) -> Iterator[tuple[Path, dict[str, object]]]:
    """A `ValueError` that is raised meanwhile is a mistake in this file."""
    path = PRESETS / f"{preset_or_path.lower()}.toml" if preset_or_path.lower() in presets() else Path(preset_or_path)
    if not path.exists():
        raise SetupError(f"{path}: no such file, and no such preset ({', '.join(presets())})")
    try:
        table = tomllib.loads(files.read_text(path))
        if type(table.get("format")) is int and table["format"] != FORMAT:
            raise ValueError(f"this release reads format {FORMAT} of a target file, not {table['format']!r}")
        yield path, table
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path}: not valid TOML: {error}") from None
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise SetupError(f"{path}: {str(error).replace('`$.', '`')}") from None


def fill(text: str, variables: Mapping[str, str]) -> str:
    """Other names are left alone, since a gateway's own files may use the same syntax."""

    def value(found: re.Match[str]) -> str:
        name = found[1].removeprefix("env:")
        if name == found[1] or found[1] in variables:
            return variables.get(found[1], found[0])
        if name not in os.environ:
            raise SetupError(f"the target file uses {found[0]}, but the variable {name} is not set")
        return os.environ[name]

    return _VARIABLE.sub(value, text)


def place_in_toml(steps: Steps) -> str:
    dotted = "".join(f"[{step}]" if type(step) is int else f".{step}" for step in steps).removeprefix(".")
    is_protocols_table = len(steps) == 2 and steps[0] in ("upstreams", "clients")
    return f"[{dotted}]" if is_protocols_table else f"`{dotted}`"


def target_from(path: Path, table: dict[str, object]) -> Target:
    if path.parent != PRESETS:
        validate(path, table, Target, place_in_toml)
    target = msgspec.convert(table, Target)
    target.cwd = target.cwd and working_folder(path, target.cwd)
    if not target.upstreams:
        raise ValueError("it needs an [upstreams.PROTOCOL] table for each upstream that the gateway has")
    target.upstreams = _with_hosts(target.upstreams)
    if not target.start and ("${port}" in target.url or not target.upstream_port):
        raise ValueError("without `start`, `url` needs the running gateway's own port, and `upstream_port` must be set")
    if ipaddress.ip_address(target.upstream_bind).is_unspecified and target.upstream_host is None:
        raise ValueError(
            "this `upstream_bind` needs `upstream_host`, the name by which the gateway reaches this machine"
        )
    _check_url(fill(target.url, {"port": "1"}))
    _check_start(target)
    check_routes_and_files(target)
    for table_name, upstream in target.upstreams.items():
        for header, value in upstream.headers.items():
            if not (_HEADER_NAME.fullmatch(header) and _HEADER_VALUE.fullmatch(fill(value, target.key_stand_ins()))):
                raise ValueError(f"{heading(table_name)}: the header {header!r} has a character that HTTP forbids")
    return target


def working_folder(path: Path, cwd: str) -> str:
    return cwd if cwd.startswith("${") else str(path.parent.resolve() / cwd)


def check_routes_and_files(target: Target) -> None:
    try:
        select_routes(target.routes, target.hosted_routes())
    except SetupError as error:
        raise ValueError(f"`routes`: {error}") from None
    for name in map(PurePosixPath, target.files):
        if name.is_absolute() or ".." in name.parts or not name.parts:
            raise ValueError(f"[files]: {str(name)!r} is not a name inside the scratch folder")


def _check_start(target: Target) -> None:
    for key in ("port_pattern", "restart_on_cooldown"):
        if getattr(target, key) and not target.start:
            raise ValueError(f"`{key}` needs `start`")
    if target.port_pattern is not None:
        try:
            groups = re.compile(target.port_pattern).groups
        except re.error as error:
            raise ValueError(f"`port_pattern` is no regular expression: {error}") from None
        if groups != 1 or "${port}" not in target.url:
            raise ValueError(r"`port_pattern` needs one group, such as 'port (\d+)', and `url` needs ${port}")


def heading(table: str) -> str:
    return f'[upstreams."{table}"]' if "@" in table else f"[upstreams.{table}]"


def _with_hosts(upstreams: Mapping[str, Upstream]) -> dict[str, Upstream]:
    """Each table with its host's name as the table of hosts spells it, in `host` and after any `@`."""
    checked: dict[str, Upstream] = {}
    for table, upstream in upstreams.items():
        name, is_hosted, in_name = table.partition("@")
        protocol = next((one for one in protocols() if one == name), None)
        if protocol is None:
            raise ValueError(f"{heading(printable(table))} names no protocol; they are {', '.join(protocols())}")
        try:
            given = [in_name] if is_hosted else []
            if upstream.host:
                given.append(upstream.host)
            names = {host_named(protocol, host).name for host in given}
            if len(names) > 1:
                raise ValueError(f"`host` is {upstream.host!r}, but the table's name has another")
            host = names.pop() if names else ""
            key = f"{protocol}@{host}" if is_hosted else protocol
            if key in checked:
                raise ValueError("another table has the same name in other letter case")
        except ValueError as error:
            raise ValueError(f"{heading(printable(table))}: {error}") from None
        checked[key] = msgspec.structs.replace(upstream, host=host)
    return checked


def _check_url(url: str) -> None:
    if unknown := _VARIABLE.search(url):
        raise ValueError(f"`url` has {unknown[0]}, but its variables are ${{port}} and ${{env:NAME}}")
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.query or parts.username:
        raise ValueError("`url` must be like http://127.0.0.1:${port}, with no query and no credentials")
