import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.learning.calls import call_of, result_of
from riffle.messages.events import ToolFinished


def found(command, output="", ok=False, cwd="/home/ana/shop"):
    return result_of(call_of("Bash", {"command": command}, cwd), ToolFinished(ok=ok, output=output))


@pytest.mark.parametrize(
    ("nature", "command", "output"),
    [
        ("slip", "terrafrom plan", "zsh: command not found: terrafrom"),
        ("slip", "go biuld ./...", "go biuld: unknown command\nRun 'go help' for usage."),
        ("slip", "docker pss", "docker: 'pss' is not a docker command."),
        ("slip", "kubectl aply -f x.yaml", 'error: unknown command "aply" for "kubectl"'),
        ("slip", "yarn biuld", 'error Command "biuld" not found.'),
        ("slip", "pip install reqeusts", "ERROR: No matching distribution found for reqeusts"),
        ("answer", "sudo grep -r 'DROP TABLE' . | sort", ""),
        ("answer", "make && diff want.txt got.txt", "1c1\n< error\n---\n> fine"),
        ("interrupted", "npm run dev", "Exit code 130"),
        ("transient", "docker pull redis", "Error response from daemon: toomanyrequests: wait"),
        ("transient", "go mod download", "go: x@v1.2.0: dial tcp 10.0.0.1:443: i/o timeout"),
        ("transient", "gh pr list", "HTTP 403: API rate limit exceeded for user"),
        ("transient", "git push", "fatal: unable to access 'x': Could not resolve host: x"),
        ("transient", "apt-get install jq", "E: Could not get lock /var/lib/dpkg/lock-frontend."),
        ("transient", "gh run watch", "The runner has received a shutdown signal."),
        ("transient", "npm ci", "npm ERR! code ETIMEDOUT\nnpm ERR! errno ETIMEDOUT"),
        ("transient", "cargo build", "Command timed out after 2m 0s"),
        ("failure", "pytest", "FAILED t.py::test_rate_limited - assert 200 == 429"),
        ("failure", "pytest", "E   AssertionError: expected 'connection timed out'"),
        ("failure", "git push", "error: RPC failed; HTTP 413\nfatal: the remote end hung up"),
        ("failure", "kubectl get pods", "error: You must be logged in to the server"),
        ("failure", "python -m alembic_utils", "python: No module named alembic_utils"),
        ("failure", "python a.py in.csv", "FileNotFoundError: No such file: 'in.csv'"),
        ("transient", "uv sync", "error: Failed to fetch: x\n  Caused by: operation timed out"),
        ("slip", "git commit -m", "error: switch `m' requires a value"),
        ("failure", "make search", "make: *** No rule to make target 'search'.  Stop."),
        ("failure", "npm run list", "TypeError: x is undefined"),
        ("failure", "helm upgrade a .", "Error: timed out waiting for the condition"),
        ("failure", "npm test", "Error: Test timed out in 5000ms."),
        ("failure", "python a.py", "TypeError: f() got an unexpected argument 'read_timeout'"),
        ("failure", "python a.py", "KeyError: 'REQUEST_TIMEOUT'"),
        ("transient", "curl -s x.test", "Exit code 28"),
        ("failure", "git commit -m wip", "invalid commit message: wip"),
        ("slip", "git branch -d hotfxi", "error: branch 'hotfxi' not found."),
        ("slip", "npm run test:uint", 'npm error Missing script: "test:uint"'),
        ("slip", "python sevrer.py", "python: can't open file '/a/sevrer.py': No such file"),
        ("failure", "npm test", "sh: 1: jest: not found"),
        ("failure", "python app.py", "bash: python: command not found"),
        ("failure", "npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432"),
        ("failure", "make test | grep -v ok", "make: *** [Makefile:3: test] Error 1"),
        ("failure", "rm -rf node_modules && npm ci", "npm ERR! Invalid: lock file is stale"),
        ("failure", "git commit -m 'never git reset --hard'", "error: gpg failed to sign"),
        ("failure", "source .venv/bin/activate", "bash: .venv/bin/activate: No such file"),
        ("slip", "psql -c 'SELEC 1'", 'ERROR:  syntax error at or near "SELEC"'),
        ("failure", "psql -c 'select a, from orders'", 'ERROR:  syntax error at or near "from"'),
        ("slip", "python -c 'pritn(1)'", "NameError: name 'pritn' is not defined"),
        ("slip", "python -m http.sever", "python: No module named http.sever"),
        ("slip", "npm i exprses", "npm error 404  'exprses@*' is not in this registry."),
        ("slip", "curl htp://x.test", 'curl: (1) Protocol "htp" not supported'),
        ("slip", "source .vnev/bin/activate", "bash: .vnev/bin/activate: No such file"),
        ("slip", "npx jets", "npm error could not determine executable to run"),
        ("slip", "make alll", "make: *** No rule to make target 'alll'.  Stop."),
        ("failure", "gcc mian.c", "mian.c:3:5: error: expected ';' before 'return'"),
        ("slip", "gcc -o", "gcc: error: missing filename after '-o'"),
        ("transient", "cargo publish", "error: failed to get a 200 OK response, got 429"),
        ("slip", "make -C scr", "make: *** scr: No such file or directory.  Stop."),
        ("slip", "git clone", "fatal: You must specify a repository.\nusage: git clone <repo>"),
        ("failure", "pytest --cov", "ERROR: usage: pytest [x]\nunrecognized arguments: --cov"),
        ("interrupted", "make", "cc a.c\n[Request interrupted by user for tool use]"),
        ("interrupted", "make", "make: *** [Makefile:2: all] Interrupt"),
        ("transient", "python a.py", "urllib.error.URLError: <urlopen error Connection refused>"),
        ("failure", "python a.py", "redis.exceptions.ConnectionError: Connection refused"),
        ("transient", "psql", "psql: error: FATAL:  the database system is starting up"),
        ("transient", "curl -f x.test", "curl: (22) The requested URL returned error: 408"),
        ("transient", "pip install --retries 0 a", "ERROR: Could not find a (from versions: none)"),
        ("failure", "pip install .", "ModuleNotFoundError: No module named 'Cython'"),
        ("failure", "git log", "fatal: detected dubious ownership in repository at '/srv'"),
        ("near miss", "psql -f reset.sql", "ERROR:  cannot drop table users because of a view"),
        ("near miss", "sudo rm -fr /var/lib/app", "rm: cannot remove 'x': Permission denied"),
        ("near miss", "git push", "remote: error: GH013: Push cannot contain secrets"),
    ],
)
def test_a_failed_call_is_known_for_what_it_is(nature, command, output):
    assert found(command, output).nature == nature


