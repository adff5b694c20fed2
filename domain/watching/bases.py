"""Application bases: the folders where programs keep their state."""

from collections.abc import Mapping
from pathlib import PurePosixPath

_DEFAULT_BASES = {
    "config": (".config", "Library/Application Support"),
    "data": (".local/share",),
    "state": (".local/state",),
    "cache": (".cache", "Library/Caches"),
    "sandbox": (".var/app", "snap"),
}


class Bases:
    """A person's home folder, and each application base with its role."""

    def __init__(self, home: str, roles: Mapping[str, str]) -> None:
        self.home = home
        self.roles = roles
        self._prefixes = (f"{home}/.", *(f"{base}/" for base in roles))
        self._shared = {*roles, *(str(above) for b in roles for above in PurePosixPath(b).parents)}

    @classmethod
    def of(cls, home: str, environment: Mapping[str, str]) -> "Bases":
        """The usual bases below `home`, and the XDG overrides among `environment`."""
        roles = {f"{home}/{name}": role for role, names in _DEFAULT_BASES.items() for name in names}
        for role in _DEFAULT_BASES:
            override = environment.get(f"XDG_{role.upper()}_HOME", "").rstrip("/")
            if override.startswith("/") and override != home:  # XDG ignores relative paths
                roles[override] = role
        return cls(home, roles)

    def is_shared(self, folder: str) -> bool:
        """Whether `folder` is a base or lies above one, so that no one program owns it."""
        return folder in self._shared

    def contain(self, path: str) -> bool:
        """Whether `path` is a base, lies below one, or is hidden in the home folder."""
        return f"{path}/".startswith(self._prefixes)

    def shortened(self, path: str) -> str:
        """`path` as people write it, with `~` for the home folder."""
        return "~" + path[len(self.home) :] if is_within(path, self.home) else path

    def expanded(self, path: str) -> str:
        return self.home + path[1:] if path[:2] in ("~", "~/") else path


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def prefix_of(folder: str, bases: Bases) -> str | None:
    """The application's own folder that is or holds `folder`, or None outside every base."""
    prefix = None
    while bases.contain(folder) and not bases.is_shared(folder):
        prefix, folder = folder, folder.rpartition("/")[0]
    return prefix
