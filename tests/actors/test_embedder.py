"""Recall with the real model, through the whole service."""

import json
import random
import subprocess

import pytest
import trio

from riffle.adapters.model.files import locate
from riffle.adapters.model.process import ModelProcess
from riffle.domain.search import candidates
from riffle.testing import open_service

DEPLOYS = "Deploys go out on Tuesdays"
SHIPPING = "when do we ship to production"


def lay_model(folder, model_name, **pooling):
    (folder / "1_Pooling").mkdir(parents=True)
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    for name in ("tokenizer.json", "onnx"):
        (folder / name).symlink_to(locate(model_name) / name)
    return str(folder)


async def texts(service, query, **flags):
    return [hit["text"] for hit in (await service.recall(query, **flags))["hits"]]


async def test_meaning_finds_what_words_do_not_and_nothing_where_nothing_fits(
    autojump_clock, riffle_home, model_name
):
    manual = "Each form is stamped, copied and filed by the clerk. " * 300
    manual += "A puppy needs a walk and a bowl of water every morning."
    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        for text in (DEPLOYS, manual, "数据库迁移必须先在测试环境执行", "The report is a bore"):
            await service.remember(text)
        assert (await service.status(wait=True))["model"] == model_name
        assert await texts(service, SHIPPING) == [DEPLOYS]
        assert await texts(service, "how to look after a dog") == [manual]
        for irrelevant in ("recipe for banana bread", "今天天气怎么样", "resort"):
            assert await texts(service, irrelevant) == []


async def test_the_model_is_unloaded_when_idle_and_comes_back_for_a_save_or_a_query(
    autojump_clock, riffle_home, model_name
):
    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        await service.status(wait=True)
        await trio.sleep(400)
        await service.remember(DEPLOYS)
        await service.status(wait=True)
        await trio.sleep(400)
        assert len(service.logged("model_unloaded")) == 2
        assert (await service.recall("deploys", patience=0))["keywords_only"]
        assert await texts(service, SHIPPING) == [DEPLOYS]


async def test_without_its_model_riffle_says_so_and_catches_up_later(
    autojump_clock, riffle_home, tmp_path, model_name
):
    async with open_service(riffle_home, {"model": {"name": str(tmp_path / "model")}}) as service:
        await service.remember(DEPLOYS)
        assert (await service.status(wait=True))["model"] is None
        assert await texts(service, "deploys") == [DEPLOYS]
        [insight] = (await service.request("insights"))["observations"]
        assert "does not exist" in insight["message"]

        lay_model(tmp_path / "model", model_name)
        await trio.sleep(20)
        await service.status(wait=True)
        assert await texts(service, SHIPPING) == [DEPLOYS]
        assert (await service.request("insights"))["observations"] == []
        assert service.logged("actor_crashed") == []


async def test_a_new_model_never_meets_the_old_ones_vectors(
    autojump_clock, riffle_home, tmp_path, model_name
):
    async def meaning(service):
        [hit] = (await service.recall(DEPLOYS, explain=True))["hits"]
        return hit["explain"]["meaning"]

    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        await service.remember(DEPLOYS)
        await service.status(wait=True)
    other = lay_model(tmp_path / "model", model_name, pooling_mode_max_tokens=True)
    async with open_service(riffle_home, {"model": {"name": other}}) as service:
        with service.stalled("memory"):
            assert await meaning(service) == pytest.approx(6)  # as guessed from the words
        await service.status(wait=True)
        assert await meaning(service) == pytest.approx(10, abs=0.05)


async def test_an_embedder_that_crashes_leaves_no_memory_without_its_vector(
    autojump_clock, riffle_home, model_name
):
    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        await service.status(wait=True)
        filler = [{"type": "statement", "text": f"Shelf {n} holds jam"} for n in range(80)]
        await service.inject(*filler, {"type": "statement", "text": DEPLOYS})
        service.crash("embedder")
        await service.status(wait=True)
        assert await texts(service, SHIPPING, min_score=0, limit=1) == [DEPLOYS]


