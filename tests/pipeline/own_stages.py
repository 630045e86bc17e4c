"""Stages that break on any document about Lyon, each in its own way."""

import os
import re
import resource
import signal
import sys
from pathlib import Path


def _on_lyon(act):
    def stage(documents):
        for document in documents:
            document.extra["runs"] = document.extra.get("runs", 0) + 1
            if "Lyon" in document.text:
                act(document)

    return stage


def _segfault(_):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.kill(os.getpid(), signal.SIGSEGV)


def _be_killed_while_tokens_last(_):
    for token in Path(os.environ["TOKENS"]).glob("*.token"):
        token.unlink()
        os.kill(os.getpid(), signal.SIGKILL)


divide = _on_lyon(lambda _: 1 / 0)
add_a_set = _on_lyon(lambda document: document.extra.update(value={1}))
spoil_the_date = _on_lyon(lambda document: setattr(document, "published", "soon"))
backdate = _on_lyon(lambda document: setattr(document, "version", 0))
leave = _on_lyon(lambda _: sys.exit(3))
vanish = _on_lyon(lambda _: os._exit(0))
segfault = _on_lyon(_segfault)
hang_with_the_gil = _on_lyon(lambda _: re.match(r"(a+)+b", "a" * 99))
unlucky = _on_lyon(_be_killed_while_tokens_last)
shout = _on_lyon(lambda document: setattr(document, "text", document.text + "!"))
extend = _on_lyon(lambda document: setattr(document, "text", document.text + " Bridges closed."))


async def never_awaited(documents):
    documents.clear()
