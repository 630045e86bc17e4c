"""The tutorial's commands run as they stand, with a local server in place of example.org."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import free_port
from tests.test_docs import ROOT, blocks
from tests.watches import receivers

NEWS = {
    "national": [
        (
            "Floods cut the highway near Kisumu",
            "Floods cut the main highway near Kisumu, Kenya.",
            1,
        ),
        ("Strike closes schools in Lyon", "Teachers in Lyon, France, went on strike over pay.", 1),
    ],
    "coast": [
        ("Kisumu highway cut by floods", "The highway near Kisumu, Kenya, is shut by floods.", 1),
        ("Fire guts Mombasa market", "Traders lost their stalls to a fire in Mombasa, Kenya.", 2),
    ],
}
ITEM = """<item><title>{}</title><description>{}</description>
<pubDate>0{} Dec 2026 08:00 GMT</pubDate></item>"""


def serve_feed(handler):
    name = Path(handler.path).stem
    items = "".join(ITEM.format(*item) for item in NEWS[name])
    channel = f"<channel><link>https://{name}.example/</link>{items}</channel>"
    body = f'<rss version="2.0">{channel}</rss>'.encode()
    handler.send_response(200)
    handler.send_header("Content-Length", len(body))
    handler.end_headers()
    handler.wfile.write(body)


@pytest.mark.slow
def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.setattr(receivers._Handler, "do_GET", serve_feed, raising=False)
    monkeypatch.setenv("STREAMGEO_DATA_DIR", str(tmp_path / "store"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "*")
    port = free_port()
    fetch = f"import httpx; print(httpx.get('http://127.0.0.1:{port}/api/stories').json()['total'])"
    with receivers.Hook() as hook:
        script = "\n".join(blocks(ROOT / "docs" / "tutorial.md", "sh")).replace("8000", str(port))
        script = script.replace("https://example.org", f"http://127.0.0.1:{hook.server_port}")
        script += f'\nuntil python -c "{fetch}" 2>/dev/null; do kill -0 $!; sleep 0.2; done'
        command = ["bash", "-ec", f"trap 'kill $!; wait' EXIT\n{script}"]
        printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "Fire guts Mombasa market" in printed and "Lyon" not in printed
    assert printed.split()[-1] == "3"
    test, *alerts = hook.alerts()
    assert (test["type"], sorted(alert["place"]["name"] for alert in alerts)) == (
        "test",
        ["Kisumu", "Mombasa"],
    )
    with (tmp_path / "kenya.csv").open() as file:
        rows = [
            (row["admin1"].split()[0], row["day"], row["documents"]) for row in csv.DictReader(file)
        ]
    assert sorted(rows) == [("Kisumu", "2026-12-01", "2"), ("Mombasa", "2026-12-02", "1")]
