"""Tokens, lemmas and terms."""
