"""Point estimators from the frequency counts: Chao1, ACE, the jackknife and the Pitman-Yor plug-in."""
