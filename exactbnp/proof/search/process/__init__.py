"""The search for a proof of a claim about the process."""
