from pathlib import Path

import pytest

from streamgeo.errors import SettingsError
from streamgeo.settings import Settings


def test_keywords_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STREAMGEO_CONFIG")
    Path("streamgeo.toml").write_text('namespace = "file"\nhome = "file"\nkeep_days = 3')
    monkeypatch.setenv("STREAMGEO_NAMESPACE", "variable")
    monkeypatch.setenv("STREAMGEO_HOME", "variable")
    settings = Settings.load(namespace="keyword", home=None)
    assert (settings.namespace, settings.home, settings.keep_days) == ("keyword", "variable", 3.0)


def test_a_base_shuts_out_the_environment(monkeypatch):
    monkeypatch.setenv("STREAMGEO_HOME", "variable")
    assert Settings.load(Settings(namespace="a"), frozen=True) == Settings(
        namespace="a", frozen=True
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"resolvr": "kmeans"}, "Did you mean 'resolver'"),
        ({"resolver": "best"}, "ranker, kmeans, centroid"),
        ({"frozen": "maybe"}, "true or false"),
        ({"keep_documents": "1.5"}, "whole number"),
        ({"keep_days": "nan"}, "at least"),
    ],
)
def test_bad_settings(given, message):
    with pytest.raises(SettingsError, match=message):
        Settings.load(**given)


def test_secrets_are_not_shown():
    assert "hush" not in repr(Settings(redis_url="redis://:hush@localhost"))
