# shellcheck shell=bash
# Sourced by quickstart.sh and test.sh.

# Makes .venv in the checkout, installs the package and its arguments there, and activates it.
set_up() {
  local root
  root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
  local venv=${VENV:-$root/.venv}
  [[ -x $venv/bin/pip ]] || "${PYTHON:-python3}" -m venv "$venv"
  # shellcheck source=/dev/null
  source "$venv/bin/activate"
  echo "Installing into $venv" >&2
  pip install --quiet --disable-pip-version-check --editable "$root$1" "${@:2}"
}
