"""How a request becomes a call, and its result an answer."""
