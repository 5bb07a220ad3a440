name: nyro-conformance
description: Finds what an LLM gateway loses or corrupts, with no API key. The verdict goes to the job summary.

inputs:
  target:
    description: A target file, a preset, or python:MODULE:NAME for a library.
    default: nyro-target.toml
  known:
    description: A known-failures file.
    default: ""
  arguments:
    description: More options of `nyro-conformance run`, quoted as for a shell. Nothing in them is expanded.
    default: ""
  python:
    description: Python 3.11 or later. Its packages can be imported, and none is changed.
    default: python3
  artifact:
    description: The name under which the reports are uploaded. If it is empty, they are not.
    default: nyro-conformance

outputs:
  reports:
    description: The folder that holds report.json, report.html and junit.xml.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh"
      env:
        NYRO_ACTION_TARGET: ${{ inputs.target }}
        NYRO_ACTION_KNOWN: ${{ inputs.known }}
        NYRO_ACTION_ARGUMENTS: ${{ inputs.arguments }}
        NYRO_ACTION_PYTHON: ${{ inputs.python }}
    - if: ${{ !cancelled() && inputs.artifact != '' && steps.check.outputs.reports != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.check.outputs.reports }}
        if-no-files-found: ignore
