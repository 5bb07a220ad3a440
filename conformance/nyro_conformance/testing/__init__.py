"""What the pytest plugin loads when it is asked to."""
