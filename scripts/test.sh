#!/usr/bin/env bash
# Lints, checks imports and types, and runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
.venv/bin/ruff check .
.venv/bin/ruff format --check .
.venv/bin/lint-imports --no-cache
.venv/bin/mypy & # it uses one core, so the tests start beside it
types=$!
trap 'kill "$types" 2>/dev/null || true' EXIT
.venv/bin/python -m compileall -q fairseq_compgen # hundreds of processes are about to import it
.venv/bin/pytest -n 2 --dist loadfile --no-loadscope-reorder "$@"
wait "$types"
