"""The folder that a client runs in, and `--project` as seen from there. It needs only `os`."""

import os


def working_folder() -> str | None:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None


def project_argument(given: "str | os.PathLike[str] | None") -> str | None:
    """`--project` as it is sent: a path or a repository here is made absolute, a name is kept."""
    if not given:
        return None
    name = os.fspath(given)
    if name.startswith((".", "~")) or os.path.exists(name if "/" in name else f"{name}/.git"):
        name = os.path.abspath(os.path.expanduser(name))
    return name
