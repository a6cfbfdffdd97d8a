#!/usr/bin/env bash
# From COGS's raw files to a fairseq data folder. Without --from ROOT they are downloaded once.
set -euo pipefail
if [ $# -lt 1 ]; then
    echo "usage: $0 DIR [--from ROOT] [--form {bracketed,official}]" >&2
    exit 2
fi
exec "$(dirname "$0")/prepare.sh" cogs "$@"
