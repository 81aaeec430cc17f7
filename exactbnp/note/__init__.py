"""Checks of Cerquetti's note: against enumeration, and by proof."""
