"""A simulated Parlant 4, modelled on its source. It shares no code with the source that reads it."""
