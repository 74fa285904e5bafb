#!/bin/sh
# Makes .venv from the lock file. `make setup` and the Dockerfile both run it, in the project's folder.
set -eu

[ -x .venv/bin/pip ] || python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --constraint requirements.lock uv
.venv/bin/uv pip install --quiet --python .venv --compile-bytecode --constraint requirements.lock \
  --editable '.[celery,s3]' "$@"
