"""Git remotes, in one spelling: `github.com/acme/shop`, or an absolute path for a local one."""

import re
from collections.abc import Mapping

# See "GIT URLS" in git-fetch(1). The user and password reach to the last `@` before the path.
_URL = re.compile(r"(?:\w+::)?[\w+.-]+://(?:[^/]*@)?(\[[^]/]+\]|[^/:@]+)(?::\d*)?(/[^?#]*)", re.S)
_SCP = re.compile(r"(?:[^/]*@)?(\[[^]/]+\]|[^/:@]+):(?!//)([^?#]+)", re.S)
# Hosts whose SSH address is not their HTTPS address.
_REWRITES = (
    (r"^(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/.*)/_git/", r"\1/"),
    (r"^([^/]+)/scm/([^/]+/[^/]+)$", r"\1/\2"),  # Bitbucket Server
)
_NOT_OWN = ("upstream", "template")


def normalise(url: str) -> str | None:
    """A network remote without its scheme, credentials, port, case or `.git`; None if local."""
    found = _URL.match(url.strip()) or _SCP.match(url.strip())
    if not found or url.startswith("file:"):
        return None
    remote = f"{found[1]}/{found[2].strip('/')}".lower().removesuffix(".git").rstrip("/")
    for pattern, replacement in _REWRITES:
        remote = re.sub(pattern, replacement, remote)
    return remote


def is_local(remote: str) -> bool:
    return remote.startswith("/")


def repository_name(remote: str) -> str:
    """`shop` for `github.com/acme/shop`, `/srv/shop.git` or `/code/shop/.bare`."""
    return re.sub(r"/?\.(?:git|bare)$", "", remote).rpartition("/")[2] or remote


def own_remotes(by_name: Mapping[str, str]) -> tuple[str, ...]:
    """The remotes that stand for this repository: its origin, then any of the same name.

    So a fork's `upstream` counts, while a template or a vendored library does not.
    """
    names = ["origin"] if "origin" in by_name else [n for n in by_name if n not in _NOT_OWN]
    if not names:
        return ()
    primary = by_name[names[0]]
    alike = (one for one in by_name.values() if repository_name(one) == repository_name(primary))
    return tuple(dict.fromkeys((primary, *alike)))
