#!/usr/bin/env bash
# Installs plural-jax into .venv, and trains a small PICNet. Training flags are passed on.
# VENV names another folder, and PYTHON the interpreter (python3; 3.11 or later).
set -euo pipefail
# shellcheck source=launch/environment.sh
source "$(dirname "$0")/environment.sh"

set_up ""
exec python -m plural_jax.main --config=configs/quickstart.py "$@"
