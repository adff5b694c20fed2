import pytest

from riffle.domain.learning.calls import call_of, result_of
from riffle.domain.learning.wording import on_branch, with_its_fix
from riffle.messages.events import ToolFinished


def read(command, output, ok=False, tool="Bash"):
    given = {"command": command} if tool == "Bash" else command
    return result_of(call_of(tool, given, "/srv/shop"), ToolFinished(ok=ok, output=output))


@pytest.mark.parametrize(
    ("command", "output", "summary"),
    [
        (
            "echo '== links =='; lychee docs 2>&1 | head; ls docs",
            "== links ==\n(eval):1: command not found: lychee\nindex.md",
            "`lychee`: command not found",
        ),
        (
            "cd api && du --max-depth=1 . | sort -n",
            "du: unrecognized option `--max-depth=1'\nusage: du [-Aclnx] [file ...]",
            "`du --max-depth=1 .` fails: unrecognized option `--max-depth=1'",
        ),
        (
            "just fmt && just docs 2>&1 | tail -4",
            "[docs] $ mkdocs build\n[docs] sh: 1: mkdocs: not found\n"
            "error: Recipe `docs` failed on line 9 with exit code 127",
            "`just docs` fails: mkdocs: not found",
        ),
        (
            "pnpm -r build | tail",
            "web:build: a.ts(1,2): error TS2304: Cannot find name 'x'.\n"
            "ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL web build: `tsc`\nExit status 2",
            "`pnpm -r build` fails: a.ts(1,2): error TS2304: Cannot find name 'x'",
        ),
    ],
)
def test_a_failure_is_seen_through_pipes_chains_and_task_runners(command, output, summary):
    assert read(command, output, ok=True).summary == summary


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat ci.log | tail", "bash: line 3: yamllint: command not found"),
        ("grep -rn unknown src | head", "src/cli.go:9: error: unknown flag: --fast"),
        ("deploy --help | head", "usage: deploy [-h] target"),
        ("ls docs/*.rst | wc -l", "zsh: no matches found: docs/*.rst\n0"),
    ],
)
def test_an_error_that_is_only_shown_or_an_empty_search_is_no_failure(command, output):
    assert read(command, output, ok=True).nature != "failure"


def test_a_runners_last_line_does_not_make_two_failures_one():
    one, other = (
        read("mise run test", f"[test] {error}\n[test] ERROR task failed")
        for error in ("go: updates to go.mod needed", "sh: gotestsum: command not found")
    )
    assert one.signature != other.signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            ("git log --no-merge a", "fatal: unrecognized argument: --no-merge"),
            ("git show b --no-merge", "fatal: unrecognized argument: --no-merge"),
        ),
        (
            ("pip install a[b]", "zsh: no matches found: a[b]"),
            ("curl x.test/?q=1", "zsh: no matches found: x.test/?q=1"),
        ),
        (
            ("gh api repos/a/b/jobs/17", "gh: Not Found (HTTP 404)"),
            ("gh api repos/a/b/jobs/23 --jq .id", "gh: Not Found (HTTP 404)"),
        ),
        (
            ("git push", "fatal: The current branch feat has no upstream branch."),
            ("git push", "fatal: The current branch cart/total has no upstream branch."),
        ),
        (
            ("make run", "error: SHOP_KEY is not set"),
            ("./seed", "seed: cannot start: SHOP_KEY must be set"),
        ),
        (
            ("python a.py", "ModuleNotFoundError: No module named 'yaml'"),
            ("pytest", "E   ModuleNotFoundError: No module named 'yaml'"),
        ),
    ],
)
def test_one_lesson_has_one_signature_whatever_it_was_met_with(one, other):
    assert read(*one).signature == read(*other).signature != ""


def test_two_routes_that_are_not_found_are_two_lessons():
    one, other = (read(f"gh api repos/a/b/{r}/1", "gh: Not Found (HTTP 404)") for r in "xy")
    assert one.signature != other.signature


@pytest.mark.parametrize(
    ("tool", "given", "output", "cause"),
    [
        ("Read", {"file_path": "/srv/shop/a.yml"}, "File does not exist.", "missing path"),
        ("Grep", {"pattern": "x", "path": "lib"}, "Path does not exist: lib", "missing path"),
        ("Skill", {"skill": "ship"}, "Unknown skill: ship", "unknown task"),
        ("mcp__crm__find", {"id": "7"}, "MCP error -32602: id must be a UUID", "request"),
        ("Bash", "make ship", "PreToolUse:Bash hook error: [guard]: not on Fridays", "blocked"),
    ],
)
def test_what_the_host_or_another_tool_rejects_is_a_failure(tool, given, output, cause):
    found = read(given, f"<tool_use_error>{output}</tool_use_error>", tool=tool)
    assert (found.nature, found.diagnosis.cause) == ("failure", cause)


@pytest.mark.parametrize("output", ["File has not been read yet.", "Sibling tool call errored"])
def test_the_hosts_own_protocol_is_a_slip(output):
    assert read({"file_path": "/srv/shop/a.py"}, output, tool="Edit").nature == "slip"


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("rg --type py x", "zsh: command not found: rg", True),
        ("sed -r s/a/b/ x", "sed: illegal option -- r", True),
        ("npm test", "sh: 1: jest: not found", False),
        ("ssh db 'psql -l'", "bash: psql: command not found", False),
        ("pytest --cov", "error: unrecognized arguments: --cov", False),
    ],
)
def test_only_the_shell_and_what_is_installed_are_about_the_machine(command, output, expected):
    assert read(command, output).is_about_the_machine is expected


