#!/usr/bin/env bash
# Trains on the GPUs of this machine. The same command resumes.
#
#   launch/gpu.sh [--dry-run] --config=configs/picnet_places2.py [TRAINING FLAGS]
#
# CUDA_VISIBLE_DEVICES picks the GPUs (all), and PYTHON the interpreter (python3).
set -euo pipefail
# shellcheck source=launch/common.sh
source "$(dirname "$0")/common.sh"

python=${PYTHON:-python3}
# Left to itself, JAX would train on the CPU.
run "$python" -c 'import sys, jax; sys.exit(jax.default_backend() != "gpu")' ||
  die "JAX sees no GPU. Check nvidia-smi, and run pip install '.[cuda]' in the checkout."
run exec "$python" -m plural_jax.main "$@"
