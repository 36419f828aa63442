"""Finding the claims that bear on a task, fitting them to a budget, and recording what was given."""
