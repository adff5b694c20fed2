from riffle.adapters.applications import detect_applications
from riffle.config.noise import noisy_application_names
from riffle.domain.watching.bases import Bases


def test_applications_are_found_by_name_and_by_shape_and_notes_are_spared(tmp_path):
    files = """
        .config/Slack/settings.json
        .var/app/com.discordapp.Discord/data/x
        .config/Unheard/GPUCache/data_0 .config/Unheard/Cookies
        .config/Browser/Default/Preferences .config/Browser/Default/IndexedDB/x
        .local/share/indexer/db/CURRENT .local/share/indexer/db/MANIFEST-000001
        .local/share/mailer/CURRENT .local/share/mailer/000005.ldb
        .tool/cache/x .tool/settings.toml
        .config/Jotter/GPUCache/data_0 .config/Jotter/Cookies .config/Jotter/notes/plan.md
        .config/zed/.git/HEAD
        .config/fish/config.fish
        code/cache/x
    """
    for name in files.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    detected = detect_applications(Bases.of(str(tmp_path), {}), noisy_application_names())
    assert {path.removeprefix(f"{tmp_path}/"): why for path, why in detected.items()} == {
        ".config/Slack": "a known application",
        ".var/app/com.discordapp.Discord": "a known application",
        ".config/Unheard": "a Chromium or Electron profile",
        ".config/Browser": "a Chromium or Electron profile",
        ".local/share/indexer/db": "a LevelDB database",
        ".local/share/mailer": "a LevelDB database",
        ".tool/cache": "a cache",
        ".config/Jotter/GPUCache": "a cache",
    }
