"""A whole store in one file, whatever its engine. docs/backups.md describes the format."""
