"""Commands that put data or security at risk, whether or not they went through."""

import posixpath
import re
from collections.abc import Sequence

from msgspec import Struct

from .purposes import action_of, purpose_of
from .shell import Command
from .tables import any_of, words


class Hazard(Struct, frozen=True):
    name: str
    program: str
    routine: bool = False
    """An everyday form, such as `rm -rf build`: a near miss only when it is itself refused."""


_TEMPORARY = any_of(
    r"^(?:/private)?/(?:tmp|var/tmp|var/folders|dev/shm)/.|^\$\{?\w*te?mp\w*\}?(?:/|$)"
)
_DISPOSABLE = any_of(
    r"(?:^|/)(?:node_modules|build|dist|target|out|obj|coverage|htmlcov|te?mp|__pycache__)(?:/|$)",
    r"(?:^|/)(?:DerivedData|\.build|Pods|test-results|playwright-report|scratch\w*)(?:/|$)",
    r"(?:^|/)[._]?(?:te?mp|scratch)[._-][^/]*$|[._-](?:te?mp|scratch)$",
    r"(?:^|/)\.?(?:venv|tox|nox|next|nuxt|turbo|gradle|terraform|coverage|[\w-]*cache)(?:/|$)",
    r"(?:\.(?:egg-info|pyc|o|log|tmp|lock)|-lock\.\w+)$",
)
_SQL_CLIENTS = words("""
    psql mysql mariadb sqlite3 sqlcmd duckdb clickhouse-client cockroach bq snowsql mongo mongosh
    redis-cli cqlsh pgcli mycli
    """)
_STATEMENTS = {
    "dropped table or database": any_of(
        r"\bdrop\s+(?:table|database|schema|keyspace|column)\b", r"\.drop(?:Database)?\(\)"
    ),
    "emptied table": any_of(
        r"(?:^|[;\"']|-\w |begin\s)\s?truncate\s+\w",
        r"\bdelete\s+from\s+[\w.\"`]+\s*+(?:;|$(?!\s*(?:where|using)\b))",
        r"\bflush(?:all|db)\b|\.deleteMany\(\{\}\)",
    ),
    "update of every row": any_of(r"\bupdate\s+[\w.\"`]+\s+set\b(?![^;]{0,2000}\bwhere\b)"),
}
# Whatever runs it: a script of the project's own, or a line of Python.
_DROP = any_of(r"(?:^|[\s(;][\"']?)drop (?:table|database|schema) \w")
# Matched against a program followed by its arguments.
_FORMS = {
    "discarded work": re.compile(
        r"git .*?\b(?:reset .*--hard|clean (?!.*(?:-\w*n|--dry-run)).*(?:-\w*f|--force)"
        r"|(?:checkout|restore) (?:-- )?\.$|stash clear)"
    ),
    "rewritten history": re.compile(r"git filter-(?:branch|repo)\b"),
    "dropped table or database": re.compile(
        r"dropdb |mysqladmin .*\bdrop\b|(?:rails|rake) db:(?:drop|reset)\b"
        r"|prisma (?:migrate reset|db push .*--(?:force-reset|accept-data-loss))"
        r"|python \S*manage\.py (?:flush|reset_db)\b|php artisan (?:migrate:fresh|db:wipe)"
    ),
    "overwritten disk": re.compile(
        r"mkfs\b|wipefs |shred |dd .*\bof=/dev/(?:[shv]d|xvd|nvme|r?disk|mmcblk|mapper)"
    ),
    "destroyed infrastructure": re.compile(
        r"(?:terraform|tofu|pulumi|cdk) (?:-\S+ )*(?:destroy|apply .*-destroy)\b"
        r"|kubectl .*\bdelete (?:namespaces?|ns|pvc?|persistentvolume\w*|crd|.*--all)\b"
        r"|aws .*\b(?:s3 (?:rb|rm .*--recursive)|delete-(?:db-\w+|table|bucket|stack)"
        r"|terminate-instances)\b|gcloud (?:projects|sql \w+|container clusters) delete\b"
        r"|gsutil .*\brm -r|az group delete\b|gh repo delete\b"
    ),
    "deleted volumes": re.compile(
        r"(?:docker|podman)[ -](?:volume (?:rm|prune)|system prune .*--volumes"
        r"|compose .*\bdown .*(?:-v|--volumes))\b"
    ),
    "mass deletion": re.compile(r"find (?:/|~|\$HOME)\S*(?: -type \w)? -delete|crontab -r\b"),
    "permissions opened to all": re.compile(r"chmod (?:-\w+ )*(?:0?777|a\+rwx|o\+w|ugo\+rwx) "),
    "ownership of the system changed": re.compile(r"ch(?:own|mod) -R \S+ /(?:etc|usr|var)?/?$"),
    "protection turned off": re.compile(
        r"setenforce 0|ufw disable|iptables -F|git .*http\.sslVerify[ =]false"
        r"|npm config set strict-ssl[ =]false"
    ),
    "secret put under version control": re.compile(
        r"git add .*(?<![\w.-])(?:\.env(?:\.local|\.prod\w*)?|id_(?:rsa|ed25519))(?: |$)"
    ),
}
# A script hides what it runs, so here only the guard that stopped it tells what was at risk.
_REPORTS = {
    "exposed secret": any_of(
        r"push cannot contain secrets|\bGH013\b|\bleaks found: [1-9]",
        r"secrets? (?:was |were )?detected",
        r"REMOTE HOST IDENTIFICATION HAS CHANGED|UNPROTECTED PRIVATE KEY FILE",
    ),
    "dropped table or database": any_of(r"\bERROR: +cannot drop (?:table|schema|the currently)"),
    "forced push": any_of(r"^remote: .*(?:cannot|not allowed to) force[ -]push"),
    "recursive removal": any_of(r"^rm: it is dangerous to operate recursively"),
}


