#!/bin/bash
# The step of action.yml, whose inputs are the NYRO_ACTION_ variables.
set -euo pipefail

home=$(mktemp -d "$RUNNER_TEMP/nyro-conformance.XXXXXX")
"$NYRO_ACTION_PYTHON" -m venv --system-site-packages "$home/venv"
python=$home/venv/bin/python
"$python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

reports=$home/reports
echo "reports=$reports" >>"$GITHUB_OUTPUT"
options=(--target "$NYRO_ACTION_TARGET" --markdown "$GITHUB_STEP_SUMMARY")
options+=(--json "$reports/report.json" --html "$reports/report.html" --junit "$reports/junit.xml")
if [ -n "$NYRO_ACTION_KNOWN" ]; then
    options+=(--known "$NYRO_ACTION_KNOWN")
fi

"$python" - >"$home/arguments" <<'END'
import os, shlex, sys
try:
    sys.stdout.writelines(f"{word}\0" for word in shlex.split(os.environ["NYRO_ACTION_ARGUMENTS"]))
except ValueError as error:
    sys.exit(f"error: the input `arguments` cannot be split into words: {error}")
END
while IFS= read -r -d '' word; do
    options+=("$word")
done <"$home/arguments"

# The log quotes the gateway, and the runner would obey a line of it that starts with two colons.
resume=$("$python" -c 'import secrets; print(secrets.token_hex())')
echo "::stop-commands::$resume"
trap 'echo "::$resume::"' EXIT
"$home/venv/bin/nyro-conformance" run "${options[@]}" 2>&1
