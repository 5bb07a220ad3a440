"""The agents: where each comes from, how it is set up, and what its tools and its output look like."""

import json
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig, string
from nyro_ir.protocol import Protocol

KEY = "dummy"
MCP_SERVER, MCP_TOOL = "ledger", "look_up"


class Action(Enum):
    READ = auto()
    VIEW = auto()
    LOOK_UP = auto()
    FIND = auto()
    """Loads the MCP tool, where the agent defers it."""


class ToolForm(NamedTuple):
    """One way in which an agent offers an action."""

    ending: str
    """The end of the tool's name. Agents put prefixes of their own before the names of MCP tools."""
    input: Callable[[Any], Any]
    """The call's input, from a file's path, or from the MCP tool's name or arguments."""


class Setting(NamedTuple):
    """What an agent is told of one run."""

    url: str
    home: Path
    prompt: str
    model: str | None
    """None leaves the choice to the agent."""
    mcp_command: list[str] | None
    second_prompt: str | None
    """What the user says after the first answer. Only an agent that does not compact between calls is given one."""


class Launch(NamedTuple):
    arguments: list[str]
    env: dict[str, str]
    files: dict[Path, Any]
    """Each is written as JSON."""


@dataclass(frozen=True, kw_only=True)
class Agent:
    name: str
    protocol: Protocol
    package: str
    version: str
    programs: tuple[str, ...]
    """Globs below node_modules, the best first. With install scripts off, a program stays in its platform's package."""
    launch: Callable[[Setting], Launch]
    tools: Mapping[Action, tuple[ToolForm, ...]]
    answer: Callable[[bytes], str]
    """The final answer, from the standard output."""
    returns_signatures: bool
    """It sends back some member in which a gateway can carry a signature."""
    full_context: int
    """A count of input tokens at which it compacts, with either model."""
    compacts_between_calls: bool
    """If not, it compacts only when the user speaks again."""


def _as_given(arguments: Any) -> Any:
    return arguments


def _file_path(path: Path) -> dict[str, str]:
    return {"file_path": str(path)}


def _last_text(output: bytes, kind: str, *place: str) -> str:
    """Of output in JSON Lines: the text of the last object at `place` that has the type `kind`."""
    objects = [dig(parsed(line), *place) for line in output.splitlines()]
    texts = [string(one, "text") for one in objects if dig(one, "type") == kind]
    return texts[-1] if texts else ""


def _claude_code(setting: Setting) -> Launch:
    switches = (
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "DISABLE_AUTOUPDATER",
    )
    env = dict.fromkeys(switches, "1") | {
        "CLAUDE_CONFIG_DIR": str(setting.home / ".claude"),
        "CLAUDE_CODE_TMPDIR": str(setting.home),
        "CLAUDE_CODE_MAX_RETRIES": "2",
        "ANTHROPIC_BASE_URL": setting.url,
        "ANTHROPIC_API_KEY": KEY,
    }
    servers = {}
    if setting.mcp_command:
        servers[MCP_SERVER] = {"command": setting.mcp_command[0], "args": setting.mcp_command[1:]}
    arguments = ["-p", setting.prompt, "--output-format", "json", "--permission-mode", "dontAsk"]
    arguments += ["--allowedTools", f"Read,mcp__{MCP_SERVER}__{MCP_TOOL}"]
    arguments += ["--strict-mcp-config", "--mcp-config", json.dumps({"mcpServers": servers})]
    if setting.model:
        arguments += ["--model", setting.model]
    return Launch(arguments, env, {})


def _codex(setting: Setting) -> Launch:
    config: dict[str, Any] = {
        "check_for_update_on_startup": False,
        "approval_policy": "never",
        "sandbox_mode": "read-only",
        "model_provider": "gateway",
        "model_providers.gateway.name": "gateway",
        "model_providers.gateway.base_url": f"{setting.url}/v1",
        "model_providers.gateway.env_key": "GATEWAY_KEY",
        "model_providers.gateway.wire_api": "responses",
        "model_providers.gateway.request_max_retries": 1,
        "model_providers.gateway.stream_max_retries": 2,
        "analytics.enabled": False,
        "feedback.enabled": False,
        "otel.exporter": "none",
        "otel.metrics_exporter": "none",
    }
    for feature in ("plugins", "remote_plugin", "apps", "daemon_auto_start", "daemon_updates"):
        config[f"features.{feature}"] = False
    if setting.model:
        config["model"] = setting.model
    if setting.mcp_command:
        config[f"mcp_servers.{MCP_SERVER}.command"] = setting.mcp_command[0]
        config[f"mcp_servers.{MCP_SERVER}.args"] = setting.mcp_command[1:]
        config[f"mcp_servers.{MCP_SERVER}.required"] = True
    arguments = ["exec", "--skip-git-repo-check", "--json"]
    for name, value in config.items():
        # These values are spelt alike in JSON and in TOML.
        arguments += ["--config", f"{name}={json.dumps(value, ensure_ascii=False)}"]
    return Launch([*arguments, setting.prompt], {"CODEX_HOME": str(setting.home), "GATEWAY_KEY": KEY}, {})


def _cat(path: Path) -> dict[str, Any]:
    return {"cmd": f"cat {path.name}", "login": False}


def _script(template: str, arguments: Callable[[Any], Any]) -> ToolForm:
    """Codex's default model has one tool, which runs JavaScript that calls the others."""
    return ToolForm("exec", lambda subject: template.format(json.dumps(arguments(subject))))


