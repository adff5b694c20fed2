import pytest

from riffle.domain.watching.bases import Bases, prefix_of
from riffle.domain.watching.exclusions import default_exclusions
from riffle.domain.watching.scope import Markers, Scope
from riffle.messages.watching import FileKind, IgnoreFile, Reason

BASES = Bases.of("/home/ana", {"XDG_CONFIG_HOME": "/srv/settings/", "XDG_DATA_HOME": "relative"})


def place(path, roots=("~",), repositories=(), ignores=None, include=()):
    """The folder, the exclusion and the kind of the file at `path`."""
    own = ["/home/ana/.local/share/riffle"]
    scope = Scope(BASES, map(BASES.expanded, roots), default_exclusions(BASES), include, own)
    folder = scope.top()
    *names, name = BASES.expanded(path).split("/")[1:]
    for step in names:
        here = folder.below(step)
        short = BASES.shortened(here)
        files = [
            tuple(
                IgnoreFile(f"{here}/{file}", here, text)
                for where, text in (ignores or {}).items()
                if where == f"{short}/{file}"
            )
            for file in (".gitignore", ".riffleignore")
        ]
        folder = scope.enter(folder, step, Markers(short in repositories, *files))
    exclusion = scope.exclusion_of(folder, name, is_directory=False)
    return folder, exclusion and exclusion.pattern, scope.kind_of(folder, name)


@pytest.mark.parametrize(
    ("folder", "prefix"),
    [
        ("~/.config/Code/WebStorage", "~/.config/Code"),
        ("~/.local/share/app/x", "~/.local/share/app"),
        ("~/.local/bin", "~/.local/bin"),
        ("~/.var/app/org.x.App/cache", "~/.var/app/org.x.App"),
        ("~/Library/Application Support/App/x", "~/Library/Application Support/App"),
        ("~/snap/app/1", "~/snap/app"),
        ("~/.tool/x", "~/.tool"),
        ("/srv/settings/app/x", "/srv/settings/app"),
        ("~/.config", None),
        ("~/.local", None),
        ("~/snapshots/x", None),
        ("~/notes/.hidden", None),
    ],
)
def test_the_prefix_is_the_first_directory_below_a_base(folder, prefix):
    assert prefix_of(BASES.expanded(folder), BASES) == (prefix and BASES.expanded(prefix))


@pytest.mark.parametrize(
    ("roots", "repositories", "project"),
    [
        (["~"], [], None),
        (["~/.config"], [], None),
        (["/home"], [], None),
        ([], [], None),
        (["~"], ["~"], None),
        (["~/.config/app"], [], "/home/ana/.config/app"),
        (["~/.config"], ["~/.config/app"], "/home/ana/.config/app"),
    ],
)
def test_what_counts_as_a_project(roots, repositories, project):
    folder, _, kind = place("~/.config/app/lua/init.lua", roots, repositories)
    assert folder.project == project
    assert kind == (FileKind.SOURCE if project else Reason.APPLICATION_STATE)


def test_under_a_base_only_notes_and_included_files_are_accepted():
    include = ["*.toml", "~/.config/fish", ".env"]
    kinds = {
        "~/.config/app/notes.md": FileKind.DOCUMENT,
        "~/.config/app/notes.txt": Reason.APPLICATION_STATE,
        "~/.config/app/settings.toml": FileKind.SOURCE,
        "~/.config/fish/functions/ll.fish": FileKind.SOURCE,
        "~/.config/app/.env": Reason.CREDENTIAL,
        "~/.bashrc": Reason.APPLICATION_STATE,
    }
    assert {path: place(path, include=include)[2] for path in kinds} == kinds


@pytest.mark.parametrize(
    ("path", "roots", "pattern"),
    [
        ("~/shop/node_modules/a/README.md", ["~/shop"], "node_modules"),
        ("~/shop/node_modules/a/README.md", [], "node_modules"),
        ("~/build/shop/README.md", ["~/build/shop"], None),
        ("~/.config/google-chrome/Default/x", ["~/.config"], "~/.config/google-chrome/"),
        ("/srv/settings/Code/x", ["/srv/settings"], "/srv/settings/Code/"),
        ("~/Library/Caches/com.apple.Music/x", ["~"], "~/Library/Caches/com.apple.*"),
        ("~/shop/.cache/x", ["~"], ".cache"),
        ("~/.cache/app/x", ["~"], None),
        ("~/.local/share/riffle/brain/raw/a.md", ["~"], "~/.local/share/riffle/"),
        (
            "~/.local/share/riffle/brain/a.md",
            ["~/.local/share/riffle/brain"],
            "~/.local/share/riffle/",
        ),
    ],
)
def test_defaults_apply_below_the_watched_root(path, roots, pattern):
    assert place(path, roots)[1] == pattern


@pytest.mark.parametrize(
    ("ignores", "repositories", "pattern"),
    [
        ({"~/shop/.gitignore": "*.md"}, ["~/shop"], "*.md"),
        ({"~/shop/.gitignore": "*.md"}, [], None),
        ({"~/shop/.gitignore": "docs\n*.md"}, ["~/shop"], None),
        ({"~/.gitignore": "*"}, ["~"], None),
        ({"~/shop/.gitignore": "*.md"}, ["~/shop", "~/shop/docs"], None),
        ({"~/shop/docs/.gitignore": "*.md", "~/shop/.riffleignore": "!a.md"}, [], None),
        ({"~/shop/docs/.gitignore": "!a.md", "~/shop/.riffleignore": "*.md"}, [], "*.md"),
        ({"~/.riffleignore": "shop/"}, ["~/shop"], "shop/"),
    ],
)
def test_which_ignore_files_reach_a_watched_folder(ignores, repositories, pattern):
    assert place("~/shop/docs/a.md", ["~/shop/docs"], repositories, ignores)[1] == pattern
