"""Which model, at which provider, a piece of work should use."""
