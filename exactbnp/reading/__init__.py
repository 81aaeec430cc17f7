"""Reading samples from files: bytes (source), cells (grid), header and body (table), then meaning (detect)."""
