"""Harmless rewrites that several protocols have. Each protocol's `variants` folder lists those that suit it."""
