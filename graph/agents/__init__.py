"""The few acts and questions that an agent needs, each answered in words and put on the record."""
