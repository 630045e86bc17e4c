"""Runs the embedded server, and stops it once no process uses it, however they ended.

A script, run by embedded.py: keeper.py USERS_LOCK SERVER_LOCK_DESCRIPTOR COMMAND...
"""

import fcntl
import subprocess
import sys
from pathlib import Path
from threading import Thread


def main(users_lock: str, descriptor: str, *command: str) -> int:
    server = subprocess.Popen(command, pass_fds=[int(descriptor)])

    def stop_when_unused() -> None:
        with Path(users_lock).open() as users:
            fcntl.flock(users, fcntl.LOCK_EX)  # also makes newcomers wait out the shutdown
            server.terminate()
            server.wait()

    Thread(target=stop_when_unused, daemon=True).start()
    return server.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
