"""The work that one process does for all: sealing, folding, retention and learning."""

from streamgeo.leader.leader import Leader

__all__ = ["Leader"]
