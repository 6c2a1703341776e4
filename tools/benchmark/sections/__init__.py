"""The parts of the benchmark. Each is a function that takes the Bench and records its rows."""
