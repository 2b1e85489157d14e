"""Personal comfort models from votes."""
