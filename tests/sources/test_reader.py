import gzip
import io
import json
import os
import sys
from pkgutil import resolve_name

import pytest

from streamgeo.document import dumps
from streamgeo.errors import InputError, SettingsError
from streamgeo.sources import Fields, ReadOptions, is_live, pacing, read, read_bytes, read_records
from streamgeo.sources.formats import FORMATS
from tests.sources.reading import PAGE, STORY, decode, ids, item, load, parse, rss, split


def line(name):
    return f'{{"id": "{name}", "text": "Lyon"}}\n'.encode()


def test_folders_patterns_and_gzip(tmp_path):
    folder = tmp_path / "news [2024]"
    (folder / "sub").mkdir(parents=True)
    (folder / "b.JSONL").write_bytes(line("b"))
    (folder / "a.csv.gz").write_bytes(gzip.compress(b"id,text\na,Lyon\n"))
    (folder / "sub" / "c.txt").write_bytes(line("c"))
    (folder / "photo.png").write_bytes(b"\x89PNG")
    (folder / "._b.jsonl").write_bytes(b"\0")
    documents, errors = load(folder)
    assert (ids(documents), errors) == (["a", "b", "c"], [])
    assert ids(load(tmp_path / "**" / "*.txt", folder / "b.JSONL")[0]) == ["c", "b"]


