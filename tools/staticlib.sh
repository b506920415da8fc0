#!/bin/sh
# Builds src/libukde.a for Makevars. On Windows the argument is the C
# compiler's target, which Rust's has to match.
set -eu
cd "$(dirname "$0")/../src/rust"

case "${1:-}" in
  "") ;;
  aarch64-*) : "${CARGO_BUILD_TARGET:=aarch64-pc-windows-gnullvm}" ;;
  *-windows-gnu) : "${CARGO_BUILD_TARGET:=x86_64-pc-windows-gnullvm}" ;;
  *)
    : "${CARGO_BUILD_TARGET:=x86_64-pc-windows-gnu}"
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER="$1-gcc"
    # rustc asks for libgcc_eh, whose contents Rtools keeps in libgcc.
    mkdir -p target/stub
    : >target/stub/libgcc_eh.a
    export LIBRARY_PATH="${LIBRARY_PATH:+$LIBRARY_PATH;}$(cygpath -m "$PWD")/target/stub"
    ;;
esac
set -- --lib --release --locked --target-dir target \
  ${CARGO_BUILD_TARGET:+--target "$CARGO_BUILD_TARGET"}

# A release tarball carries its crates. CRAN's rules for it: no network, two
# jobs, and nothing written to the home directory.
if [ -f vendor.tar.xz ]; then
  mkdir -p target
  tar -xf vendor.tar.xz -C target
  PATH="$PATH${CARGO_HOME:+:$CARGO_HOME/bin}"
  export CARGO_HOME="$PWD/target/home"
  set -- "$@" --offline -j 2 \
    --config 'source.crates-io.replace-with="vendored"' \
    --config 'source.vendored.directory="target/vendor"'
fi

sh ../../tools/cargo.sh build "$@"
cp "target/${CARGO_BUILD_TARGET:-.}/release/libukde.a" ..

# Only a checkout, which has .Rbuildignore, is built again. Elsewhere R CMD
# check would inspect whatever is left here.
[ -f ../../.Rbuildignore ] || rm -rf target
