name: drift

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: pip install -e '.[test]'
      - name: The committed snapshots can be derived again
        run: pytest -q tests/conformance/sdk/test_derivation.py
        env:
          NYRO_TEST_NPM: "1"
      - name: The latest SDKs have nothing new
        run: >-
          nyro-conformance drift --sdk openai@latest @anthropic-ai/sdk@latest @google/genai@latest botocore@latest
          --markdown drift.md --json drift.json
      - if: ${{ !cancelled() && hashFiles('drift.md') != '' }}
        run: cat drift.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && hashFiles('drift.json') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: drift
          path: drift.*
