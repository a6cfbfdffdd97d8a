#!/usr/bin/env bash
# Makes .venv with everything installed. Does nothing if it is up to date.
# PYTHON chooses the interpreter, and TORCH the requirement for torch.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() { echo "setup: $*" >&2; exit 1; }
supported() { "$1" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))' 2>/dev/null; }

torch=${TORCH:-torch==2.13.0}
stamp="$PWD $torch $(cat setup.py scripts/setup.sh | cksum)"
[ -x .venv/bin/fairseq-compgen ] && [ "$(cat .venv/.installed 2>/dev/null)" = "$stamp" ] && exit 0

if ! supported .venv/bin/python || [ ! -x .venv/bin/pip ]; then
    python=
    for candidate in ${PYTHON:-python3.11 python3.12 python3.10 python3}; do
        if supported "$candidate"; then python=$candidate; break; fi
    done
    [ -n "$python" ] || fail "Python 3.10, 3.11 or 3.12 is needed. Install one, and name it if it is not on PATH: PYTHON=/path/to/python3.11 $0"
    "$python" -m venv --clear .venv || fail "$python cannot make a virtual environment. On Debian or Ubuntu, install python3-venv."
fi

install() { .venv/bin/python -m pip install --disable-pip-version-check "$@" >>.venv/setup.log 2>&1; }
failed() { tail -n 15 .venv/setup.log >&2; fail "$* The whole log is .venv/setup.log."; }
: >.venv/setup.log
echo "setup: installing into .venv, which takes a few minutes" >&2

# pip 24.1 and later reject the metadata of omegaconf 2.0.6, which fairseq needs.
install 'pip<24.1' || failed "could not install pip<24.1. Check that pip reaches its package index."

# torch goes first: fairseq would pull in the newest, with several GB of CUDA libraries.
# A CPU build is taken from pip's own sources if they have one, else from torch's makers.
if nvidia-smi -L >/dev/null 2>&1 || [ "$(uname)" != Linux ] || ! {
    install "$torch+cpu" ||
        { install --no-deps --retries 0 --timeout 15 --index-url https://download.pytorch.org/whl/cpu "$torch" && install "$torch"; }
}; then
    install "$torch" || failed "could not install $torch. Choose another release with TORCH='torch==X.Y.Z' $0."
fi

install --editable '.[dev]' || failed "could not install fairseq-compgen. fairseq builds from source, and needs a C++ compiler and Python's headers (Debian, Ubuntu: build-essential python3-dev)."

# fairseq brings the newest torchaudio, which only some torches can load, and Python 3.10's transformers imports it.
if ! .venv/bin/python -c 'from transformers import BartModel' >>.venv/setup.log 2>&1; then
    release=$(.venv/bin/python -c 'import torch; print(torch.__version__.split("+")[0])')
    install --no-deps "torchaudio==$release" || echo "setup: transformers cannot load BART, so BART's tests will fail. See .venv/setup.log." >&2
fi
echo "$stamp" >.venv/.installed
echo "setup: done. For the commands, run: source .venv/bin/activate" >&2
