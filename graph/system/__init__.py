"""What the operator does to a whole store. No organization's key reaches any of it."""
