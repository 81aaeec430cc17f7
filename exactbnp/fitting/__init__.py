"""Empirical Bayes: priors chosen by maximum likelihood, or to give a wanted number of species."""
