"""Imported sessions, most of them from a folder that is gone."""

import json

import msgspec
import pytest

from riffle.adapters.hosts.transcripts import events_in

SHOP = "git@github.com:acme/shop.git"


def claude(folder, branch="main", command=None, output="", extra=()):
    common = {"sessionId": "s", "cwd": str(folder), "gitBranch": branch}
    use = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": output}
    contents = [("user", "use pnpm instead of npm"), ("assistant", [use]), ("user", [result])]
    records = [
        {"type": role, "uuid": f"u{number}", "message": {"content": content}, **common}
        for number, (role, content) in enumerate(contents if command else contents[:1])
    ]
    return [*records, *extra]


def codex(folder, **git):
    return [
        {"type": "session_meta", "payload": {"id": "c", "cwd": str(folder), "git": git}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": "use pnpm, not npm"}},
    ]


async def import_session(service, home, records):
    (file := home / "session.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    await service.inject(*(msgspec.json.encode(event).decode() for event in events_in(file)))
    await service.status(wait=True)


PULL = {"type": "pr-link", "sessionId": "s", "prUrl": "https://github.com/acme/shop/pull/7"}
EVIDENCE = {
    "remote": lambda gone, _: codex(gone, repository_url="https://x:tok@github.com/acme/shop"),
    "head": lambda gone, commit: codex(gone, commit_hash=commit),
    "pull request": lambda gone, _: claude(gone, extra=[PULL]),
    "push": lambda gone, _: claude(gone, "main", "git push", f"To {SHOP}\n   1a..2b  a -> a"),
    "commit": lambda gone, commit: claude(gone, "main", "git commit", f"[main {commit[:8]}] Go"),
    "renamed": lambda gone, commit: claude(
        gone, "main", "git commit && git push", f"[main {commit[:7]}] Go\nTo h.example:a/old.git\n"
    ),
    "branch": lambda gone, _: claude(gone, "fix/cart-total"),
}


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize("evidence", EVIDENCE)
async def test_a_session_finds_its_repository_now_or_when_it_appears(
    service, repos, home, evidence, is_known
):
    shop, blog = repos.init("shop", SHOP), repos.init("blog")
    repos.git(shop, "branch", "fix/cart-total")
    for folder in (shop, blog) if is_known else ():
        await repos.told(service, folder)
    await import_session(service, home, EVIDENCE[evidence](home / "tmp/a1", repos.commit(shop)))
    assert await repos.told(service, blog) == ""
    assert "pnpm" in await repos.told(service, shop)
    assert [one["name"] for one in await repos.projects(service)] == ["blog", "shop"]


@pytest.mark.parametrize(
    "gone", ["shop/.claude/worktrees/x", ".codex/worktrees/1a2b/shop", "worktrees/shop/a/b"]
)
@pytest.mark.parametrize("is_known", [True, False])
async def test_the_path_of_a_worktree_names_its_repository(service, repos, home, gone, is_known):
    shop = repos.init("shop")
    if is_known:
        await repos.told(service, shop)
    await import_session(service, home, claude(home / gone))
    assert "pnpm" in await repos.told(service, shop)


async def test_a_folder_that_only_looks_related_is_asked_about(service, repos, home):
    await repos.told(service, shop := repos.init("shop", SHOP))
    elsewhere = claude(home / "shop-v2", "main", f"cd {shop} && git push", f"To {SHOP}\n")
    await import_session(service, home, elsewhere)
    assert await repos.told(service, shop) == ""
    assert len(await repos.questions(service)) == 1


async def test_a_session_outside_git_stays_where_it_began(service, repos, home):
    (home / "notes/deep").mkdir(parents=True)
    first = claude(home / "notes", "")[0] | {
        "uuid": "first",
        "message": {"content": "tidy this up"},
    }
    await import_session(service, home, [first, *claude(home / "notes/deep", "")])
    assert [one["name"] for one in await repos.projects(service)] == ["notes"]
