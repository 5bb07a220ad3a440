"""`python -m nyro_conformance` is the `nyro-conformance` command."""

from nyro_conformance.cli import main

main()
