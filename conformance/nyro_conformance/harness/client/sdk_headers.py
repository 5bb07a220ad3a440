"""The headers that each vendor's Python SDK sends, as it does on Linux. A test holds them to the installed SDKs."""

from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES

_PYTHON = "3.11.7"
_GOOGLE = f"google-genai-sdk/3.12.0 gl-python/{_PYTHON}"
_COMMON = {"content-type": "application/json", "accept-encoding": "gzip, deflate"}


def _stainless(vendor: str, version: str) -> dict[str, str]:
    """These SDKs accept JSON even when they ask for a stream."""
    return _COMMON | {
        "accept": "application/json",
        "user-agent": f"{vendor}/Python {version}",
        "x-stainless-lang": "python",
        "x-stainless-package-version": version,
        "x-stainless-os": "Linux",
        "x-stainless-arch": "x64",
        "x-stainless-runtime": "CPython",
        "x-stainless-runtime-version": _PYTHON,
        "x-stainless-async": "false",
        "x-stainless-retry-count": "0",
        "x-stainless-read-timeout": "600",
    }


_OPENAI = _stainless("OpenAI", "3.76.1")

SDK_HEADERS = {
    CHAT: _OPENAI,
    RESPONSES: _OPENAI,
    # The version names the form of the body, so it is the one that the cases are written in, whatever the SDK's is.
    ANTHROPIC: _stainless("Anthropic", "2.25.0") | {"anthropic-version": "2023-06-01", "x-stainless-timeout": "600"},
    GEMINI: _COMMON | {"accept": "*/*", "user-agent": _GOOGLE, "x-goog-api-client": _GOOGLE},
}
