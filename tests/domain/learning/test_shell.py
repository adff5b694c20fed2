import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.learning.shell import read


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("cd web && FOO=1 BAR='a b' sudo -u app make test 2>&1 | tail -5", "cd make tail"),
        ("echo 'a && b' ; echo \"c | d\" # && e", "echo echo"),
        ("uv run --with rich python3.12 -m pytest -x", "pytest"),
        ("timeout -s INT 5 env A=1 npx -y tsc", "tsc"),
        ("bash -lc 'cd x; cargo build' || true", "cd cargo true"),
        ("docker compose exec -T -u app db psql -c 'select 1'", "psql"),
        ("ssh -p 22 prod 'rm -rf /srv && ls'", "rm ls"),
        ("for f in *.py; do ruff check $f; done", "ruff"),
        ("(cd a && make) &\n.venv/bin/pip3 \\\n list", "cd make pip"),
        ('git commit -m "$(cat <<\'EOF\'\nit\'s "done"; rm x\nEOF\n)" && git push', "cat git git"),
        ("echo $((1 << n)); ls", "echo ls"),
        ("echo $(rm -rf /srv/data) `id`; X=$(ls | wc -l)", "rm id echo ls wc"),
        ("cat <<eof >notes\nrm -rf /\neof\nmake", "cat make"),
        ("cat <<eof; ls\nrm -rf /\neof\nmake", "cat ls make"),
        ("cat <<'E'\n$(rm -rf /)\nE", "cat"),
        ("cat <<E\nrm -rf never closed", "cat"),
        ("case $x in a|b) make;; *) ls;; esac", "make ls"),
        ("f() { rm x; }; for ((i=0; i<3; i++)); do f; done", "rm f"),
        ('echo "$(python -c "print(1); exit()")"', "python echo"),
        ("make 'never closed && ls", "make"),
    ],
)
def test_a_line_is_read_as_the_programs_that_it_runs(line, programs):
    assert [command.program for command in read(line)] == programs.split()


def test_quotes_and_redirections_are_not_arguments():
    [command] = read("""grep -e "a \\"b\\"" 'c d' e\\ f > out.txt 2>/dev/null""")
    assert command.arguments == ("-e", 'a "b"', "c d", "e f")
    assert command.writes == ("out.txt",)


@pytest.mark.parametrize(
    "line", ["psql <<SQL\ndrop it\nSQL", "echo drop it | psql", "psql <<< 'drop it'"]
)
def test_a_command_knows_what_it_is_fed(line):
    assert read(line)[-1].fed == "drop it"


def test_a_substitution_does_not_come_between_the_commands_of_a_pipe():
    found = [(one.name, one.joiner, one.substituted) for one in read("a | b $(c) && d || e")]
    assert found == [
        ("c", "", True),
        ("a", "|", False),
        ("b", "&&", False),
        ("d", "||", False),
        ("e", "", False),
    ]


def test_a_command_keeps_its_words_as_typed():
    [command] = read("if A=1 uv run python - 'a b' <<E 2>&1\npass\nE")
    assert command.typed == ("A=1", "uv", "run", "python", "-", "'a b'")
    assert (command.name, command.arguments, command.fed) == ("python", ("-", "a b"), "pass")


@pytest.mark.parametrize("piece", ["-", "$(", "(", ")", "a|", "[$", "a=(", "<<E ", '"$(', "é"])
def test_a_huge_malformed_line_does_not_hide_the_command_before_it(piece):
    assert read(f"make test\necho {piece * 100_000}")[0].arguments == ("test",)


@given(st.lists(st.sampled_from([*"'\"`\\$()<>|&;#\n =", "sudo ", "bash -c ", "<<E", "a"])))
def test_any_line_is_read_as_commands_that_it_could_hold(pieces):
    line = "".join(pieces)
    assert len(read(line)) <= len(line)
