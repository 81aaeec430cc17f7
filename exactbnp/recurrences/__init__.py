"""Stirling numbers with their denominators cleared: the routes, and the choice between them."""
