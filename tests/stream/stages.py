"""Stages that a user might write, for topologies in tests."""

import os
import time
from pathlib import Path


def count_places(documents):
    for document in documents:
        document.extra["places"] = len(document.places)


def fragile(documents):
    """Crashes on any text with "poison" in it, until the file named by ANTIDOTE exists.

    One with "fatal" in it ends the process.
    """
    for document in documents:
        if "poison" in document.text and not Path(os.environ.get("ANTIDOTE", "none")).exists():
            raise ZeroDivisionError("it was poison")
        if "fatal" in document.text:
            os._exit(9)


def sign(documents):
    for document in documents:
        if document.title == "Unsigned":
            document.title = "Signed"


def hang(documents):
    """Stops at any text with "hang" in it, until the file named by RELEASE exists."""
    release = Path(os.environ["RELEASE"])
    if any("hang" in document.text for document in documents):
        release.with_suffix(".reached").touch()
        while not release.exists():
            time.sleep(0.02)
