"""What the package raises."""


class SetupError(Exception):
    """Something other than a gateway's answers keeps a command from its job. The text is written for the user."""
