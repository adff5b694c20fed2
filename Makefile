# Needs only make and Python 3.11 or later. Everything is installed into .venv.

PYTHON ?= python3
DIR ?= docs
export DIR

BIN := .venv/bin

.PHONY: run test test-hosts check fuzz benchmarks clean

# DIR goes through the environment, so that spaces and quotes in it stay text.
run: .venv/.run
	@printf '\nIn another terminal, try:\n\n  %s"%s" recall "%s"\n\n' \
		"$${RIFFLE_HOME:+RIFFLE_HOME=\"$$RIFFLE_HOME\" }" "$$PWD/$(BIN)/riffle" \
		"$$([ "$$DIR" = docs ] && echo 'what happens when the disk is full?' || echo 'your question')"
	@exec $(BIN)/riffle run "$$DIR"

test: .venv/.test
	$(BIN)/pytest -n auto --ignore tests/hosts

# The real agents and shell tools, at pinned versions. It needs npm, micromamba, tmux and zsh.
test-hosts: .venv/.test .venv/hosts/.installed
	HOST_PROGRAMS="$$PWD/.venv/hosts/bin" $(BIN)/pytest -n auto tests/hosts

check: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@# The checkers look for a folder named like the package.
	@mkdir -p .venv/src && ln -sfn ../.. .venv/src/riffle
	MYPYPATH=.venv/src $(BIN)/mypy -p riffle
	MYPYPATH=.venv/src $(BIN)/mypy -p riffle --platform darwin --cache-dir .venv/mypy-darwin
	$(BIN)/lint-imports

# Seconds for each parser. atheris needs Linux or a clang with libFuzzer, so it is an extra of its own.
SECONDS ?= 60
fuzz: .venv/.fuzz
	$(BIN)/python tests/fuzz/run.py $(SECONDS) $(ONLY)

# On a real install: an editable one slows every start of Python, which would flatter the ratios.
benchmarks: | $(BIN)/python
	$(BIN)/python -m venv .venv/benchmarks
	.venv/benchmarks/bin/pip install --quiet --upgrade pip
	rm -rf build && .venv/benchmarks/bin/pip install --quiet '.[dev]' && rm -rf build
	.venv/benchmarks/bin/python -m benchmarks $(ONLY) $(if $(DATA),--data "$(DATA)") \
		$(if $(REPOSITORIES),--repositories "$(REPOSITORIES)")

clean:
	rm -rf .venv build dist *.egg-info .*_cache

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Riffle needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/hosts/.installed: tests/hosts/install | $(BIN)/python
	@echo "Installing the agents and shell tools into .venv/hosts (1.4 GB)..."
	@PYTHON="$$PWD/$(BIN)/python" bash tests/hosts/install .venv/hosts
	@touch $@

.venv/.run: pyproject.toml | $(BIN)/python
	@echo "Installing Riffle into .venv..."
	@$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.dev .venv/.fuzz: .venv/.%: pyproject.toml | $(BIN)/python
	@echo "Installing Riffle and its $* tools into .venv..."
	@$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.run .venv/.test
