#!/usr/bin/env bash
# Remakes a table of docs/results.md. --help has the rest.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/scripts/setup.sh"
PYTHONPATH=$root/scripts${PYTHONPATH:+:$PYTHONPATH} exec "$root/.venv/bin/python" -m reproduction "$@"
