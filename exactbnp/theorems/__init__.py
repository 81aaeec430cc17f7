"""What users call to prove and derive: the prover, joined with the enumeration and the library's formulas."""
