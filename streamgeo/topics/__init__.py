"""Sections, LDA and contextual topics."""
