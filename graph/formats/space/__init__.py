"""One Space as one readable document, from which a new Space can be made."""
