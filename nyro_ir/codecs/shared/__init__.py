"""What the codecs have in common."""
