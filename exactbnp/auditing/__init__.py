"""Audit a formula of the user's own, and repair false claims."""
