import os
import subprocess
import sys
from pathlib import Path

import orjson
import pytest

from streamgeo import Index
from streamgeo.text.assets import DATA
from tests.support import free_port, wait_for

STREAMGEO = [sys.executable, "-m", "streamgeo"]
LINES = """{"id": "a", "title": "\\u001b[2J[bold]Hail", "text": "😀 Hail hit Paris, Texas."}
not json
{"id": "b"}
{"id": "c", "text": "Floods reached Lyon."}
"""


@pytest.fixture
def run(settings, tmp_path):
    def run(*arguments, input=None, **variables):
        store = {"STREAMGEO_DATA_DIR": str(settings.data_dir)}
        env = os.environ | store | {"STREAMGEO_NAMESPACE": settings.namespace} | variables
        options = {"env": env, "cwd": tmp_path, "capture_output": True, "encoding": "utf-8"}
        result = subprocess.run([*STREAMGEO, *arguments], input=input, **options)
        assert "Traceback" not in result.stderr
        return result

    return run


def test_enrich_reports_bad_lines_and_prints_the_rest(run):
    result = run("enrich", "--only", "places", input=LINES)
    first, second = map(orjson.loads, result.stdout.splitlines())
    paris = first["places"][0]
    assert (first["text"][paris["start"] : paris["end"]], paris["admin1"]) == ("Paris", "Texas")
    assert (second["id"], "sections" in second) == ("c", False)
    assert result.returncode == 1
    assert result.stderr.endswith("4 read, 2 enriched, 2 rejected\n")


def test_ingest_show_delete_and_stats(run, tmp_path):
    Path(tmp_path / "news.jsonl").write_text(LINES, "utf-8")
    result = run("ingest", "news.jsonl")
    assert (result.returncode, result.stdout) == (1, "4 read, 2 indexed, 0 unchanged, 2 rejected\n")
    assert "news.jsonl:2" in result.stderr and "news.jsonl:3" in result.stderr

    shown = run("show", "a").stdout
    assert "[bold]Hail" in shown and "Texas" in shown and "\x1b" not in shown
    assert run("delete", "a").returncode == 0
    missing = run("show", "a")
    assert missing.returncode == 1 and "not found" in missing.stderr
    assert orjson.loads(run("stats", "--json").stdout)["documents"] == 1
    assert [orjson.loads(line)["id"] for line in run("export").stdout.splitlines()] == ["c"]


@pytest.mark.slow
def test_a_terminal_without_a_names_letters_shows_them_escaped(run):
    run("ingest", input='{"id": "a", "text": "Floods reached Zürich."}')
    assert "Z\\xfcrich" in run("show", "a", PYTHONIOENCODING="ascii").stdout


def test_an_unreachable_redis_is_one_line(run):
    address = f"127.0.0.1:{free_port()}"
    result = run("stats", STREAMGEO_REDIS_URL=f"redis://{address}")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and address in line


@pytest.mark.slow
def test_the_demo_finds_documents_and_leaves_the_users_store_alone(run, settings):
    result = run("demo")
    assert result.returncode == 0 and result.stdout.count("\nsample-") == 10
    assert "Mombasa" in result.stdout.partition("search")[0]
    assert result.stdout.partition("related")[2].count("Bergen") >= 5
    with Index(settings) as index:
        assert len(index) == 0


def test_help_imports_no_numerical_library():
    program = "import sys, streamgeo.cli.app; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "redis", "spacy", "faust", "fastapi"} & set(modules)


@pytest.mark.slow
def test_ingest_killed_and_run_again_gives_the_store_of_a_clean_run(tmp_path):
    sample = [orjson.loads(line) for line in (DATA / "sample.jsonl").read_bytes().splitlines()]
    copies = [d | {"id": f"{d['id']}-{n}"} for n in range(20) for d in sample]
    (path := tmp_path / "news.jsonl").write_bytes(b"\n".join(map(orjson.dumps, copies)))
    command = [*STREAMGEO, "ingest", path, "--frozen", "--data-dir", tmp_path / "killed"]

    with Index(data_dir=tmp_path / "killed") as watcher, subprocess.Popen(command) as ingest:
        wait_for(lambda: len(watcher) > 600, seconds=120)
        ingest.kill()
    subprocess.run(command, check=True)

    def contents(index):
        places = {document.id: document.places for document in index.export()}
        return places, index.stats().grid_total, index.search(["France"]).total

    with (
        Index(data_dir=tmp_path / "killed") as killed,
        Index(data_dir=tmp_path, frozen=True) as clean,
    ):
        clean.add(copies)
        assert contents(killed) == contents(clean)


def test_correct_says_where_the_pin_is_now(run):
    run("ingest", input='{"id": "a", "text": "Hail hit Paris."}')
    assert "Paris, Texas, US" in run("correct", "a", "Paris", "--to", "Paris, Texas").stdout
    assert "one of --to" in run("correct", "a", "Paris").stderr
    assert orjson.loads(run("correct", "a", "--undo", "--json").stdout)["focus"]["country"] == "FR"