def _path(path: Path) -> dict[str, str]:
    return {"path": str(path)}


def _gemini_cli(setting: Setting) -> Launch:
    settings: dict[str, Any] = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 3},
        "telemetry": {"enabled": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    if setting.mcp_command:
        server = {"command": setting.mcp_command[0], "args": setting.mcp_command[1:], "trust": True}
        settings["mcpServers"] = {MCP_SERVER: server}
    if setting.second_prompt:
        # A hook that turns an answer down gives the next prompt. The folder notes that it has done so.
        verdict = shlex.quote(json.dumps({"decision": "deny", "reason": setting.second_prompt}))
        hook = {"type": "command", "command": f"mkdir ~/asked 2>/dev/null && echo {verdict} || echo {{}}"}
        settings["hooks"] = {"AfterAgent": [{"hooks": [hook]}]}
    env = {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": setting.url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    arguments = ["-p", setting.prompt, "--output-format", "json"]
    if setting.model:
        arguments += ["-m", setting.model]
    return Launch(arguments, env, {setting.home / ".gemini/settings.json": settings})


def _opencode(setting: Setting) -> Launch:
    # A provider of the user's own has no default model. The name of a known family chooses the prompt and the tools.
    model = setting.model or "gpt-5"
    abilities = {
        "tool_call": True,
        "reasoning": True,
        "attachment": True,
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "limit": {"context": 200_000, "output": 32_000},
    }
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{setting.url}/v1", "apiKey": KEY},
        "models": {model: abilities},
    }
    config = {
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,
        "enabled_providers": ["gateway"],
        "model": f"gateway/{model}",
        "permission": {"bash": "ask", "edit": "ask", "webfetch": "deny"},
        "provider": {"gateway": provider},
    }
    if setting.mcp_command:
        config["mcp"] = {MCP_SERVER: {"type": "local", "command": setting.mcp_command}}
    disabled = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS PROJECT_CONFIG"
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in disabled.split()}
    path = setting.home / "opencode.json"
    env |= {"OPENCODE_CONFIG": str(path), "npm_config_offline": "true"}
    return Launch(["run", "--format", "json", setting.prompt], env, {path: config})


_LOOK_UP = ToolForm(MCP_TOOL, _as_given)
_CLAUDE_READ = ToolForm("Read", _file_path)
_GEMINI_READ = ToolForm("read_file", _file_path)
_OPENCODE_READ = ToolForm("read", lambda path: {"filePath": str(path)})
_ALL = (
    Agent(
        name="claude-code",
        protocol=Protocol.ANTHROPIC,
        package="@anthropic-ai/claude-code",
        version="2.1.358",
        programs=("@anthropic-ai/claude-code-*/claude", "@anthropic-ai/claude-code/cli.js"),
        launch=_claude_code,
        tools={
            Action.READ: (_CLAUDE_READ,),
            Action.VIEW: (_CLAUDE_READ,),
            Action.LOOK_UP: (_LOOK_UP,),
            Action.FIND: (ToolForm("ToolSearch", lambda name: {"query": f"select:mcp__{MCP_SERVER}__{name}"}),),
        },
        answer=lambda output: string(parsed(output), "result"),
        returns_signatures=True,
        full_context=990_000,
        compacts_between_calls=True,
    ),
    Agent(
        name="codex",
        protocol=Protocol.OPENAI_RESPONSES,
        package="@openai/codex",
        version="0.177.3",
        programs=("@openai/codex/bin/codex.js",),
        launch=_codex,
        tools={
            Action.READ: (
                ToolForm("exec_command", _cat),
                _script("text((await tools.exec_command({})).output);", _cat),
            ),
            Action.VIEW: (
                ToolForm("view_image", _path),
                _script("image((await tools.view_image({})).image_url);", _path),
            ),
            Action.LOOK_UP: (_LOOK_UP, _script(f"text(await tools.mcp__{MCP_SERVER}__{MCP_TOOL}({{}}));", _as_given)),
        },
        answer=lambda output: _last_text(output, "agent_message", "item"),
        returns_signatures=True,
        full_context=990_000,
        compacts_between_calls=True,
    ),
    Agent(
        name="gemini-cli",
        protocol=Protocol.GEMINI,
        package="@google/gemini-cli",
        version="0.72.0",
        programs=("@google/gemini-cli/bundle/gemini.js",),
        launch=_gemini_cli,
        tools={Action.READ: (_GEMINI_READ,), Action.VIEW: (_GEMINI_READ,), Action.LOOK_UP: (_LOOK_UP,)},
        answer=lambda output: string(parsed(output), "response"),
        returns_signatures=True,
        full_context=900_000,
        compacts_between_calls=False,
    ),
    Agent(
        name="opencode",
        protocol=Protocol.OPENAI_CHAT,
        package="opencode-ai",
        version="1.19.5",
        programs=("opencode-*-baseline/bin/opencode", "opencode-*/bin/opencode"),
        launch=_opencode,
        tools={Action.READ: (_OPENCODE_READ,), Action.VIEW: (_OPENCODE_READ,), Action.LOOK_UP: (_LOOK_UP,)},
        answer=lambda output: _last_text(output, "text", "part"),
        returns_signatures=False,
        full_context=195_000,
        compacts_between_calls=True,
    ),
)
AGENTS = {agent.name: agent for agent in _ALL}
