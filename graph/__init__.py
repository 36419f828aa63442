"""Every rule of claimgraph, usable as a library."""
