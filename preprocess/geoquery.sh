#!/usr/bin/env bash
# From GeoQuery's raw files to a fairseq data folder. Without --from ROOT they are downloaded once.
set -euo pipefail
if [ $# -lt 2 ]; then
    echo "usage: $0 {question,query,length} DIR [--from ROOT] [--form {compact,official}]" >&2
    exit 2
fi
exec "$(dirname "$0")/prepare.sh" "geoquery/$1" "${@:2}"
