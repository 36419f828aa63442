"""Files that work produces, kept in the store."""
