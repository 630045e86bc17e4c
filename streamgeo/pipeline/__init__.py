"""The stages, and running them in process."""
