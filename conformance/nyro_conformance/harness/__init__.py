"""Runs checks against a gateway over real sockets, as its client and as its upstream."""
