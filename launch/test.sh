#!/usr/bin/env bash
# Installs plural-jax and its test tools into .venv, and runs the tests. Flags go to pytest.
# VENV names another folder, and PYTHON the interpreter (python3; 3.11 or later).
set -euo pipefail
# shellcheck source=launch/environment.sh
source "$(dirname "$0")/environment.sh"

set_up "[test]"
cd "$(dirname "$0")/.."
exec python -m pytest --numprocesses=logical --maxprocesses=4 --dist=loadfile -ra "$@"
