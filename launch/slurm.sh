#!/usr/bin/env bash
# Submits a training job with one process for each GPU. It resumes after preemption, and
# requeues itself at its time limit.
#
#   launch/slurm.sh [--dry-run] [SBATCH OPTIONS --] --config=configs/picnet_places2.py [TRAINING FLAGS]
#
# NODES (1), GPUS_PER_NODE (8) and CPUS_PER_GPU (8) size the job. PYTHON (python3) is the
# interpreter, which every node must be able to reach, like the data and the workdir.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=launch/common.sh
source "$here/common.sh"

gpus=${GPUS_PER_NODE:-8}
options=(
  --job-name=plural-jax --nodes="${NODES:-1}" --ntasks-per-node="$gpus" --gpus-per-node="$gpus"
  --cpus-per-task="${CPUS_PER_GPU:-8}" --requeue --open-mode=append --signal=B:USR1@300
)
for ((count = 1; count <= $#; count++)); do
  if [[ ${!count} == -- ]]; then
    options+=("${@:1:count-1}")
    shift "$count"
    break
  fi
done
(($#)) || usage 2 >&2
run sbatch "${options[@]}" "$here/slurm_job.sh" "${PYTHON:-python3}" -m plural_jax.main --distributed "$@"
