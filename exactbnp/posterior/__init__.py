"""What a prior and a sample say about further draws."""
