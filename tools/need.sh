#!/bin/sh
# Installs those of the named programs, or Debian r-cran-* packages, that are
# missing, with the system's package manager.
set -eu

missing=
for name in "$@"; do
  command -v "$name" >/dev/null || missing="$missing $name"
done
[ -n "$missing" ] || exit 0

exit_with_error() {
  echo "Missing:$missing. $1" >&2
  exit 1
}

packages=
if command -v apt-get >/dev/null; then
  for name in $missing; do
    case $name in
      R) name="r-base r-base-dev" ;;
      cc) name=build-essential ;;
      xz) name=xz-utils ;;
    esac
    packages="$packages $name"
  done
  advice="Have an administrator run 'apt-get install$packages', then try again."
  sudo=
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || exit_with_error "$advice"
    sudo=sudo
  fi
  # One unreachable source fails the update, yet the install may still work.
  $sudo apt-get update -qq || true
  $sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends $packages || exit_with_error "$advice"
elif [ "$(uname)" = Darwin ] && command -v brew >/dev/null; then
  brew install $(echo "$missing" | tr R r)
else
  exit_with_error "Install with your system's package manager (for R, see
https://www.r-project.org), then try again."
fi
