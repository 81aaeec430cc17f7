"""Estimators of N, the number of species in the population."""
