"""Run Apache Kafka on loopback until interrupted."""

import argparse
import signal
import sys
from contextlib import suppress
from pathlib import Path

from tools.kafka.broker import PASSWORD, USERNAME, Broker
from tools.kafka.jars import CACHE, missing_tools


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.kafka", description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--data", type=Path, default=CACHE / "kafka-data", help="kept between runs")
    parser.add_argument("--secure", action="store_true", help="also listen with TLS; needs openssl")
    args = parser.parse_args()
    if reason := missing_tools():
        sys.exit(reason)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("Starting Kafka (the first run downloads 43 MB).", file=sys.stderr)
    broker = Broker(args.data, port=args.port, secure=args.secure)
    try:
        with suppress(KeyboardInterrupt):
            broker.start()
            if broker.secure_address:
                print(f"# {broker.secure_address}: {USERNAME}, {PASSWORD}, {broker.certificate}")
                print(f"# {broker.mutual_address}: {broker.client_file}, {broker.certificate}")
            print(f"export STREAMGEO_KAFKA={broker.address}", flush=True)
            signal.pause()
    except RuntimeError as error:
        sys.exit(str(error))
    finally:
        broker.stop()


if __name__ == "__main__":
    main()
