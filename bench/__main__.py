"""Run benchmarks and print one table, each figure beside its peer from the same run."""

import argparse
import gc
import os
import pkgutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.harness import Bench
from streamgeo.cli.output import note, print_table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", help="modules of bench/ (default: all)")
    parser.add_argument("--shared", type=Path, required=True, help="holds data/ and tools/")
    parser.add_argument("--spacy", default=os.environ.get("SPACY_PIPELINE", "en_core_web_sm"))
    parser.add_argument("--long", action="store_true", help="run at full size")
    parser.add_argument(
        "--documents", type=int, help="the size of the store in disk, interfaces and web"
    )
    args = parser.parse_args()

    found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    table = []
    for name in args.names or [name for name in found if name != "__main__"]:
        if run := getattr(import_module(f"bench.{name}"), "run", None):
            gc.collect()
            gc.freeze()  # or a module's times would include walking what earlier ones have cached
            with TemporaryDirectory() as scratch:
                sizes = args.long, args.documents
                for row in run(Bench(args.shared.resolve(), Path(scratch), args.spacy, *sizes)):
                    verdict = {True: "met", False: "MISSED", None: ""}[row.met]
                    table.append((row.name, row.value, row.peer, row.target, verdict))
                    note("  ".join(table[-1]))
    print_table(("measure", "streamgeo", "peer", "target", ""), table)


if __name__ == "__main__":
    main()
