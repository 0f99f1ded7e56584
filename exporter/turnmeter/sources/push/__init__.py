"""Usage records that a tool loop pushes or saves to a file."""
