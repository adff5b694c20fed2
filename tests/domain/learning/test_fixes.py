import pytest

from riffle.domain.learning.fixes import Step, latest_fix
from riffle.domain.learning.relatedness import failure_of
from riffle.messages.learning import Call

NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
FAILED = "FAILED tests/test_a.py::test_total - assert 1 == 2"


def step(seq, command, error=None):
    edited = (command[5:],) if command.startswith("edit ") else ()
    call = Call("Bash", command, shell=not edited, cwd="/srv/shop", edited=edited)
    return Step(str(seq), seq, call, failed=error is not None, memory=error, output=error or "")


def fix(command, error, *later):
    calls = [(command, error), *(one if isinstance(one, tuple) else (one,) for one in later)]
    steps = [step(seq, *call) for seq, call in enumerate(calls)]
    same = {one.event: failure_of(one.call, error) for one in steps if one.memory == error}
    found = latest_fix(steps, same)
    return (found and found.text) or None


@pytest.mark.parametrize(
    ("command", "error", "worked"),
    [
        ("make check", "make: *** No rule to make target 'check'.", "make test"),
        ("pytest", NO_YAML, "pip install pyyaml"),
        ("pytest", NO_YAML, "uv run pytest"),
        ("pip install psycopg2", "Error: pg_config not found", "pip install psycopg2-binary"),
        ("pip install sklearn", "error: use scikit-learn", "pip install scikit-learn"),
        ("pip install httpx", "error: externally-managed-environment", "uv add httpx"),
        ("docker-compose up", "bash: docker-compose: command not found", "docker compose up -d"),
        ("go build", "x.go:3:2: missing go.sum entry for module", "go mod tidy"),
        ("npm test", "Error: connect ECONNREFUSED ::1:5432", "docker compose up -d db"),
        ("terraform plan", 'Error: Run "terraform init" first', "terraform init"),
        ("git push", "! [rejected] main -> main (fetch first)", "git pull --rebase"),
        ("apt-get install jq", "E: are you root?", "sudo apt-get install jq"),
    ],
)
def test_a_related_success_is_the_fix(command, error, worked):
    assert fix(command, error, "ls", "git status", "mkdir notes", worked) == worked


@pytest.mark.parametrize(
    ("command", "error", "unrelated"),
    [
        ("pytest", NO_YAML, "pip install rich"),
        ("pytest", FAILED, "pytest tests/test_b.py"),
        ("pytest", NO_YAML, "npm install"),
        ("git clone x", "fatal: repository 'x' not found", "npm install"),
        ("pytest", FAILED, "pytest -k other"),
        ("pytest", FAILED, "edit cart.py"),
        ("pytest", FAILED, "pytest -q 2>&1 | tail"),
        ("npm run build", "error TS2304: Cannot find name 'x'", "npm run lint"),
        ("make test", "make: *** [test] Error 1", "make clean"),
        ("make check", "make: *** No rule to make target 'check'.", "make clean"),
        ("python a.py", "KeyError: 'x'", "python b.py"),
        ("gcc -c a.c", "a.c:1:1: error: bad", "gcc -c b.c"),
        ("git push", "error: denied", "git commit -am more"),
        ("pip install httpx", "error: build failed", "pip install rich"),
        ("gh issue view 12", "GraphQL: Could not resolve to issue 12", "gh issue view 13"),
        ("gh run view --job 7001001", "HTTP 404: Not Found", "gh run view --job 7001002"),
        ("python app.py", "TOMLDecodeError: bad value in app.toml", "cp app.toml /tmp/saved"),
    ],
)
def test_an_unrelated_success_is_no_fix(command, error, unrelated):
    assert fix(command, error, unrelated) is None


