"""Real coding agents, run through a gateway against the scripted upstream."""
