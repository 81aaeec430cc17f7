"""Proofs of sum identities. Imports nothing, so that the checker loads none of the search."""
