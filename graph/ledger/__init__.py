"""The write path: commands, shared commits and the chain of events."""