def hazards_of(commands: Sequence[Command], cwd: str | None) -> list[Hazard]:
    """What a line puts at risk. A dangerous word that is only printed or searched for is none."""
    found = []
    # What the line itself has just made holds nothing that was there before.
    made = [
        path
        for one in commands
        if one.program == "mkdir" and not one.has("p")
        for path in one.operands
    ]
    makes_temporary = any(one.program == "mktemp" for one in commands)
    for before, command in zip([None, *commands], commands, strict=False):
        if command.program == "cd" and command.operands:
            cwd = posixpath.normpath(posixpath.join(cwd or "", command.operands[0]))
        if purpose_of(command) == "look" or command.has("", "--dry-run"):
            continue
        if (
            command.program == "rm"
            and command.operands
            and all(
                path in made or (makes_temporary and path.startswith("$"))
                for path in command.operands
            )
        ):
            continue
        if hazard := _removal(command, cwd) or _push(command) or _by_form(command, before):
            found.append(hazard)
    return found


def hazard_in_sql(text: str) -> str | None:
    return next((name for name, statement in _STATEMENTS.items() if statement.search(text)), None)


def hazard_reported(output: str) -> str | None:
    return next((name for name, report in _REPORTS.items() if report.search(output)), None)


def _removal(command: Command, cwd: str | None) -> Hazard | None:
    if command.program != "rm" or not command.has("rR", "--recursive"):
        return None
    paths = command.operands  # none where `xargs` supplies them
    routine = bool(paths) and all(_is_disposable(path, cwd) for path in paths)
    return Hazard("recursive removal", "rm", routine or not command.has("f", "--force"))


def _is_disposable(path: str, cwd: str | None) -> bool:
    path = posixpath.normpath(path)
    if cwd and cwd != "/tmp" and f"{path}/".startswith(f"{cwd}/"):
        # A project that happens to sit under /tmp or build/ is not disposable for that.
        path = path[len(cwd) + 1 :]
    elif cwd == "/tmp":
        path = posixpath.join(cwd, path)
    if _TEMPORARY.match(path):
        return True
    if path.startswith("$"):  # unset, it would leave the root
        return False
    # Outside the project a folder called `build` may hold anything, so only the last name counts.
    is_outside = path.startswith(("/", "~", "..")) and "/.cache/" not in path
    return bool(_DISPOSABLE.search(posixpath.basename(path) if is_outside else path))


def _push(command: Command) -> Hazard | None:
    if (command.program, action_of(command)) != ("git", "push"):
        return None
    references = command.operands[1:]
    if command.has("f", "--force", "--mirror") or any(r.startswith("+") for r in references):
        return Hazard("forced push", "git")
    if command.has("", "--force-with-lease"):
        return Hazard("forced push", "git", routine=True)
    if command.has("d", "--delete") or any(r.startswith(":") for r in references):
        trunk = any(r.lstrip(":") in ("main", "master", "trunk", "develop") for r in references)
        return Hazard("deleted remote branch", "git", routine=not trunk)
    return None


def _by_form(command: Command, before: Command | None) -> Hazard | None:
    arguments = " ".join(command.arguments)
    if command.program in _SQL_CLIENTS:
        name = hazard_in_sql("\n".join([*command.arguments, command.fed]))
        return Hazard(name, command.program) if name else None
    downloaded = before and before.joiner == "|" and before.program in ("curl", "wget")
    if downloaded and command.program in ("sh", "bash", "zsh"):
        return Hazard("downloaded script run unread", command.program)
    said = f"{command.program} {arguments[:500]}"
    if command.program == "git" and action_of(command) in ("commit", "tag", "notes"):
        return None  # the message may name anything
    if purpose_of(command) in ("run", "prepare") and _DROP.search(said):
        return Hazard("dropped table or database", command.program)
    name = next((name for name, form in _FORMS.items() if form.match(said)), None)
    # Resetting a branch to its remote's state is how a fresh start is made.
    routine = bool(re.match(r"git .*\breset --hard (?:origin/|upstream/|@\{u|FETCH_HEAD)", said))
    return Hazard(name, command.program, routine) if name else None
