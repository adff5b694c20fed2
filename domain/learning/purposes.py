"""What a command is for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ...messages.learning import Purpose
from .shell import Command
from .tables import words

_PROGRAMS: dict[Purpose, frozenset[str]] = {
    "look": words("""
        [ [[ ack ag awk basename bat cat cmp column comm command cut date df diff dig dirname du
        echo egrep false fd fgrep file find free grep head history hostname id jq less ls lsof man
        md5sum more netstat nl od pgrep pidof printenv printf ps pwd read readlink realpath rg sed
        seq sha256sum sleep sort ss stat strings tail tee test top tr tree true type uname uniq
        wait wc whereis which whoami xxd yq clear exit pg_isready ping riffle
        """),
    "move": words("cd pushd popd set"),
    "files": words("chmod chown cp ln mkdir mv patch rm rmdir touch"),
    "fetch": words("curl wget http ssh scp sftp rsync gh glab"),
    "prepare": words("""
        . source export unset alembic autoreconf configure createdb createuser kill killall ldconfig
        nvm pg_ctl pkill prisma pyenv rbenv rustup service systemctl ulimit venv virtualenv fuser
        """),
    "build": words("""
        bazel c++ cc clang clang++ cmake esbuild g++ gcc gradle gradlew javac ld make meson mvn mvnw
        ninja rollup rustc tsc vite webpack
        """),
    "test": words(
        "ctest cypress jest mocha nox phpunit playwright pytest rspec tox unittest vitest"
    ),
    "lint": words("""
        biome black eslint flake8 gofmt golangci-lint isort mypy pre-commit prettier pylint pyright
        rubocop ruff shellcheck
        """),
    "deploy": words("""
        ansible-playbook cdk fly flyctl helm heroku kubectl netlify pulumi serverless terraform
        tofu twine vercel wrangler
        """),
}
_ACTIONS: dict[Purpose, frozenset[str]] = {
    "look": words("""
        blame describe diff doctor freeze get grep help images info inspect list log
        logs ls ls-files outdated ps reflog rev-parse search shortlog show status tree version why
        checks watch cat-file check-ignore ls-tree merge-base rev-list show-ref
        """),
    "fetch": words("clone download fetch ls-remote pull view"),
    "install": words("add ci i install lock reinstall sync tidy uninstall update upgrade"),
    "prepare": words("""
        bootstrap clean codegen configure generate generate-lockfile init login migrate rebuild
        restart seed setup up venv
        """),
    "build": words("all build compile dist package"),
    "test": words("check e2e nextest spec t test tests verify"),
    "lint": words("clippy fmt format lint typecheck vet"),
    "deploy": words("apply deploy publish push release"),
}
_EXCEPTIONS: dict[tuple[str, str], Purpose] = {
    ("go", "get"): "install",
    ("yarn", ""): "install",
    ("gh", "view"): "look",
    ("cargo", "check"): "build",
    ("helm", "install"): "deploy",
    ("helm", "upgrade"): "deploy",
}
_BY_PROGRAM = {name: purpose for purpose, names in _PROGRAMS.items() for name in names}
_BY_ACTION = {name: purpose for purpose, names in _ACTIONS.items() for name in names}

_WITH_SUBCOMMANDS = words("""
    apk apt apt-get aws az brew bun bundle cargo composer conda deno dnf docker docker-compose
    dotnet flutter gcloud gem gh git glab go gradle gradlew helm just kubectl make mise mix mvn mvnw
    npm nx pdm pip pipenv pipx pnpm podman poetry rails rake swift systemctl task terraform tofu
    turbo uv xcodebuild yarn yum
    """)
_TASK_RUNNERS = words("make just mise nx turbo rake task gradle gradlew")
_PASSED_THROUGH = words(
    "run run-script pip compose mod pr issue"
)  # the next word says what is done
_SHORT_FORMS = {"i": "install", "t": "test"}
INTERPRETERS = words("bash java node perl php python ruby sh ts-node tsx zsh")
# Any one of these can do the work of another.
_RIVALS = (
    words("npm pnpm yarn bun"),
    words("pip uv poetry pipenv pdm conda pipx"),
    words("gcc g++ cc c++ clang clang++"),
    words("docker podman docker-compose"),
    words("apt apt-get"),
    words("curl wget"),
    words("grep rg egrep"),
    words("gradle gradlew"),
    words("mvn mvnw"),
    words("sh bash zsh"),
)
_LANGUAGES = (
    _RIVALS[0] | words("node tsc tsx ts-node jest vitest eslint"),
    _RIVALS[1] | words("python pytest mypy ruff"),
    words("bundle gem ruby rake rspec rails"),
    words("cargo rustc"),
    words("go"),
)
_RUN_SCRIPTS = _RIVALS[0] | _TASK_RUNNERS | {"gh"}
_EVERYDAY = words("""
    deno dropdb gzip htop jupyter mongosh mysql nano nc nginx npx nvim openssl pg_dump protoc psql
    python3 pip3 redis-cli sqlite3 sudo tar tmux unzip uvicorn uvx vi vim zip code gunicorn flask
    pg_restore mysqldump ffmpeg convert pandoc dot sphinx-build mkdocs hugo celery streamlit next ng
    nodemon pm2 turbo nx wasm-pack pkg-config automake minikube kind kustomize vault packer act
    """)
KNOWN_PROGRAMS = frozenset().union(_BY_PROGRAM, _WITH_SUBCOMMANDS, INTERPRETERS, _EVERYDAY)
COSMETIC = words("-q -v -vv -x -s --verbose --quiet --nocapture --no-pager RUST_BACKTRACE=1")
"""Words that only change how much a command prints."""
KNOWN_ACTIONS = frozenset(_BY_ACTION)


@lru_cache(maxsize=512)
def action_of(command: Command) -> str:
    """Its subcommand, target or script: `install` for `uv pip install`, `app.py` for Python."""
    if command.program in INTERPRETERS:
        inline = command.has("ce") or not command.operands
        return "" if inline else command.operands[0].rpartition("/")[2]
    if command.program not in _WITH_SUBCOMMANDS:
        return ""
    operands = [word for word in command.operands[:3] if "=" not in word]
    passed = len(operands) > 1 and operands[0] in _PASSED_THROUGH
    if passed and (operands[0] != "run" or command.program in _RUN_SCRIPTS):
        del operands[0]
    return _SHORT_FORMS.get(operands[0], operands[0]) if operands else ""


def operands_of(command: Command) -> list[str]:
    """Its operands other than the subcommand, in whichever form that was typed."""
    action = action_of(command)
    return [word for word in command.operands if _SHORT_FORMS.get(word, word) != action]


@lru_cache(maxsize=512)  # a session's calls are held against each of its open failures
def purpose_of(command: Command) -> Purpose:
    program, action = command.program, action_of(command)
    asks_about_itself = command.arguments in (("-h",), ("-V",)) or (
        command.arguments == ("-v",) and _BY_PROGRAM.get(program) != "test"
    )
    if asks_about_itself or command.has("", "--help", "--version"):
        return "look"
    if program == "git":
        return _purpose_in_git(command, action)
    if program.endswith("sum") and command.has("c", "--check"):
        return "test"
    if _BY_PROGRAM.get(program) == "look":
        return "files" if edited_by(command) or command.has("", "-delete", "-exec") else "look"
    if purpose := _EXCEPTIONS.get((program, action)):
        return purpose
    if program in _WITH_SUBCOMMANDS:
        # A project's own target may do anything, whatever it is called.
        is_a_target = program in _TASK_RUNNERS or (
            "run" in command.operands[:1] and program != "gh"
        )
        return _named_in(action, but="look" if is_a_target else None) or _BY_PROGRAM.get(
            program, "run"
        )
    # A script's name, or its first operand, often says what it does: `./deploy.sh`, `x migrate`.
    hinted = _named_in(" ".join([program, *command.operands[:2]]), but="look")
    return _BY_PROGRAM.get(program) or (not command.has("ce") and hinted) or "run"


def only_asks(command: Command) -> bool:
    """Whether it has a subcommand such as `status`, whatever the program's name promises."""
    return _BY_ACTION.get("".join(command.operands[:1])) == "look"


def _named_in(text: str, but: Purpose | None = None) -> Purpose | None:
    named = (_BY_ACTION.get(word) for word in [text, *re.split(r"[\W_]+", text[:200])])
    return next((purpose for purpose in named if purpose not in (None, but)), None)


def _purpose_in_git(command: Command, action: str) -> Purpose:
    listing = action in ("branch", "tag", "remote") and len(command.operands) == 1
    if listing or (action == "config" and len(command.operands) <= 2) or "list" in command.operands:
        return "look"
    if action in ("config", "submodule", "lfs", "remote"):
        return "prepare"
    purpose = _BY_ACTION.get(action)
    return purpose if purpose and (purpose in ("look", "fetch") or action == "push") else "record"


def edited_by(command: Command) -> tuple[str, ...]:
    """The files that a text tool rewrites: `sed -i`, or `cat` and `echo` with a redirection."""
    if command.program == "sed" and any(option.startswith("-i") for option in command.options):
        return command.operands[-1:]
    return command.writes if command.program in ("cat", "echo", "printf") else ()


def at_work(commands: Sequence[Command]) -> list[Command]:
    """The commands that a line is there for, without its `cd`, `| tail` and `$(mktemp)`."""
    working = [command for command in commands if purpose_of(command) not in ("look", "move")]
    return [command for command in working if not command.substituted] or working


def installs_for(installer: Command, command: Command) -> bool:
    """Whether a package can be one that the command needs, as none of npm's is for Python."""
    mine, its = (
        next((family for family in _LANGUAGES if one.program in family), None)
        for one in (installer, command)
    )
    return mine is None or its is None or mine is its


def start_of(command: Command) -> tuple[str, ...]:
    """How it is started: variables, launchers, and the program as it was named."""
    start = command.typed[: max(len(command.typed) - len(command.arguments), 1)]
    timed = {
        place + n for place, word in enumerate(start[:-2]) if word == "timeout" for n in (0, 1)
    }
    return tuple(w for place, w in enumerate(start) if w not in COSMETIC and place not in timed)


def runs_tasks(command: Command) -> bool:
    """Whether its subcommand is one that the project defines."""
    return command.program in _TASK_RUNNERS | _RIVALS[0]


def are_rivals(one: str, other: str) -> bool:
    """Whether two programs are the same, or do the same work."""
    return one == other or any(one in family and other in family for family in _RIVALS)
