"""Finding the spans of text that may name places."""
