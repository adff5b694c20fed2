import pytest

from .agents import PROGRAMS, ClaudeCode, Codex, Gemini, OpenCode
from .model_server import ModelServer

AGENTS = {agent.name: agent for agent in (ClaudeCode, Codex, Gemini, OpenCode)}


@pytest.fixture(autouse=True)
def _needs_the_programs():
    if not PROGRAMS:
        pytest.skip("`make test-hosts` installs the real programs and runs this")


@pytest.fixture(params=AGENTS)
def agent(request, home):
    """Each real agent, without Riffle. Narrow it with `parametrize("agent", …, indirect=True)`."""
    with ModelServer() as model:
        yield AGENTS[request.param](home, model)
        model.shutdown()