def test_a_missing_file_is_an_error_before_any_work(tmp_path):
    (tmp_path / "news.jsonl").write_bytes(line("a"))
    with pytest.raises(InputError, match=r"no file or folder .*Did you mean .*news\.jsonl"):
        read([str(tmp_path / "news.jsonl"), str(tmp_path / "new.jsonl")])
    with pytest.raises(InputError, match="No file matches"):
        read([str(tmp_path / "*.csv")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(line("x"))[:15], "Cannot read it"),
        (b"PK\x03\x04", "workbook"),
        ("id,text\n1,a".encode("utf-16"), "--encoding utf-16"),
        ("Zürich".encode("cp1252"), "--encoding cp1252"),
        (b"<?xml version='1.0'?><news/>", "not RSS"),
        (b"word " * 500_000, "--format lines"),
        (b"<html><body></body></html>", "no article"),
    ],
    ids=range(7),
)
def test_a_bad_file_costs_no_other(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    (tmp_path / "good").write_bytes(line("a"))
    documents, [error] = load(tmp_path / "bad", tmp_path / "good")
    assert ids(documents) == ["a"]
    assert error.startswith(f"{tmp_path / 'bad'}: ") and message in error


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings(encoding):
    data = "id\ttext\n1\tZürich’s\n".encode(encoding)
    assert parse(data, encoding=encoding)[0][0].text == "Zürich’s"
    assert split(read_bytes(data, f"text/csv; charset={encoding}"))[0][0].text == "Zürich’s"


def test_text_is_one_document_or_one_a_line():
    text = "\ufeffDate, place and text are unknown. \r\n\r\n[Updated] Hail hit Paris.\r\n"
    [whole], _ = parse(text)
    assert whole.text == "Date, place and text are unknown.\n\n[Updated] Hail hit Paris."
    assert [document.text for document in parse(text, "lines")[0]] == whole.text.split("\n\n")


def test_a_page_gives_only_its_article():
    [page], _ = parse(PAGE)
    assert all(sentence in page.text for sentence in STORY) and "Tokyo" not in page.text
    assert (page.title, page.source) == ("Floods close Lyon", "coast.example")
    assert page.published.isoformat() == "2024-03-04T09:30:00+00:00"


def test_a_fragment_of_html_is_all_article():
    [document], _ = split(read_bytes(b"<p>Hail hit <b>Paris</b>.</p>", "text/html"))
    assert document.text == "Hail hit Paris."


def test_a_body_never_causes_a_file_or_url_to_be_read(tmp_path, site):
    (tmp_path / "feed").write_text(rss(item("a")))
    opml = f'<opml><outline xmlUrl="{site.url}/feed"/></opml>'
    for body, kind in ((tmp_path / "feed", "feed"), (f"{site.url}/feed", "feed"), (opml, None)):
        documents, errors = parse(str(body), kind, full_text=True)
        assert (documents, len(errors)) == ([], 1)
    assert site.requests == []


def test_a_named_field_that_no_document_has_is_warned_of(caplog):
    parse(line("a"), fields=Fields(published="whn", id="id"))
    assert caplog.messages == ["'body': no document has a value in the field 'whn'."]


def test_batches_are_bounded_by_count_and_by_size():
    assert [len(batch) for batch in read_records(["a"] * 1100)] == [512, 512, 76]
    assert [len(batch) for batch in read_records(["a" * 600_000] * 3)] == [2, 1]


@pytest.mark.parametrize(
    "rows", [[b"\r\n" + line("a"), line("b")], [b"id,text\na,Lyon\n", b"b,Lyon\n"]]
)
def test_a_slow_pipe_gives_each_document_before_the_next_is_written(monkeypatch, rows):
    out, into = os.pipe()
    with os.fdopen(out) as stdin, os.fdopen(into, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        batches = read([])
        for row, name in zip(rows, "ab", strict=True):
            pipe.write(row)
            assert ids(next(batches)) == [name]
        pipe.close()
        assert list(batches) == []


def test_a_fast_pipe_keeps_its_order(monkeypatch):
    data = gzip.compress(b"".join(map(line, range(2000))))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert ids(load("-")[0]) == [str(n) for n in range(2000)]


def test_which_sources_are_live():
    assert all(is_live([source]) for source in ("-", "jetstream", "https://a.example/feed"))
    assert is_live([__file__], ReadOptions(rate=5)) and not is_live([__file__])


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def sending_times(monkeypatch, records, **options):
    monkeypatch.setattr(pacing, "time", clock := Clock())
    return [clock.now for batch in read_records(records, ReadOptions(**options)) for _ in batch]


def test_rate(monkeypatch):
    assert sending_times(monkeypatch, ["a"] * 3, rate=2) == [0, 0.5, 1]
    assert sending_times(monkeypatch, ["a"] * 1001, rate=500)[-1] == pytest.approx(2, abs=0.03)


def test_replay_keeps_the_gaps_and_lets_late_or_undated_documents_through(monkeypatch):
    times = ["10:00", "10:01", "09:00", None, "10:05"]
    records = [{"text": "a", "date": time and f"2024-03-04 {time}"} for time in times]
    assert sending_times(monkeypatch, records, replay_speed=60) == [0, 1, 1, 1, 5]


@pytest.mark.parametrize(
    "option",
    [{"format": "xls"}, {"rate": 0}, {"encoding": "rot13"}, {"fields": Fields(date_order="ymd")}],
)
def test_bad_options(option):
    with pytest.raises(SettingsError):
        ReadOptions(**option)


@pytest.mark.parametrize("encoding", [None, "utf-8", "UTF-8", "utf8"])
def test_a_byte_order_mark_is_no_text(encoding):
    assert parse("\ufeffHail", encoding=encoding)[0][0].text == "Hail"


def test_a_bad_byte_in_an_html_fragment_is_not_replaced():
    fragment = "<p>Zürich</p>".encode("cp1252")
    assert "Byte 0xFC" in parse(fragment, "html")[1][0]
    assert parse(fragment, "html", encoding="cp1252")[0][0].text == "Zürich"


def test_the_tweets_in_an_accounts_archive():
    tweets = [{"tweet": {"id_str": n, "full_text": "A &amp; B", "entities": {}}} for n in "12"]
    documents, errors = parse(f"window.YTD.tweets.part0 = {json.dumps(tweets, indent=2)}")
    assert (ids(documents), documents[0].text, errors) == (["1", "2"], "A & B", [])


def test_other_fields_count_in_the_size_of_a_batch():
    assert [len(batch) for batch in read_records([{"text": "a", "b": "c" * 600_000}] * 3)] == [2, 1]


def test_a_page_of_too_many_tags_is_refused():
    documents, [error] = parse(gzip.compress(b"<p>a</p>" * 200_000, 1), "html")
    assert (documents, "100,000 tags" in error) == ([], True)


def test_a_pages_language_is_a_hint():
    assert parse(PAGE.replace("<html>", '<html lang="en-GB">'))[0][0].lang_hint == "en-GB"


def test_a_record_says_where_it_came_from_and_what_kind_of_id_it_has(tmp_path):
    table = "id,url,text\n1,,a\nDOC-0002,,b\n1234567890123,,c\n,https://a.example/,d\n"
    (path := tmp_path / "a.csv").write_text(table)
    documents, _ = load(path)
    assert [document.origin for document in documents] == [f"{path}:{n}" for n in (2, 3, 4, 5)]
    assert [document.id_kind for document in documents] == ["row", "row", "given", "derived"]
    for sent in documents:
        [received] = decode(dumps(sent.input() | sent.stamps() | sent.provenance()))
        assert received == sent
    assert [document.provenance() for document in load(path, replace=True)[0]] == [{}] * 4
    assert [document.provenance() for document in parse(table)[0][:3]] == [{}] * 3


def test_every_format_has_a_reader():
    readers = [f"streamgeo.sources.files.{kind.reader}" for kind in FORMATS.values()]
    assert all(callable(resolve_name(reader)) for reader in readers)