@pytest.mark.parametrize(
    ("command", "error", "worked"),
    [
        ("g++ -std=c++11 a.cc", "a.cc:1:1: error: 'concept' is no type", "g++ -std=c++20 a.cc"),
        ("pip install six==9.1", "ERROR: No matching distribution found", "pip install six==1.17"),
        ("python app.py 8000", "OSError: Address already in use: 8000", "python app.py 8001"),
        ("cargo fmt --check", "Diff in src/main.rs:1:", "cargo fmt"),
        ("pytest --cov=shop", "pytest: error: unrecognized arguments: --cov=shop", "pytest"),
        (
            "git branch -d old",
            "error: If you are sure, run 'git branch -D old'.",
            "git branch -D old",
        ),
    ],
)
def test_a_changed_setting_or_a_dropped_option_is_the_fix(command, error, worked):
    assert fix(command, error, worked) == worked


def mends_a_typo(command, error, worked):
    steps = [step(0, command, error), step(1, worked)]
    return latest_fix(steps, {"0": failure_of(steps[0].call, error)}).mends_a_typo


@pytest.mark.parametrize(
    ("missing", "worked", "is_a_typo"),
    [("got", "git", True), ("npn", "npm", True), ("gmake", "make", False), ("npm", "pnpm", False)],
)
def test_a_program_is_a_typo_once_it_is_run_with_one_letter_changed(missing, worked, is_a_typo):
    error = f"bash: {missing}: command not found"
    assert mends_a_typo(f"{missing} test", error, f"{worked} test") == is_a_typo


@pytest.mark.parametrize(
    ("unknown", "worked", "is_a_typo"),
    [
        ("--stirct", "--strict", True),
        ("--no_site", "--no-site", False),
        ("--all", "--every", False),
    ],
)
def test_an_option_is_a_typo_once_it_is_run_spelt_right(unknown, worked, is_a_typo):
    error = f"mypy: error: unrecognized arguments: {unknown}"
    assert mends_a_typo(f"mypy {unknown} src", error, f"mypy {worked} src") == is_a_typo


def test_a_copy_that_supplies_the_missing_file_is_the_fix():
    error, copy = "FileNotFoundError: No such file: 'app.toml'", "cp sample.toml app.toml"
    assert fix("python app.py", error, copy, "python app.py") == copy


def test_the_edited_files_are_the_fix_when_the_same_command_then_passes():
    later = ["edit a.py", "ruff check", "edit b.py", "edit a.py", "pytest"]
    assert fix("pytest", FAILED, *later) == "edited a.py, b.py"


def test_a_command_that_passes_by_itself_has_no_fix():
    assert fix("pytest", FAILED, "git log", "pytest") is None


def test_a_remedy_after_which_it_fails_the_same_way_is_no_fix():
    assert fix("pytest", NO_YAML, "pip install yaml-tools pyyaml", ("pytest", NO_YAML)) is None


def test_a_remedy_that_gets_past_the_error_is_its_fix_whatever_fails_next():
    later = ["pip install pyyaml", ("pytest", FAILED), "edit a.py", "pytest"]
    assert fix("pytest", NO_YAML, *later) == "pip install pyyaml"


def test_edits_on_both_sides_of_a_second_failure_are_one_fix():
    later = ["edit a.py", ("pytest", FAILED), "edit b.py", "pytest"]
    assert fix("pytest", FAILED, *later) == "edited a.py, b.py"


def test_a_change_to_the_file_that_was_run_is_the_fix_once_it_passes():
    later = ("mkdir notes", "chmod +x deploy.sh", "./deploy.sh")
    assert fix("./deploy.sh", "Permission denied", *later) == "chmod +x deploy.sh"


