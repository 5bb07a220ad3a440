"""A folder for each protocol, with all that the harness and the judge know of it. None imports a codec."""
