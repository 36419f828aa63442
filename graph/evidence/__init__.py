"""Observations, claims, and the standing that evidence gives them."""
