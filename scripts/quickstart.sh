#!/usr/bin/env bash
# Builds SCAN's jump split from its grammar, and trains on it without and with augmentation, side by side.
# Usage: scripts/quickstart.sh [DIR]    DIR defaults to runs/quickstart. Run again, it resumes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$root/runs/quickstart}
"$root/scripts/setup.sh"
"$root/.venv/bin/python" -m fairseq_compgen.benchmarks.scan.grammar "$out"

run() {
    local method=$1
    exec "$root/.venv/bin/compgen" run "$out/train.tsv" --test "$out/test.tsv" --method "$method" --no-refit --out "$out/$method" \
        -- --max-update 1000 >/dev/null
}

echo "Training sees 'jump' only on its own; the test set has it in 7,706 longer commands." >&2
run none 2>"$out/none.log" &
plain=$!
trap 'kill "$plain" 2>/dev/null || true' EXIT
(run spansub+l2s2)
wait "$plain" || { cat "$out/none.log" >&2; exit 1; }
trap - EXIT

echo "without augmentation: $("$root/.venv/bin/compgen" score "$out/none/predictions.tsv")"
echo "with SpanSub + L2S2:  $("$root/.venv/bin/compgen" score "$out/spansub+l2s2/predictions.tsv")"
