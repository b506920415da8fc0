#!/bin/sh
# Builds the release tarball: vendored crates, their credits and the vignettes.
# It works on a copy, so that the crates never enter the checkout.
set -eu
root=$PWD
staging_directory=$(mktemp -d)
trap 'rm -rf "$staging_directory"' EXIT

mkdir -p "$staging_directory/ukde/inst"
tar -cf - --exclude=./.git --exclude=./src/rust/target --exclude=./ukde.Rcheck . |
  tar -xf - -C "$staging_directory/ukde"
cd "$staging_directory"

sh ukde/tools/cargo.sh vendor --locked --quiet "$staging_directory/vendor"
# The variable stops macOS from adding its ._ files.
COPYFILE_DISABLE=1 tar -cf - vendor | xz -9 >ukde/src/rust/vendor.tar.xz
Rscript ukde/tools/credits.R vendor >ukde/inst/AUTHORS
echo "Copyright: See file AUTHORS for the bundled Rust crates." >>ukde/DESCRIPTION

R CMD build ukde
mv ukde_*.tar.gz "$root"
