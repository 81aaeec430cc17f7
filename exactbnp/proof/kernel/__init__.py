"""The trusted files: all that `check` loads. They import nothing else of the prover."""
