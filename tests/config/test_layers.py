import pytest

from riffle.base.errors import BadInput
from riffle.config.layers import load_settings


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "config.toml").write_bytes(text.encode(encoding))
        return str(tmp_path / "config.toml")

    return write


def test_a_flag_beats_the_environment_which_beats_the_file_which_beats_the_defaults(config):
    file = config("[tracker]\nthreshold = 1\nwindow_minutes = 1\nmax_per_run = 1\n")
    environment = {"RIFFLE_TRACKER__THRESHOLD": "2", "RIFFLE_TRACKER__WINDOW_MINUTES": "2"}
    tracker = load_settings(file, environment, {"tracker": {"threshold": 3}}).tracker
    assert (tracker.threshold, tracker.window_minutes, tracker.max_per_run) == (3, 2, 1)
    assert tracker.lapse_days == 30


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("hooks.ask", "Yes", True),
        ("service.autostart", "0", False),
        ("recurrence.threshold", "0.9", 0.9),
        ("model.name", "123", "123"),
        ("log.level", "DEBUG", "debug"),
        ("watch.exclude", "*.bak, vendor", ("*.bak", "vendor")),
        ("watch.exclude", "[0-9]*", ("[0-9]*",)),
        ("watch.paths", '["/a,b", "/c"]', ("/a,b", "/c")),
    ],
)
def test_a_variable_is_read_as_the_type_of_its_setting(name, text, value):
    section, key = name.split(".")
    settings = load_settings(None, {f"RIFFLE_{section}__{key}".upper(): text})
    assert getattr(getattr(settings, section), key) == value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_reads_the_same_however_it_was_saved(config, encoding):
    file = config('\r\n[watch]\r\nexclude = ["café"]\r\n', encoding)
    assert load_settings(file).watch.exclude == ("café",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[watch]\ndebounce = 5",
            "unknown setting watch.debounce .*did you mean watch.debounce_ms",
        ),
        ("[wach]\npaths = []", "unknown setting wach.paths .*did you mean watch.paths"),
        ("autostart = false", "did you mean service.autostart"),
        ("[tracker]\nthreshold = 'many'", "bad value 'many' for tracker.threshold .*expected int"),
        ("[recurrence]\nthreshold = 85", "bad value 85 for recurrence.threshold .*<= 1"),
        ("[watch]\nbackend = 'inotfy'", "watch.backend .*did you mean inotify"),
        ("[watch]\n\npaths = ]", "not valid TOML.*line 3"),
        ("version = 2", "upgrade Riffle"),
    ],
)
def test_a_fault_is_refused_by_name(config, text, message):
    with pytest.raises(BadInput, match=message):
        load_settings(config(text))


def test_a_misspelt_variable_is_named():
    with pytest.raises(BadInput, match=r"RIFFLE_HOOKS__AKS; did you mean hooks\.ask"):
        load_settings(None, {"RIFFLE_HOOKS__AKS": "true"})
