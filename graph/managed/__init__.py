"""What records that people create, edit and move through a lifecycle have in common."""
