#!/bin/sh
# Runs cargo in src/rust, after checking Rust against DESCRIPTION's minimum.
set -eu
cd "$(dirname "$0")/../src/rust"

minimum=$(tr -d ' \t\r\n' <../../DESCRIPTION |
  sed -n 's/.*rustc(\{0,1\}>=\([0-9][0-9]*\.[0-9][0-9]*\).*/\1/p')
: "${minimum:?DESCRIPTION must give rustc >= x.y in SystemRequirements}"

# Each part is compared as a number: 1.100 comes after 1.95.
is_recent() {
  "$1" --version 2>/dev/null | awk -v minimum="$minimum" '
    NR == 1 {
      split($2, actual, "."); split(minimum, required, ".")
      ok = actual[1] * 1000 + actual[2] >= required[1] * 1000 + required[2]
    }
    END { exit !ok }'
}
has_toolchain() { is_recent cargo && is_recent rustc; }

# An R started from the desktop often lacks rustup's directory in its PATH.
for home in "${CARGO_HOME:-}" "${HOME:-}/.cargo" "${USERPROFILE:+$USERPROFILE/.cargo}"; do
  if [ -n "$home" ] && [ -d "$home/bin" ] && ! has_toolchain; then
    PATH="$(cd "$home/bin" && pwd):$PATH"
  fi
done

if ! has_toolchain; then
  if command -v cargo >/dev/null && command -v rustc >/dev/null; then
    detected=$(cargo --version 2>&1; rustc --version 2>&1) || true
    advice="Run 'rustup update stable && rustup default stable', or, if you
do not have rustup, install it from https://rustup.rs."
  else
    detected="no cargo and rustc on the PATH or in ~/.cargo/bin"
    advice="Install Rust from https://rustup.rs."
  fi
  cat >&2 <<END

ukde needs Rust $minimum or later to build, and found:
$(echo "$detected" | sed 's/^/  /')
$advice
Then install ukde again.

END
  exit 1
fi

echo "Using $(cargo --version) and $(rustc --version)" >&2
exec cargo "$@"
