"""Settings, from arguments or flags, then STREAMGEO_* variables, then streamgeo.toml."""

import os
import tomllib
from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Any, Self, get_args

from streamgeo.errors import SettingsError, unknown
from streamgeo.settings.places import PlaceSettings
from streamgeo.settings.store import StoreSettings
from streamgeo.settings.stream import StreamSettings
from streamgeo.settings.topics import TopicSettings
from streamgeo.settings.web import WebSettings

_BOOLEANS = dict.fromkeys(("1", "true", "yes", "on"), True)
_BOOLEANS |= dict.fromkeys(("0", "false", "no", "off"), False)
_WANTED = {bool: "true or false", int: "a whole number", float: "a number"}


@dataclass(frozen=True, kw_only=True)
class Settings(WebSettings, StreamSettings, TopicSettings, PlaceSettings, StoreSettings):
    """Every setting. `Settings()` has the defaults; `Settings.load()` reads the environment."""

    @classmethod
    def load(cls, base: "Settings | None" = None, /, **given: Any) -> Self:
        """Keywords that are not None, over `base` or else over the variables and the file.

        >>> Settings.load(frozen="yes").frozen
        True
        """
        layers = (vars(base),) if base else (_read_file(), _read_variables())
        values = {k: v for layer in (*layers, given) for k, v in layer.items() if v is not None}
        for name in values.keys() - FIELDS.keys():
            raise SettingsError(unknown("setting", name, FIELDS))
        return cls(**{name: _convert(FIELDS[name], value) for name, value in values.items()})


FIELDS = {field.name: field for field in fields(Settings)}


def value_type(field: Field[Any]) -> Any:
    """A setting's type, without its `| None`."""
    return next(iter(get_args(field.type)), field.type)


def _read_variables() -> dict[str, str | None]:
    return {name: os.environ.get(f"STREAMGEO_{name.upper()}") or None for name in FIELDS}


def _read_file() -> dict[str, Any]:
    named = os.environ.get("STREAMGEO_CONFIG")
    path = Path(named or "streamgeo.toml")
    if not named and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises if unreadable)
        return {}
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read the settings in {path}: {error}.") from None


def _convert(field: Field[Any], given: Any) -> Any:
    kind, rules = value_type(field), field.metadata
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    try:
        value: Any = _BOOLEANS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        raise SettingsError(f"{field.name} is {given!r}, but must be {_WANTED[kind]}.") from None
    if rules["choices"] and value not in rules["choices"]:
        raise SettingsError(unknown(field.name, value, rules["choices"]))
    if rules["minimum"] is not None and not value >= rules["minimum"]:
        raise SettingsError(f"{field.name} is {value}, but must be at least {rules['minimum']}.")
    if rules["maximum"] is not None and not value <= rules["maximum"]:
        raise SettingsError(f"{field.name} is {value}, but must be at most {rules['maximum']}.")
    return value.expanduser() if kind is Path else value
