"""Drives each real agent program in a temporary home, against the scripted model."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from riffle.adapters.hosts import packages

from .model_server import PARENT, SUBAGENT, SUMMARY, Call, Say

PROGRAMS = os.environ.get("HOST_PROGRAMS", "")
CHECKOUT = Path(__file__).parents[2]


class Agent:
    """One host. A subclass knows its settings, its command line and the names of its tools."""

    name = program = ""
    files: tuple[str, ...] = ()

    def __init__(self, home, model):
        self.home, self.model, self.project = home, model, home / "shop"
        (home / "tmp").mkdir()
        subprocess.run(["git", "init", "-q", self.project], check=True)
        # Built from nothing, so that no real key or setting can reach the program.
        self.environment = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": os.pathsep.join([PROGRAMS, sysconfig.get_path("scripts"), os.environ["PATH"]]),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "RIFFLE_HOOK_WAIT": "4",  # so that a busy machine changes no result
        }
        self.write(".local/share/riffle/config.toml", '[model]\nname = "none"\n')
        self.configure()

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def execute(self, *argv, input=""):
        done = subprocess.run(
            argv,
            input=input,
            cwd=self.project,
            env={**self.environment, "PWD": str(self.project)},
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        self.shown = done.stdout + done.stderr
        return done.stdout

    def riffle(self, *arguments):
        return json.loads(self.execute("riffle", *arguments, "--json"))

    def run(self, *steps, prompt="Tidy the cart", subagent=(), resume=False, options=()):
        """One turn. Returns the body of each request that the main agent made."""
        self.model.play(steps, subagent)
        self.execute(self.program, *self.arguments(f"{prompt} {PARENT}", resume, options))
        return self.model.requests[PARENT]

    def finish_subagent(self):
        return Say()

    def install_plugin(self):
        """From a copy of the committed files, which is what a clone would hold."""
        clone = self.home / "clone"
        for name in packages.files():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, clone / name)
        for command in self.plugin_commands:
            self.execute(self.program, *(word.format(clone) for word in command.split()))


class ClaudeCode(Agent):
    name, program = "claude-code", "claude"
    files = (".claude/settings.json",)
    plugin_commands = ("plugin marketplace add {}", "plugin install riffle@riffle")
    command_prefix, server = "/riffle:", "riffle"

    def install_plugin(self):
        super().install_plugin()
        self.server = "plugin_riffle_riffle"

    def configure(self):
        allowed = ["Bash", "Agent", "mcp__riffle", "mcp__plugin_riffle_riffle"]
        self.write(self.files[0], {"permissions": {"defaultMode": "default", "allow": allowed}})
        self.environment |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "sk-ant-made-up",
            "CLAUDE_CODE_TMPDIR": self.environment["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
        }

    def arguments(self, prompt, resume, options):
        return [*options, *["-c"] * resume, "-p", prompt]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def recall(self, query):
        return Call(f"mcp__{self.server}__brain_recall", {"query": query})

    def delegate(self):
        task = {"description": "Help", "subagent_type": "general-purpose", "prompt": SUBAGENT}
        return [Call("Agent", {**task, "run_in_background": False})]

    def after_compaction(self):
        self.run()
        self.model.play([Say(SUMMARY)])
        self.execute("claude", "-c", "-p", "/compact")
        return self.run(resume=True)[-1]


class Codex(Agent):
    name, program = "codex", "codex"
    files = (".codex/config.toml",)
    plugin_commands = ("plugin marketplace add {}", "plugin add riffle@riffle")
    command_prefix = "$riffle:"
    trust = ("--dangerously-bypass-hook-trust",)

    def configure(self):
        settings = f"""\
model_provider = "mock"
check_for_update_on_startup = false
features = {{ daemon_auto_start = false, daemon_updates = false }}
analytics = {{ enabled = false }}
feedback = {{ enabled = false }}

[model_providers.mock]
name = "mock"
base_url = "{self.model.url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects."{self.project}"]
trust_level = "trusted"
"""
        self.write(self.files[0], settings)
        self.environment["MOCK_KEY"] = "made-up"

    def arguments(self, prompt, resume, options):
        last = ["resume", "--last"] * resume
        return ["exec", *self.trust, *options, "-s", "workspace-write", *last, prompt]

    def shell(self, command):
        return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")

    def recall(self, query):
        arguments = json.dumps({"query": query})
        return Call("exec", f"text(await tools.mcp__riffle__brain_recall({arguments}))")

    def delegate(self):
        task = {"task_name": "help", "message": SUBAGENT, "fork_turns": "none"}
        wait = Call("wait_agent", {"timeout_ms": 120_000}, "collaboration")
        return [Call("spawn_agent", task, "collaboration"), wait]

    def after_compaction(self):
        full = self.shell("true")
        full.tokens = 90_000
        limit = ("-c", "model_auto_compact_token_limit=50000")
        return self.run(full, Say(SUMMARY), self.shell("true"), options=limit)[-1]


class Gemini(Agent):
    name, program = "gemini", "gemini"
    files = (".gemini/settings.json",)
    plugin_commands = ("extensions install {} --consent",)
    command_prefix = "/riffle:"

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(self.files[0], settings)
        self.environment |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "made-up",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def arguments(self, prompt, resume, options):
        last = ["-r", "latest"] * resume
        return ["--approval-mode", "yolo", "-m", "gemini-2.5-pro", *options, *last, "-p", prompt]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def recall(self, query):
        return Call("mcp_riffle_brain_recall", {"query": query})

    def delegate(self):
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": SUBAGENT})]

    def finish_subagent(self):
        return Call("complete_task", {"result": {"response": "Done."}})

    def after_compaction(self):
        full = self.shell("seq 500")
        self.run(full)
        full.tokens = 900_000
        return self.run(full, self.shell("true"), self.shell("pwd"), resume=True)[-1]


class OpenCode(Agent):
    name, program = "opencode", "opencode"
    files = (".config/opencode/opencode.json",)

    def configure(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "made-up"}
        settings = {
            "autoupdate": False,
            "share": "disabled",
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": options}},
        }
        self.write(self.files[0], settings)
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            self.environment[f"OPENCODE_DISABLE_{feature}"] = "1"
        self.environment["npm_config_offline"] = "true"

    def arguments(self, prompt, resume, options):
        return ["run", *options, *["-c"] * resume, prompt]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def recall(self, query):
        return Call("riffle_brain_recall", {"query": query})

    def delegate(self):
        return [
            Call("task", {"description": "Help", "subagent_type": "general", "prompt": SUBAGENT})
        ]

    def after_compaction(self):
        full = self.shell("true")
        full.tokens = 2_000_000
        return self.run(full, self.shell("pwd"))[-1]
