"""Setting a server up, and all that can be wrong with one."""

import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
import trio

from riffle.base.errors import RiffleError
from riffle.messages.sync import Outgoing, Removed, SyncCursors, SyncRecord

from .postgres import PASSWORD


def problem_in(done, status=1):
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1), done.stderr
    return done.stderr


def test_from_an_empty_database_to_a_shared_rule(postgres, passwords, riffle, home):
    database = postgres.new_database("ana", "ben")
    init = "sync", "init", postgres.url("owner", database), "--member", "ana"
    assert "Made the schema" in riffle(*init).stdout
    assert riffle.json(*init, "--member", "ben")["members"] == ["ana", "ben", "owner"]
    id = riffle.json("remember", "Use pnpm instead of npm")["memory"]
    joined = riffle("sync", "join", postgres.url("ana", database)).stdout
    assert joined.index("will send 1 rule, 0 statements") < joined.index("Joined.")
    riffle("share", id, "--to", "team")
    assert "Waiting to be sent: nothing" in riffle("sync", "now").stdout
    bens = {"RIFFLE_HOME": str(home / "ben")}
    try:
        riffle("sync", "join", postgres.url("ben", database), env=bens)
        assert riffle.json("sync", "now", env=bens)["from_teammates"] == 1
        assert "ana" in riffle("rules", env=bens).stdout
        assert "1. ana " in riffle("recall", "pnpm", "--team", env=bens).stdout
    finally:
        riffle("stop", env=bens)


def test_a_password_is_used_and_never_kept(team, riffle, riffle_home, home, monkeypatch):
    monkeypatch.setenv("PGPASSFILE", str(home / "none"))
    url = team.url("ana")
    assert "PGPASSWORD" in problem_in(riffle("sync", "join", url))
    for given in (url.replace("@", f":{PASSWORD}@"), f"{url}?password={PASSWORD}"):
        assert PASSWORD not in problem_in(riffle("sync", "join", given), 2)
    assert riffle("sync", "join", url, env={"PGPASSWORD": PASSWORD}).returncode == 0
    assert riffle.json("sync", "now")["problem"] is None
    riffle("export", riffle_home / "export.jsonl")
    riffle("stop")
    files = [path for path in riffle_home.rglob("*") if path.is_file()]
    assert riffle_home / "export.jsonl" in files
    assert [path for path in files if PASSWORD.encode() in path.read_bytes()] == []


def test_status_and_doctor_name_a_wrong_url_and_a_lost_connection(team, riffle):
    def causes():
        doctor = [one for one in riffle("doctor").stdout.splitlines() if "sync" in one]
        return riffle.json("sync", "status")["problem"], " ".join(doctor)

    problem_in(riffle("sync", "join", team.url("ana") + "_mistyped"))
    assert all("does not exist" in cause for cause in causes())
    cable = team.cable()
    riffle("sync", "join", team.url("ana", cable.port))
    assert causes()[0] is None
    cable.state = "cut"
    assert all("cannot connect" in cause for cause in causes())
    assert riffle("remember", "Work goes on").returncode == 0
    assert "cannot connect" in problem_in(riffle("sync", "now"))
    cable.state = "up"
    assert causes()[0] is None


