#!/usr/bin/env bash
# From ComplexWebQuestions' raw files to a fairseq data folder. Only the re-split's file is downloaded.
set -euo pipefail
if [ $# -lt 2 ] || { [ "$1" != official ] && [ "$1" != resplit ]; }; then
    echo "usage: $0 {official,resplit} DIR [--from ROOT]" >&2
    exit 2
fi
name=cwq/$1
exec "$(dirname "$0")/prepare.sh" "${name%/official}" "${@:2}"
