#!/usr/bin/env bash
# From SCAN's raw files to a fairseq data folder. Without --from ROOT they are downloaded once.
set -euo pipefail
if [ $# -lt 2 ]; then
    echo "usage: $0 {simple,length,jump,turn_left,around_right,mcd1,mcd2,mcd3} DIR [--from ROOT] [--aligner NAME]" >&2
    exit 2
fi
exec "$(dirname "$0")/prepare.sh" "scan/$1" "${@:2}"
