BIN := .venv/bin

.PHONY: setup demo lint test test-slow bench-setup settings lock

setup:
	@scripts/install-system.sh
	@$(MAKE) --no-print-directory --silent .venv/installed

.venv/installed: pyproject.toml requirements.lock
	@echo "Installing the Python packages into .venv"
	@scripts/install-python.sh --group dev --editable ".[train]"
	@touch $@

demo: setup
	@$(BIN)/python examples/demo.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# Faults, limits, deployments, the screens in Airflow, the installed package and the last release.
test-slow: setup
	@scripts/install-system.sh docker-compose git pgbouncer python3-seccomp redis-server
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

# The peers that bench/ measures against.
bench-setup: setup
	@scripts/install-python.sh --group dev --group bench --editable ".[train]"

# Passwords and keys for docker-compose.yml.
# Docker would make ./data as root, and the containers' user has to read it.
.env:
	@mkdir -p data && chmod a+rx data
	@umask 077 && python3 scripts/make_secrets.py > $@

settings: setup
	$(BIN)/python scripts/make_settings_page.py

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --fork-strategy fewest --no-header --no-annotate \
		--all-extras --group dev --group bench pyproject.toml --output-file requirements.lock
