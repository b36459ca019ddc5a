#!/usr/bin/env bash
# The batch script that slurm.sh submits: runs its arguments as every task of the job.
set -uo pipefail

# USR1 warns of the time limit. TERM makes the tasks save and exit, and spares this script.
out_of_time=false
trap 'out_of_time=true; scancel --signal=TERM "$SLURM_JOB_ID"' USR1

# Some versions of srun do not inherit --cpus-per-task.
srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" "$@" &
tasks=$!
wait "$tasks"
status=$?
if $out_of_time; then
  # The signal cut the first wait short.
  wait "$tasks" || scontrol requeue "$SLURM_JOB_ID"
  exit
fi
exit "$status"
