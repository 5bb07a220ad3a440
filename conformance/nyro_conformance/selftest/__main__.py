"""The process that `selftest` starts: every variant on one port, chosen by a header."""

from nyro_conformance.reference.__main__ import main
from nyro_conformance.selftest.variants import gateway_of

if __name__ == "__main__":
    gateway = gateway_of(None)
    main(gateway, gateway)