async def test_a_store_too_large_to_compare_whole_is_still_searched_by_meaning(
    autojump_clock, riffle_home, model_name, monkeypatch
):
    monkeypatch.setattr(candidates, "EXACT_COSINES", 8)
    monkeypatch.setattr(candidates, "SEEDS", 4)
    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        for n in range(40):
            await service.remember(DEPLOYS if n == 20 else f"Shelf {n} holds jam")
        await service.status(wait=True)
        assert await texts(service, SHIPPING, limit=1, min_score=0) == [DEPLOYS]


async def test_a_model_whose_process_is_killed_comes_back(
    autojump_clock, riffle_home, model_name, monkeypatch
):
    started = []

    class Noted(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Noted)
    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        await service.status(wait=True)
        started[0].kill()
        await service.remember(DEPLOYS)
        assert await texts(service, "deploys") == [DEPLOYS]
        await trio.sleep(20)
        assert await texts(service, SHIPPING) == [DEPLOYS]
        assert service.logged("actor_crashed") == []
    assert all(process.returncode is not None for process in started)


async def test_restatements_show_once_and_of_two_that_contradict_the_newer_is_first(
    autojump_clock, riffle_home, model_name
):
    settings = {"model": {"name": model_name}, "recurrence": {"enabled": True}}
    old, new = (f"The staging server listens on port {port}" for port in (8080, 9090))
    async with open_service(riffle_home, settings) as service:
        for session in "abc":
            await service.remember("Always run the linter before you commit", session=session)
        ids = [(await service.remember(text, session=text))["memory"] for text in (old, new)]
        await service.status(wait=True)

        [hit] = (await service.recall("linter"))["hits"]
        assert (hit["session"], hit["restatements"]) == ("a", 2)
        hits = (await service.recall(old))["hits"]
        assert [(hit["text"], hit["contradicts"]) for hit in hits] == [
            (new, ids[:1]),
            (old, ids[1:]),
        ]


async def test_the_first_query_after_a_start_finds_what_was_just_remembered(
    riffle_home, model_name
):
    locate(model_name)
    async with open_service(riffle_home) as service:
        await service.remember(DEPLOYS)
    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        assert await texts(service, SHIPPING) == [DEPLOYS]


async def test_vectors_come_newest_first_after_statements_and_status_counts_them(
    autojump_clock, riffle_home, model_name, monkeypatch
):
    embedded, embed = [], ModelProcess.embed

    async def slowly(self, texts):
        await trio.sleep(10)
        embedded.extend(texts)
        return await embed(self, texts)

    monkeypatch.setattr(ModelProcess, "embed", slowly)
    years = random.Random(0).sample(range(1971, 2021), 50)
    async with open_service(riffle_home) as service:
        await service.inject(
            {"type": "statement", "text": DEPLOYS, "at": "1970-06-01T00:00:00Z"},
            *({"type": "turn", "text": f"{n}", "at": f"{n}-01-01T00:00:00Z"} for n in years),
        )
    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        await trio.sleep(15)
        assert (await service.status())["embedding"] == {"done": 32, "total": 51, "seconds_left": 6}
        assert (await service.status(wait=True))["embedding"] is None
    assert embedded == [DEPLOYS, *map(str, sorted(years, reverse=True))]


async def test_a_routine_prompt_gets_no_passage_but_one_about_its_subject_does(
    autojump_clock, riffle_home, model_name, home, hook
):
    notes = {
        "tests.md": "# Run the tests in Docker\n\nTo run the tests on Fedora, use a container.",
        "vacuum.md": "# VACUUM\n\nSQLite needs twice the database's size in disk space to vacuum.",
    }
    async with open_service(riffle_home, {"model": {"name": model_name}}) as service:
        for name, text in notes.items():
            (home / name).write_text(text)
            await service.inject({"type": "file_changed", "path": str(home / name)})
        await service.status(wait=True)

        async def told(prompt):
            return str(await hook(service, "UserPromptSubmit", prompt=prompt, session_id=prompt))

        assert await texts(service, "run the tests") == [notes["tests.md"]]
        assert "Fedora" not in await told("run the tests")
        assert "twice" in await told("sqlite ran out of disk space during a vacuum")
