"""Search and related documents."""
