"""Gibbs priors, one family to a file."""
