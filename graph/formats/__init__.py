"""Files that claimgraph reads and writes."""
