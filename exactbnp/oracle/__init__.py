"""The predictive process, walked draw by draw: the truth that formulas are compared with."""
