"""Organizations, keys, memberships, and who may see what."""
