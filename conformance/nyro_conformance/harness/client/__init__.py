"""The client's side: it asks as each protocol's official SDK does."""
