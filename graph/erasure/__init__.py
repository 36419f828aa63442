"""Deleting records and erasing their text, while the ledger stays whole."""
