"""The response leg: what the client got, held against what the upstream said."""
