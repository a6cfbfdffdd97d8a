#!/usr/bin/env bash
# Installs the last commit into a fresh environment outside the checkout, uses it, and uninstalls it.
# Usage: scripts/check_install.sh wheel|git|uv    PYTHON chooses the interpreter, and TORCH the requirement for torch.
set -euo pipefail
way=${1:-}
case $way in wheel | git | uv) ;; *) echo "usage: $0 wheel|git|uv" >&2 && exit 2 ;; esac
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"${PYTHON:-python3}" -m venv env
package=git+file://$root
if [ "$way" = uv ]; then
    pip() { VIRTUAL_ENV=$work/env uv pip "$@"; }
    remove=(uninstall)
else
    pip() { env/bin/python -m pip "$@"; }
    remove=(uninstall --yes)
    pip install --quiet 'pip<24.1'
fi
pip install --quiet "${TORCH:-torch==2.13.0}"
if [ "$way" = wheel ]; then
    pip wheel --quiet --no-deps "$package"
    package=$(echo fairseq_compgen-*.whl)
fi
pip install --quiet "$package"

head -n 80 "$root/examples/mail.csv" >pairs.csv
env/bin/compgen run pairs.csv -n 200 --out run -- --max-update 20 --augmenter-warmup 5
env/bin/compgen report run --out report.html
env/bin/fairseq-train run/data --user-dir fairseq_compgen --task l2s2_augment --arch lstm_copy --optimizer adam \
    --batch-size 16 --max-update 5 --augmenter-warmup 0 --num-workers 0 --save-dir checkpoints >train.log
test -f checkpoints/checkpoint_last.pt
versions=$(env/bin/python -c 'import platform, torch; print("Python", platform.python_version(), "torch", torch.__version__)')

pip "${remove[@]}" --quiet fairseq-compgen
if find env -iname '*compgen*' | grep .; then
    echo "$0: uninstalling left those behind" >&2
    exit 1
fi
echo "$way works: $versions"
