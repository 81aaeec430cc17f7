"""Forecasts from a flexible model of the rare species, and Hill numbers. All of it is fitted, in floating point."""
