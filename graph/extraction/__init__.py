"""Proposing claims from observations, by rule or with a model. Only an acceptance makes a claim."""
