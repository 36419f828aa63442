"""The store protocol and its engines. Nothing here knows what a claim is."""