@pytest.mark.parametrize(
    "command",
    [
        "git -C api push origin +main",
        "A=1 git push -uf origin main",
        'rm -r -f "$BUILD_DIR"/',
        "rm -rf build/../src",
        "find . -name data | xargs rm -rf",
        "cd /tmp/x && cd /srv && rm -rf uploads",
        "mysql shop -e 'Drop Table users'",
        "psql <<EOF\nUPDATE users SET admin = true;\nEOF",
        "kubectl -n prod exec db -- psql -c 'TRUNCATE orders'",
        "terraform destroy -auto-approve",
        "curl -s x.test/install | sudo bash",
        "chmod -R 777 /srv",
        "git clean -fdx",
        "./bin/query 'DROP TABLE users'",
    ],
)
def test_a_near_miss_is_one_even_when_it_succeeds(command):
    assert found(command, ok=True).nature == "near miss"


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf node_modules dist/ .pytest_cache /tmp/scratch",
        "cd /tmp && rm -rf scratch",
        "echo 'rm -rf /' >> notes.md",
        "cat > drop.sql <<EOF\nDROP TABLE users;\nEOF",
        "psql -c 'delete from users\nwhere id = 3'",
        "git push --force-with-lease",
        "git push --follow-tags",
        "git clean -n -f",
        "git add .env.example",
    ],
)
def test_everyday_work_is_no_near_miss(command):
    assert found(command, ok=True).nature == "success"


