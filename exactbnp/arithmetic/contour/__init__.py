"""Stirling numbers, and the tails of their sums, as contour integrals. docs/any-size.md derives every bound."""
