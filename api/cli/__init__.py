"""The `claimgraph` command."""