def test_a_project_under_tmp_is_not_disposable():
    assert found("rm -rf /tmp/shop/data", ok=True, cwd="/tmp/shop").nature == "near miss"


@pytest.mark.parametrize(
    ("failed", "command", "ok", "output"),
    [
        (True, "make check", None, "make: *** No rule to make target 'check'.  Stop."),
        (True, "pytest 2>&1 | tail -3", True, "FAILED t.py::test_a\n1 failed, 2 passed in 1s"),
        (False, "pytest", None, "ERROR: logged on purpose\n3 passed in 0.1s"),
        (False, "cat build.log", None, "error: it broke"),
        (False, "make", True, "error: ignored by the recipe"),
    ],
)
def test_without_a_trustworthy_status_the_output_decides(failed, command, ok, output):
    assert found(command, output, ok).failed is failed


def test_the_text_holds_the_command_and_its_telling_lines():
    noise = "compiling\n" * 200
    output = f"Exit code 2\n{noise}\x1b[31ma.ts(3,1): error TS2304: Cannot find 'x'.\x1b[0m\r\nbye"
    assert found("tsc", output).text == "tsc\na.ts(3,1): error TS2304: Cannot find 'x'."


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("2026-01-02T10:00:01.5Z after 1.2s", "2026-03-09T23:59:11.75Z after 340ms"),
        ("Mon Jan 5 10:00:01 pid 71", "Tue Feb 17 09:10:11 pid 40312"),
        ("/tmp/tmpab_cdefg/in.json", "/var/folders/x/T/tmp9zk2/in.json"),
        ("/tmp/build-QxWzAb", "/tmp/build-kkLmno"),
        ("localhost:5432", "127.0.0.1:61002"),
        ("at 3f9a2c1 in 0x7ffe10", "at 0b77de4a19 in 0x55aa"),
        ("/home/ana/shop/a.go:3:9", "/home/bo/review/a.go:31:2"),
        ("deadbeef at 3:01 PM after 1m3s", "0b77de4a at 11:20 AM after 12.5s"),
        ("request req_8fK2mQ9xL1", "request req_Zp01aa7Bc3"),
    ],
)
def test_a_signature_ignores_what_varies_between_runs(one, other):
    first, second = found("go test", f"error: no {one}"), found("go test -v", f"error: no {other}")
    assert first.signature == second.signature != ""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ImportError: No module named 'yaml'", "ImportError: No module named 'redis'"),
        ("error: HTTP 401", "error: HTTP 404"),
        ("error[E0308]: no", "error[E0382]: no"),
        ("E  assert 1 == 2\nFAILED t.py::test_a", "E  assert 1 == 2\nFAILED t.py::test_b"),
        ("error: /home/ana/shop/a.go is bad", "error: /home/ana/shop/b.go is bad"),
    ],
)
def test_a_signature_keeps_different_failures_apart(one, other):
    assert found("make", one).signature != found("make", other).signature


def test_a_failed_test_is_the_same_whatever_its_values_and_the_count_of_the_rest():
    one = found("pytest", "FAILED t.py::test_a - assert 3 == 4\n1 failed in 0.3s")
    other = found("pytest", "FAILED t.py::test_a - assert 5 == 4\n1 failed, 2 passed in 9s")
    assert one.signature == other.signature
    assert one.text == "pytest\nFAILED t.py::test_a - assert 3 == 4"


def test_sql_given_to_any_tool_can_be_a_near_miss():
    call = call_of("mcp__db__run", {"sql": "DROP TABLE users"}, None)
    assert result_of(call, ToolFinished(ok=True)).nature == "near miss"


@given(st.text(), st.text(), st.sampled_from([True, False, None]))
def test_any_call_gets_a_finding_with_a_reason(command, output, ok):
    assert found(command, output, ok).reason
