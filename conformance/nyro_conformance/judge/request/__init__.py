"""The request leg: what the upstream was asked, held against what the client asked."""
