"""Events that need someone's attention, and their delivery."""
