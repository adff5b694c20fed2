import itertools
import subprocess

import pytest


class Repositories:
    """Real git repositories below the home folder, and what an agent is told in them."""

    def __init__(self, home, hook):
        self._home, self._hook, self._numbers = home, hook, itertools.count()

    def git(self, folder, *arguments):
        folder.mkdir(parents=True, exist_ok=True)
        command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def commit(self, folder, message=None):
        self.git(folder, "add", "-A")
        self.git(folder, "commit", "--allow-empty", "-m", message or f"Step {next(self._numbers)}")
        return self.git(folder, "rev-parse", "HEAD")

    def init(self, name, remote=None, commits=1):
        folder = self._home / name
        self.git(folder, "init", "-b", "main")
        for _ in range(commits):
            self.commit(folder)
        if remote:
            self.git(folder, "remote", "add", "origin", remote)
        return folder

    def clone(self, source, name, remote=None, *options):
        self.git(self._home, "clone", *options, source, name)
        if remote:
            self.git(self._home / name, "remote", "set-url", "origin", remote)
        return self._home / name

    async def say(self, service, folder, text="use pnpm instead of npm"):
        session = f"s{next(self._numbers)}"
        await self._hook(
            service, "UserPromptSubmit", session_id=session, cwd=str(folder), prompt=text
        )
        await service.status(wait=True)

    async def told(self, service, folder):
        session = f"s{next(self._numbers)}"
        told = await self._hook(service, "SessionStart", session_id=session, cwd=str(folder))
        await service.status(wait=True)
        return told

    async def projects(self, service):
        await service.status(wait=True)
        return (await service.request("projects"))["projects"]

    async def questions(self, service):
        items = (await service.request("pending"))["items"]
        return [item for item in items if item["type"] == "project"]


@pytest.fixture
def repos(home, hook):
    return Repositories(home, hook)
