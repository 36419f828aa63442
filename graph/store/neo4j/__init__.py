"""The engine for teams that outgrow one machine, or want to query the graph themselves."""