@pytest.mark.parametrize(
    ("command", "error", "worked", "expected"),
    [
        (
            "echo '== lint =='; oxlint --quiet-ok src 2>&1 | tail -5",
            "error: unexpected argument '--quiet-ok' found",
            "echo again && oxlint src 2>&1 | tail -5; git status",
            "oxlint src",
        ),
        (
            "cargo build",
            "error: could not find `Cargo.toml` in `/srv/shop` or any parent directory",
            "cd /srv/shop/engine && cargo build 2>&1 | tail",
            "cd engine && cargo build",
        ),
        (
            "grep -rn total --include=*.rb .",
            "(eval):1: no matches found: --include=*.rb",
            "grep -rn total --include='*.rb' . | head",
            "grep -rn total --include='*.rb' .",
        ),
        (
            "direnv exec . make",
            "direnv: error .envrc is not trusted. Run `mise trust` to approve it",
            "git status && mise trust && direnv exec . make",
            "mise trust",
        ),
    ],
)
def test_a_fix_is_the_one_command_of_its_line_that_changed(command, error, worked, expected):
    assert fix(command, error, worked) == expected


@pytest.mark.parametrize(
    ("command", "error", "later"),
    [
        ("gh api repos/a/b/issues/7", "gh: Not Found (HTTP 404)", "gh api repos/a/b/issues/9"),
        ("gh api repos/a/b/keys -f k=v", "gh: Not Found (HTTP 404)", "gh api repos/a/b/keys/all"),
        ("cargo test", "test a ... FAILED", "cargo test -- --skip a"),
        ("tsc --fast a.ts", "error: unknown option '--fast'", "tsc --fast a.ts 2>/dev/null | wc"),
        ("git merge a", 'error: no\n(use "git add" to track)', "git add notes.md"),
    ],
)
def test_a_change_that_does_not_answer_the_error_is_no_fix(command, error, later):
    assert fix(command, error, later) is None


def test_the_fix_of_the_next_error_is_not_the_fix_of_this_one():
    second = ("python app.py", NO_YAML.replace("yaml", "toml"))
    assert fix("python app.py", NO_YAML, second, "pip install toml", "python app.py") is None


def test_a_command_that_gets_as_far_as_its_tests_has_fixed_how_it_was_started():
    error = "package shop/e2e: build constraints exclude all Go files in /srv/shop/e2e"
    retry = ("go test -tags e2e ./e2e", "--- FAIL: TestCart (0.1s)")
    assert fix("go test ./e2e", error, retry) == "go test -tags e2e ./e2e"


def test_an_agents_notes_to_itself_are_no_fix():
    notes = "edit /home/ana/.claude/projects/-srv-shop/memory/MEMORY.md"
    assert fix("pytest", FAILED, notes, "alembic upgrade head", "pytest") == "alembic upgrade head"


@pytest.mark.parametrize(
    ("command", "error", "later"),
    [
        ("cargo test", "error: API_KEY is not set", ["cargo test cart"]),
        ("cargo test", "error: API_KEY is not set", ["cargo test -- --skip api"]),
        (
            "psql -c 'select 1 from a'",
            'relation "a" does not exist',
            ["timeout 9 psql -c 'select 1 from b'"],
        ),
        ("git merge main", "Hook PreToolUse:Bash denied this tool", ["git -C . merge main"]),
        ("DEBUG=1 bun test", "error: it broke", ["bun test | grep opened"]),
        ("scp app h:", "error: cannot open shopd", ["chown root shopd"]),
        ("go env X; ls (", "zsh: parse error near `('", ["go mod graph", "go env X"]),
        (
            "scp app h:/srv/shop/shopd",
            'dest open "/srv/shop/shopd": Failure',
            ["systemctl start shopd"],
        ),
    ],
)
def test_doing_less_or_something_else_is_no_fix(command, error, later):
    assert fix(command, error, *later) is None


def test_a_tool_that_wanted_an_absolute_path_is_not_told_the_relative_one_again():
    error = "ENOENT: cannot read 'src/cart.ts'"
    first, second = (
        Call("mcp__box__run", f"run {path}", False, "/srv/shop", named=(("path", path),))
        for path in ("src/cart.ts", "/srv/shop/src/cart.ts")
    )
    steps = [Step("0", 0, first, True, "m", output=error), Step("1", 1, second)]
    found = latest_fix(steps, {"0": failure_of(first, error)})
    assert found.text == "mcp__box__run path as an absolute path"