def test_init_names_what_is_missing_and_leaves_nothing(postgres, passwords):
    from riffle.storage.postgres.setup import initialise

    bare, ready = postgres.new_database("ana", has_pgvector=False), postgres.new_database()
    for url, members, cause in [
        (postgres.url("owner", bare), [], "superuser may add the pgvector"),
        (postgres.url("ana", ready), [], "database's owner"),
        (postgres.url("owner", ready), ['ana"; DROP', "ana"], "has no role"),
        ("mysql://elsewhere", [], "no PostgreSQL URL"),
    ]:
        with pytest.raises(RiffleError, match=cause):
            initialise(url, members)
    assert initialise(postgres.url("owner", ready), [])["previous_version"] == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("UPDATE riffle.schema_version SET version = 2", "version 2.* is 1; upgrade Riffle"),
        ("UPDATE riffle.schema_version SET version = 0", "must run `riffle sync init URL` again"),
        ("REVOKE USAGE ON SCHEMA riffle FROM ana", "privilege is missing.*--member ana"),
        ("REVOKE UPDATE ON riffle.records FROM ana", "privilege is missing"),
        ("DROP EXTENSION vector CASCADE", "lacks the pgvector extension"),
        ("DROP SCHEMA riffle CASCADE", "no Riffle schema"),
    ],
)
async def test_a_server_that_cannot_be_used_is_refused_with_the_cause(
    team, autojump_clock, damage, cause
):
    async with team.machines("ana") as (laptop,):
        await team.agree(laptop)
        team.sql("admin", damage)
        await laptop.say("Kept for later")
        for ask in (laptop.join, lambda: laptop.request("sync_now")):
            with pytest.raises(RiffleError, match=cause):
                await ask()
        status = await laptop.request("sync_status")
        assert status["problem"].count("\n") == 0
        assert status["unsent"]["statements"] == 1


def test_an_older_client_does_not_set_up_a_newer_schema(team):
    from riffle.storage.postgres.setup import initialise

    team.sql("owner", "UPDATE riffle.schema_version SET version = 2")
    with pytest.raises(RiffleError, match="upgrade Riffle"):
        initialise(team.url("owner"), [])


def test_a_push_cannot_commit_ahead_of_one_that_began_before_it(team):
    from riffle.storage.postgres.exchange import poll, pull, push
    from riffle.storage.postgres.server import Server

    def one(key):
        return Outgoing([SyncRecord(key, Removed())], [], SyncCursors(), is_last=False)

    slow, fast, reader, other = (Server(team.url(role)) for role in ("ana", "ana", "ana", "ben"))
    answers = []
    second = threading.Thread(target=lambda: answers.append(push(fast, 0, one("second"))))
    with closing(slow), closing(fast), closing(reader), closing(other):
        with slow.transaction():
            first = push(slow, 0, one("first"))
            second.start()
            while second.is_alive() and not team.sql(
                "admin", "SELECT 1 FROM pg_locks WHERE NOT granted"
            ):
                time.sleep(0.01)
            assert poll(reader, 0).version == 0
            assert push(other, 0, one("a teammate is not held up"))
        second.join()
        assert answers == [None]
        push(fast, first, one("second"))
        assert [record.key for record in pull(reader, 0)[0]] == ["first", "second"]


async def test_a_silent_network_holds_up_nothing_else(team, monkeypatch):
    monkeypatch.setattr("riffle.actors.sync.exchange.BRIEF_SECONDS", 2)
    async with team.machines("ana") as (laptop,):
        await laptop.request("sync_now")
        laptop.cable.state = "silent"
        await laptop.say("Use pnpm instead of npm")
        assert (await laptop.recall("pnpm"))["hits"]
        await laptop.status(wait=True)
        while not (problem := (await laptop.status())["sync"]["problem"]):  # noqa: ASYNC110
            await trio.sleep(0.1)
        assert "no answer in 2 s" in problem
        laptop.cable.state = "up"
        await laptop.request("sync_now")
        assert "pnpm" in team.everything()


def test_without_the_extra_sync_says_what_to_install_and_the_rest_works(riffle, home):
    (home / "lacking").mkdir()
    Path(home, "lacking/psycopg.py").write_text("raise ModuleNotFoundError('psycopg')")
    lacking = {"PYTHONPATH": str(home / "lacking")}
    for command in (["status"], ["join", "postgresql:///team"], ["init", "postgresql:///team"]):
        assert "riffle-memory[sync]" in problem_in(riffle("sync", *command, env=lacking))
    assert riffle("remember", "Deploys go out on Tuesdays", env=lacking).returncode == 0
    assert {one["state"] for one in riffle.json("status", env=lacking)["actors"]} == {"running"}


def test_a_service_that_has_joined_nothing_loads_no_driver():
    script = "import sys, riffle.service; sys.exit('psycopg' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", script]).returncode == 0
