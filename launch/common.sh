# shellcheck shell=bash
# Sourced by the launch scripts: takes a leading --dry-run or --help from their arguments.

die() {
  printf '%s: %s\n' "${0##*/}" "$1" >&2
  exit 1
}

# Prints its arguments so that a POSIX shell reads them back unchanged.
quote() {
  local word words=() apostrophe="'\\''"
  for word; do
    [[ $word =~ ^[A-Za-z0-9_@%+=:,./-]+$ ]] || word="'${word//\'/$apostrophe}'"
    words+=("$word")
  done
  printf '%s\n' "${words[*]}"
}

run() {
  if $dry_run; then quote "$@"; else "$@"; fi
}

# Prints the comment at the top of the script.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  exit "$1"
}

shopt -s extglob
dry_run=false
if [[ ${1-} == --dry-run ]]; then
  dry_run=true
  shift
fi
case ${1-} in
  -h | --help) usage 0 ;;
  "") usage 2 >&2 ;;
esac
# Were it passed on, the command would run for real.
[[ " $* " != *" --dry-run "* ]] || die "--dry-run must come first"
