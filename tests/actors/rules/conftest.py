import itertools
import subprocess

import pytest


class Project:
    """A repository, with the person and the agents who work in it."""

    def __init__(self, service, hook, folder):
        self.service, self._hook, self.folder = service, hook, folder
        self._sessions = (f"session-{number}" for number in itertools.count())
        subprocess.run(["git", "init", "-q", folder], check=True)

    async def say(self, text, **fields):
        """The id of the first rule in a prompt, which is in a session of its own by default."""
        fields.setdefault("session", next(self._sessions))
        prompt = {"type": "prompt", "text": text, "cwd": str(self.folder), **fields}
        return (await self.service.inject(prompt))[0]["memory"]

    async def remember(self, text, **fields):
        return (await self.service.remember(text, project=str(self.folder), **fields))["memory"]

    async def hook(self, event, session=None, **payload):
        await self.service.status(wait=True)
        session = session or next(self._sessions)
        return await self._hook(
            self.service, event, session_id=session, cwd=str(self.folder), **payload
        )

    async def briefing(self, session=None):
        return await self.hook("SessionStart", session, source="startup")

    async def warning(self, command, session=None):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return await self.hook("PreToolUse", session, tool_use_id=next(self._sessions), **call)

    async def states(self):
        found = await self.service.request("rules", project=str(self.folder), all=True)
        return {rule["id"]: rule["state"] for rule in found["rules"]}

    async def pending(self, type):
        await self.service.status(wait=True)
        return [i for i in (await self.service.request("pending"))["items"] if i["type"] == type]

    async def decide(self, verb, item, **fields):
        return await self.service.request(verb, filenames=[item["filename"]], **fields)

    async def recalled(self, query):
        await self.service.status(wait=True)
        found = await self.service.recall(query, cwd=str(self.folder), here_only=True)
        return [hit["text"].partition("\n")[0] for hit in found["hits"]]


@pytest.fixture
def shop(service, hook, home):
    return Project(service, hook, home / "shop")


@pytest.fixture
def blog(service, hook, home):
    return Project(service, hook, home / "blog")
