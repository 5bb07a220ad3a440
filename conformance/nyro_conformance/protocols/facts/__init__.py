"""The parts of a `ProtocolSpec`. Each protocol's folder has a file of the same name that fills one in."""
