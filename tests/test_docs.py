"""The docs' examples run, and their commands, settings and links exist."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from streamgeo.cli.app import app
from streamgeo.settings import FIELDS

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    pattern = rf"(?<!<!-- needs servers -->\n)^```(?:{language})\n(.*?)^```"
    return re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STREAMGEO_DATA_DIR", str(tmp_path / "store"))
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)


@each_page
def test_commands_and_their_flags_exist(page):
    for line in re.findall(r"(?:^|`|\| |\$ )streamgeo ([a-z][^`#|\n]*)", _code(page), re.MULTILINE):
        command, words = get_command(app), line.split()
        while hasattr(command, "commands") and words and words[0][0].islower():
            assert words[0].rstrip("\\") in command.commands, line
            command = command.commands[words.pop(0).rstrip("\\")]
        known = {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", line)) <= known | {"--help"}, line


@each_page
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in _anchors(target)), f"{name}#{anchor}"


def test_every_command_and_setting_is_listed():
    reference = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert [name for name in FIELDS if f"`{name}`" not in reference] == []
    assert [name for name in get_command(app).commands if f"`{name}" not in reference] == []


def _code(page):
    inline = re.findall(r"`streamgeo [^`\n]+`", page.read_text("utf-8"))
    return "\n".join([*blocks(page, "sh|bash|console"), *inline])


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
