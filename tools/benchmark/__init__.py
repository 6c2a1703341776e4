"""Measures Weft beside its peers. tools/bench builds what this needs and runs it."""
