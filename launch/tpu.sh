#!/usr/bin/env bash
# Trains on a Cloud TPU VM or pod, in gcloud's current project.
#
#   ZONE=us-central2-b launch/tpu.sh [--dry-run] ACTION [TRAINING FLAGS]
#
#   create        asks for the TPU, and waits for it
#   install       copies this checkout to every worker, and installs it
#   run FLAGS     starts training on every worker; FLAGS must include --workdir=gs://...
#   resume FLAGS  replaces the TPU if it was preempted, then does as run
#   logs          follows the first worker's log
#   stop          makes the run save and exit
#   delete        deletes the TPU, which is billed until then
#
# TPU_NAME (plural-jax), ACCELERATOR (v4-8) and RUNTIME (tpu-ubuntu2204-base) describe the TPU.
# SPOT=1 asks for a preemptible one.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=launch/common.sh
source "$checkout/launch/common.sh"

[[ ${ZONE-} ]] || die "set ZONE to the TPU's zone, such as us-central2-b"
tpu=("${TPU_NAME:-plural-jax}" --zone="$ZONE")

on_workers() {
  run gcloud compute tpus tpu-vm ssh "${tpu[@]}" --worker="$1" --command="$2"
}

# Sets `state`. A dry run prints the query, and takes the argument for its answer.
read_state() {
  local query=(gcloud compute tpus queued-resources describe "${tpu[@]}" --format='value(state.state)')
  state=$1
  if $dry_run; then quote "${query[@]}"; else state=$("${query[@]}"); fi
}

wait_until_active() {
  read_state ACTIVE
  until [[ $state == ACTIVE ]]; do
    [[ $state != @(FAILED|SUSPEND*|DELETING) ]] || die "the TPU is $state"
    echo "The TPU is $state" >&2
    sleep 30
    read_state ACTIVE
  done
}

create() {
  local options=(--accelerator-type="${ACCELERATOR:-v4-8}" --runtime-version="${RUNTIME:-tpu-ubuntu2204-base}")
  [[ ${SPOT-} != 1 ]] || options+=(--spot)
  run gcloud compute tpus queued-resources create "${tpu[@]}" --node-id="${tpu[0]}" "${options[@]}"
  wait_until_active
}

install() {
  local archive=dist/plural-jax-tpu.tar.gz
  run mkdir -p "$checkout/dist"
  run tar -czf "$checkout/$archive" -C "$checkout" --exclude=__pycache__ \
    LICENSE README.md pyproject.toml requirements.txt configs plural_jax
  run gcloud compute tpus tpu-vm scp "$checkout/$archive" "${tpu[0]}:" --zone="$ZONE" --worker=all
  # uv brings its own Python, since the VM's may be older than 3.11.
  on_workers all "set -e; mkdir -p plural-jax; cd plural-jax; tar -xzf ../${archive##*/}; \
python3 -m pip install --quiet --upgrade --target .uv uv; \
.uv/bin/uv venv --allow-existing --python 3.12; .uv/bin/uv pip install --editable '.[tpu]'"
}

require_bucket() {
  [[ " $*" == *\ --workdir[=\ ]gs://* ]] ||
    die "give --workdir=gs://BUCKET/RUN: a TPU's disk is lost when it is preempted or deleted"
}

# The run outlives the connection, and the lock keeps a second one from starting beside it.
start() {
  local train
  train=$(quote sh -c 'echo $$ >train.pid; exec "$@"' sh .venv/bin/python -m plural_jax.main --distributed "$@")
  on_workers all "cd plural-jax && test -x .venv/bin/python || { echo Run install first. >&2; exit 1; }; \
nohup flock --nonblock train.lock $train >>train.log 2>&1 </dev/null &"
}

resume() {
  read_state SUSPENDED
  if [[ $state == @(SUSPEND*|FAILED) ]]; then
    delete
    create
    install
  elif [[ $state != ACTIVE ]]; then
    wait_until_active
    install
  fi
  start "$@"
}

delete() {
  run gcloud compute tpus queued-resources delete "${tpu[@]}" --force --quiet
}

action=$1
shift
[[ $# == 0 || $action == @(run|resume) ]] || die "$action takes no arguments"
case $action in
  create | install | delete) "$action" ;;
  run) require_bucket "$@"; start "$@" ;;
  resume) require_bucket "$@"; resume "$@" ;;
  logs) on_workers 0 "tail -n 40 -f plural-jax/train.log" ;;
  stop) on_workers all "cd plural-jax && { flock --nonblock train.lock true || kill \$(cat train.pid); }" ;;
  *) usage 2 >&2 ;;
esac
