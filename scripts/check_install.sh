#!/usr/bin/env bash
# Installs the last commit into a fresh environment outside the checkout, uses it, and uninstalls it.
# Usage: scripts/check_install.sh wheel|git|uv|tool|conda
# PYTHON chooses the interpreter, TORCH the requirement for torch, and CONDA the program that stands for conda.
set -euo pipefail
way=${1:-}
case $way in wheel | git | uv | tool | conda) ;; *) echo "usage: $0 wheel|git|uv|tool|conda" >&2 && exit 2 ;; esac
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

package=git+file://$root torch=${TORCH:-torch==2.13.0}
pip() { env/bin/python -m pip --quiet "$@"; }
remove() { pip uninstall --yes fairseq-compgen; }
case $way in
wheel | git)
    "${PYTHON:-python3}" -m venv env
    pip install 'pip<24.1'
    pip install "$torch"
    if [ "$way" = wheel ]; then
        pip wheel --no-deps "$package"
        package=$(echo fairseq_compgen-*.whl)
    fi
    pip install "$package"
    ;;
uv) # from a current pip, and a wheel
    "${PYTHON:-python3}" -m venv env
    pip install --upgrade pip uv
    pip wheel --no-deps "$package"
    env/bin/python -m uv pip install --quiet "$torch" fairseq_compgen-*.whl
    ;;
tool)
    export UV_TOOL_DIR=$work/env UV_TOOL_BIN_DIR=$work/env/bin
    uvx --quiet --python "${PYTHON:-3.11}" --with "$torch" --from "$package" fairseq-compgen --version
    uv tool install --quiet --python "${PYTHON:-3.11}" --with "$torch" --with-executables-from fairseq "$package"
    remove() { uv tool uninstall --quiet fairseq-compgen; }
    ;;
conda)
    "${CONDA:-conda}" env create --quiet --yes --prefix "$work/env" --file "$root/environment.yml"
    pip install --no-deps "$package"
    ;;
esac

head -n 80 "$root/examples/mail.csv" >pairs.csv
env/bin/fairseq-compgen run pairs.csv --model lstm -n 200 --out run -- --max-update 20 --augmenter-warmup 5
env/bin/fairseq-compgen report run --out report.html
echo 'count messages from Zed' | env/bin/fairseq-compgen predict run
env/bin/fairseq-train run/data --user-dir fairseq_compgen --task l2s2_augment --arch lstm_copy --optimizer adam \
    --batch-size 16 --max-update 5 --augmenter-warmup 0 --num-workers 0 --save-dir checkpoints >train.log
test -f checkpoints/checkpoint_last.pt
versions=$(grep -o '"versions": {[^}]*}' <(tr -d '\n' <run/result.json) | tr -s ' ')

remove
if find env -iname '*compgen*' | grep .; then
    echo "$0: uninstalling left those behind" >&2
    exit 1
fi
echo "$way works: $versions"