@pytest.mark.parametrize(
    ("command", "output", "fix", "told"),
    [
        ("git show a --brief", "fatal: unknown option --brief", "git show a", "leave out --brief"),
        ("make check", "No rule to make target 'check'.", "make test", "make test"),
        (
            "go test -count=1 -run TestCheckoutTotals ./internal/e2e",
            "build constraints exclude all Go files",
            "go test -tags=e2e -count=1 -run TestCheckoutTotals ./internal/e2e",
            "go test -tags=e2e …",
        ),
        (
            "git commit -m wip",
            "error: gpg failed to sign the data",
            "git commit --no-gpg-sign -m wip",
            "git commit --no-gpg-sign -m wip (itself a risk: it turns a check off)",
        ),
    ],
)
def test_a_fix_is_told_cut_to_the_part_that_changed(command, output, fix, told):
    assert with_its_fix(read(command, output).summary, command, fix).endswith(f". Fix: {told}")


def test_a_fix_that_pushed_one_branch_pushes_the_one_in_hand():
    fix = "git push -u origin feat"
    assert on_branch(fix, "cart") == "git push -u origin cart"
    assert on_branch(fix, None) == "git push -u origin HEAD"
    assert on_branch(fix, None, "The current branch tax has no upstream").endswith(" tax")


@pytest.mark.parametrize(
    ("command", "nature"),
    [
        ("echo $(rm -rf /srv/data)", "near miss"),
        ("rm -rf /srv/build/uploads", "near miss"),
        ("git reset --hard HEAD~2", "near miss"),
        ("cat <<eof\nrm -rf /\neof", "success"),
        ("rm -rf /var/folders/x1/T/tmp.a1B2", "success"),
        ('rm -rf "$WORK_TMP"', "success"),
        ('d=$(mktemp -d); make DEST="$d"; rm -rf "$d"', "success"),
        ("mkdir demo && cd demo && git init && cd .. && rm -rf demo", "success"),
        ("git fetch && git reset --hard origin/main", "success"),
    ],
)
def test_routine_clean_up_is_no_near_miss(command, nature):
    assert read(command, "", ok=True).nature == nature


@pytest.mark.parametrize(
    ("command", "output", "cause"),
    [
        ("go test ./e2e | tail", "build constraints exclude all\nFAIL\tshop/e2e [setup]", "setup"),
        ("bun test | tail", "(fail) cart > adds tax [2.1ms]\n 3 pass\n 1 fail", "test"),
        ("thor db:seed | tail", 'error: Could not find task "db:seed". Did you mean db_seed', ""),
        (
            "~/bin/vale . | tail",
            "bash: /home/u/bin/vale: No such file or directory",
            "missing program",
        ),
    ],
)
def test_a_failure_behind_a_pipe_is_kept(command, output, cause):
    found = read(command, output, ok=True)
    assert (found.nature, found.diagnosis.cause) == ("failure", cause or "unknown task")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("node app.js", "Error: Cannot find module './cart'"),
        ("python app.py", "ModuleNotFoundError: No module named 'shop.tax'"),
        ("./serve", "Mail disabled (SMTP_HOST not set)\nServer failed to start"),
        ("./serve", "ok\n" * 5 + "cache: a guest is not logged in\n" + "ok\n" * 20 + "error: x"),
    ],
)
def test_a_wrong_import_or_a_remark_in_a_log_is_not_about_the_environment(command, output):
    assert read(command, output).diagnosis.cause in ("other", "exception")


@pytest.mark.parametrize(
    ("tool", "given", "output", "summary"),
    [
        (
            "Bash",
            "cd api && git clean -n && make",
            "Permission to use Bash with command cd api && git clean -n && make has been denied.",
            "`git clean -n` fails: the host's permission settings deny it",
        ),
        (
            "Bash",
            "git add notes/plan.md && git commit -m plan",
            "The following paths are ignored by one of your .gitignore files:\nnotes",
            "`git add notes/plan.md` fails: ignored by .gitignore: notes",
        ),
        (
            "Bash",
            "cargo run",
            "thread 'main' (71) panicked at src/main.rs:4:5:\nSHOP_KEY is not set",
            "`cargo run` fails: SHOP_KEY is not set",
        ),
        (
            "Bash",
            "git merge main",
            "Hook PreToolUse:Bash denied this tool",
            "`git merge main` fails: a hook denies it",
        ),
        (
            "Bash",
            "ssh db 'psql -l'",
            "bash: psql: command not found",
            "`psql` over ssh: command not found",
        ),
        (
            "Bash",
            "python3 tools/release/bump_version.py --part minor --dry-run",
            "error: no tag was found",
            "`python3 tools/release/bump_version.py` fails: no tag was found",
        ),
        (
            "mcp__llm__ask",
            {"model": "tiny"},
            '{"error": {"type": "bad", "message": "The tiny model is not supported"}}',
            "`mcp__llm__ask` fails: The tiny model is not supported",
        ),
        (
            "mcp__box__run",
            {"language": "python"},
            "Exit code: 1\nstdout:\nloading\nstderr:\nKeyError: 'sku'",
            "`mcp__box__run` fails: KeyError: 'sku'",
        ),
    ],
)
def test_the_line_names_the_command_to_blame_and_the_reason(tool, given, output, summary):
    assert read(given, output, tool=tool).summary == summary


def test_pages_of_two_sites_that_are_not_found_are_two_failures():
    one, other = (
        read({"url": f"https://{site}.test/a"}, "Failed with status code 404", tool="WebFetch")
        for site in ("docs", "wiki")
    )
    assert one.signature != other.signature
