"""A simulated Parlant 4, for the demo, the tests and the benchmarks."""
