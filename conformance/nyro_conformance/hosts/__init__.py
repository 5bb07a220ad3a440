"""The hosts that serve another vendor's protocol. The facts are in `golden/hosts`, and this package applies them."""
