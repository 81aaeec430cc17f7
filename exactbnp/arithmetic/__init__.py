"""The number systems that the formulas run in: exact fractions, balls and symbols."""
