"""Counterexamples, found by evaluating a claim from the definitions."""
