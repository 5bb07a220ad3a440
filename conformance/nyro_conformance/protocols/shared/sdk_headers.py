"""Headers that several vendors' Python SDKs share. A test holds each protocol's to the installed SDK."""

PYTHON_VERSION = "3.11.7"
JSON_HEADERS = {"content-type": "application/json", "accept-encoding": "gzip, deflate"}


def stainless_headers(vendor: str, version: str) -> dict[str, str]:
    """Of an SDK that Stainless generates. These accept JSON even when they ask for a stream."""
    return JSON_HEADERS | {
        "accept": "application/json",
        "user-agent": f"{vendor}/Python {version}",
        "x-stainless-lang": "python",
        "x-stainless-package-version": version,
        "x-stainless-os": "Linux",
        "x-stainless-arch": "x64",
        "x-stainless-runtime": "CPython",
        "x-stainless-runtime-version": PYTHON_VERSION,
        "x-stainless-async": "false",
        "x-stainless-retry-count": "0",
        "x-stainless-read-timeout": "600",
    }


OPENAI_HEADERS = stainless_headers("OpenAI", "3.76.1")
