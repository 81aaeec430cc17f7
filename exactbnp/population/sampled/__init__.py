"""The two Poisson mixtures, whose posteriors of N are sampled by Markov chains."""
