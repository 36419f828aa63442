"""Tasks, runs and what they do. Outside workers do the work; this validates and records every move."""
