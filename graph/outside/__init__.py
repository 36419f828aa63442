"""The guards on everything that claimgraph touches outside its store, on a caller's behalf."""
