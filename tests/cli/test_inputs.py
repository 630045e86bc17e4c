import typer
from typer.testing import CliRunner

from streamgeo.cli.inputs import Sources, with_inputs
from streamgeo.sources import Fields, ReadOptions


def received(*arguments):
    app, calls = typer.Typer(), []

    @app.command()
    @with_inputs
    def command(options: ReadOptions, sources: Sources = None):
        calls.append((sources, options))

    CliRunner().invoke(app, arguments, catch_exceptions=False)
    return calls[0]


def test_no_flag_means_the_defaults():
    assert received()[1] == ReadOptions()


def test_flags_become_options():
    flags = "--text-field body --source Wire --date-order dmy --follow --rate 5 --format csv"
    fields = Fields(text="body", default_source="Wire", date_order="dmy")
    expected = ReadOptions(fields=fields, follow=True, rate=5, format="csv")
    assert received("a.txt", "-", *flags.split()) == (["a.txt", "-"], expected)
