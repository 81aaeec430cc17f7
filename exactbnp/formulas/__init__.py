"""The mathematics: each formula once, for every number system. Equation numbers are those of Cerquetti's note."""
