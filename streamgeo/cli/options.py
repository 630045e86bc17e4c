"""Flags that several commands share."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Annotated

import typer

from streamgeo.errors import NotFoundError, SettingsError
from streamgeo.settings import FIELDS, Settings, value_type

if TYPE_CHECKING:
    from streamgeo.index import Index

Command = Callable[..., None]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

STORE = ("redis_url", "data_dir", "namespace")
PLACES = ("tagger", "resolver", "gazetteer", "places_file", "home", "demonyms")

_OTHERS = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Any setting; see `streamgeo settings`."),
]


def open_index(settings: Settings) -> "Index":
    from streamgeo.store.embedded import EmbeddedServer

    with ExitStack() as early:
        if not settings.redis_url:  # it loads the store while this process imports
            early.enter_context(closing(EmbeddedServer(settings.folder))).start()
        from streamgeo.index import Index

        return Index(settings)


@contextmanager
def open_used_index(settings: Settings) -> Iterator["Index"]:
    """Open a store that something was written to: a mistyped one would pass for empty."""
    if not settings.redis_url and not settings.folder.exists():
        raise NotFoundError(f"The data folder {settings.folder} does not exist. Check data_dir.")
    with open_index(settings) as index:
        index.store.require_used()
        yield index


def with_flags(
    argument: str, flags: Mapping[str, object], build: Callable[..., object]
) -> Callable[[Command], Command]:
    """Replace a command's `argument` with `flags`, and pass it `build(**their values)`.

    `flags` maps names to Typer annotations. A flag that is not given is None.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: object) -> None:
            built = build(**{name: given.pop(name) for name in flags})
            command(**given, **{argument: built})

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = inspect.signature(command).parameters.values()
        parameters = [p.replace(kind=keyword) for p in own if p.name != argument]
        parameters += [
            inspect.Parameter(name, keyword, default=None, annotation=annotation)
            for name, annotation in flags.items()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Give a command a flag for each named setting and --set, and pass it `settings`."""
    flags = {name: _flag(name) for name in names}
    return with_flags("settings", flags | {"others": _OTHERS}, _load)


def _flag(name: str) -> object:
    """A setting's flag, as a Typer annotation."""
    field = FIELDS[name]
    help_ = field.metadata["help"]
    if choices := field.metadata["choices"]:
        help_ += f" One of: {', '.join(choices)}."
    if field.default not in (None, False, ""):
        help_ += f" Default: {field.default}."
    return Annotated[value_type(field) | None, typer.Option(help=help_, show_default=False)]


def _load(others: list[str] | None, **flags: object) -> Settings:
    for pair in others or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise SettingsError(f"--set takes NAME=VALUE, not {pair!r}.")
        flags[name.strip().replace("-", "_")] = value
    return Settings.load(**flags)
