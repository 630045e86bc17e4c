"""Readers of files, feeds and social posts."""
