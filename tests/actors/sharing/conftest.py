import itertools
import os
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from riffle.testing import open_service

from .postgres import Cable, Postgres, find_postgres, write_passwords

IS_REQUIRED = "RIFFLE_REQUIRE_POSTGRES" in os.environ
NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def postgres():
    if not (programs := find_spec("psycopg") and find_postgres()):
        (pytest.fail if IS_REQUIRED else pytest.skip)("needs PostgreSQL, pgvector and psycopg")
    server = Postgres(programs, fsync="off")
    yield server
    server.remove()


@pytest.fixture
def passwords(home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PGPASSFILE", write_passwords(home))


@pytest.fixture
def team(postgres, passwords, home, hook):
    team = Team(postgres, home, hook)
    yield team
    for cable in team.cables:
        cable.close()


class Team:
    """A database that admits `ana` and `ben`, and not `eve`."""

    def __init__(self, postgres, home, hook):
        from riffle.storage.postgres.setup import initialise

        self.postgres, self.home, self.hook, self.cables = postgres, home, hook, []
        self.database = postgres.new_database("ana", "ben", "eve")
        initialise(self.url("owner"), ["ana", "ben"])

    def url(self, role, port=None):
        return self.postgres.url(role, self.database, port)

    def cable(self):
        self.cables.append(Cable(self.postgres.port))
        return self.cables[-1]

    def sql(self, role, statement):
        with self.postgres.connect(role, self.database) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else cursor.rowcount

    def everything(self):
        """All that the server holds, as its superuser sees it."""
        tables = ("records", "shared", "feeds")
        return str([self.sql("admin", f"SELECT * FROM riffle.{table}") for table in tables])

    @asynccontextmanager
    async def machines(self, *roles, join=True, settings=None):
        async with AsyncExitStack() as stack:
            machines = []
            for role in roles:
                folder = self.home / f"{role}-{next(NUMBERS)}"
                service = await stack.enter_async_context(open_service(folder / "riffle", settings))
                machines.append(Machine(self, service, folder, role))
                if join:
                    await machines[-1].join()
            yield machines

    @staticmethod
    async def agree(*machines):
        """Plug each in, in this order, and go round until nothing is left to pass on."""
        for machine in machines * 3:
            machine.cable.state = "up"
            await machine.status(wait=True)
            await machine.request("sync_now")


class Machine:
    """A service, with its cable and its clone of `shop`."""

    def __init__(self, team, service, folder, role):
        self._team, self._service, self.folder = team, service, folder
        self.cable = team.cable()
        self.url, self.wiki = team.url(role, self.cable.port), Path(service.home.brain, "wiki")
        self.shop = self.clone("shop")

    def __getattr__(self, name):
        return getattr(self._service, name)

    def clone(self, name):
        folder = self.folder / name
        subprocess.run(["git", "init", "-q", folder], check=True)
        remote = ["remote", "add", "origin", f"https://git.example.invalid/acme/{name}"]
        subprocess.run(["git", "-C", folder, *remote], check=True)
        return str(folder)

    async def join(self, **fields):
        return await self.request("sync_join", url=self.url, cwd=self.shop, **fields)

    async def say(self, text, **fields):
        return (await self.remember(text, **{"project": self.shop} | fields))["memory"]

    async def learn(self, command="make check", fix="make test"):
        call = {"type": "tool_finished", "tool": "Bash", "cwd": self.shop}
        call["session"] = f"session-{next(NUMBERS)}"
        error = f"make: *** No rule to make target '{command.split()[-1]}'.  Stop."
        failed, _ = await self.inject(
            call | {"input": {"command": command}, "ok": False, "exit_code": 2, "output": error},
            call | {"input": {"command": fix}, "ok": True, "exit_code": 0},
        )
        return failed["memory"]

    async def texts(self, **flags):
        await self.status(wait=True)
        return sorted(one["text"] for one in (await self.list(limit=0, **flags))["memories"])

    async def rules(self):
        found = await self.request("rules", project=self.shop)
        return sorted(rule["text"] for rule in found["rules"])

    async def pending(self, type):
        await self.status(wait=True)
        items = (await self.request("pending"))["items"]
        return [item["filename"] for item in items if item["type"] == type]

    async def told(self, command=None, cwd=None):
        await self.status(wait=True)
        fields = {"session_id": f"session-{next(NUMBERS)}", "cwd": cwd or self.shop}
        if command is None:
            return await self._team.hook(self, "SessionStart", source="startup", **fields)
        fields |= {"tool_name": "Bash", "tool_input": {"command": command}}
        return await self._team.hook(self, "PreToolUse", tool_use_id=f"c{next(NUMBERS)}", **fields)

    def pages(self):
        return {str(p.relative_to(self.wiki)): p.read_text() for p in self.wiki.rglob("*.md")}
