#!/usr/bin/env bash
# Installs the package in every supported way, each into an empty library, and
# runs the insurance example from it. The argument is the release tarball.
set -uo pipefail
release=$PWD/$1
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT

# The space is deliberate: many users have one in their home directory.
checkout="$temp_directory/a checkout/ukde"
mkdir -p "$checkout"
git ls-files -z --cached --others --exclude-standard |
  tar -cf - --null -T - | tar -xf - -C "$checkout"
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
cargo_home=${CARGO_HOME:-$HOME/.cargo}

# Every program on the PATH but Rust's.
no_rust=$temp_directory/bin
mkdir "$no_rust"
IFS=: read -ra directories <<<"$PATH"
for directory in "${directories[@]}"; do
  ln -s "$directory"/* "$no_rust" 2>/dev/null
done
rm -f "$no_rust"/{cargo,rustc}

run_example() {
  Rscript -e '.libPaths("lib", include.site = FALSE)' \
    -e 'source(system.file("examples", "insurance.R", package = "ukde"))'
  test -s insurance.png
}

# Fails unless the install does, with the given advice.
expect_install_error() {
  if R CMD INSTALL -l lib "$checkout" >install.log 2>&1; then return 1; fi
  cat install.log
  grep -q "ukde needs Rust" install.log
  grep -q "$1" install.log
}

test_missing_cargo() {
  HOME=$PWD/home CARGO_HOME='' PATH=$no_rust expect_install_error "Install Rust from"
}

test_old_cargo() {
  mkdir old
  for program in cargo rustc; do
    printf '#!/bin/sh\necho %s 1.95.0\n' $program >old/$program
    chmod +x old/$program
  done
  HOME=$PWD/home CARGO_HOME='' PATH=$PWD/old:$no_rust expect_install_error "rustup update"
}

test_install_packages() {
  Rscript -e 'install.packages(commandArgs(TRUE), "lib", NULL, type = "source")' \
    "$checkout"
  run_example
}

test_cargo_outside_path() {
  ln -s "$cargo_home" home/.cargo
  HOME=$PWD/home CARGO_HOME='' PATH=$no_rust R CMD INSTALL -l lib "$checkout"
  run_example
}

test_reinstall() {
  R CMD INSTALL -l lib "$checkout"
  R CMD INSTALL -l lib "$checkout" 2>&1 | tee install.log
  if grep Compiling install.log; then return 1; fi
  echo '#[unsafe(no_mangle)] pub extern "C" fn ukde_was_relinked() {}' \
    >>"$checkout/src/rust/src/lib.rs"
  R CMD INSTALL -l lib "$checkout"
  grep -q ukde_was_relinked lib/ukde/libs/ukde.so
}

test_built_tarball() {
  R CMD build "$checkout"
  if tar -tf ukde_*.tar.gz | grep -E '/target/|\.(a|o|so)$'; then return 1; fi
  R CMD INSTALL -l lib ukde_*.tar.gz
  run_example
}

test_install_git() {
  git -C "$checkout" init -q
  git -C "$checkout" add .
  git -C "$checkout" -c user.name=ukde -c user.email= commit -qm "Install test"
  ln -s "$checkout" ukde.git
  Rscript -e 'remotes::install_git(commandArgs(TRUE), lib = "lib",' \
    -e 'dependencies = FALSE, force = TRUE)' "file://$PWD/ukde.git"
  run_example
}

# Where there is no unshare, the empty CARGO_HOME still rules out a download.
test_offline_release() {
  local offline=
  if unshare -rn true; then offline="unshare -rn"; fi
  HOME=$PWD/home CARGO_HOME=$PWD/home PATH=$PATH:$cargo_home/bin \
    $offline R CMD INSTALL -l lib "$release" 2>&1 | tee install.log
  grep -q "rustc [0-9]" install.log
  test -z "$(ls -A home)"
  grep -q "^extendr-api " lib/ukde/AUTHORS
  Rscript -e 'stopifnot(nzchar(vignette("insurance", "ukde", "lib")$PDF))'
  run_example
}

passed=0
failed=0
for test_case in test_missing_cargo test_old_cargo test_install_packages \
  test_cargo_outside_path test_reinstall test_built_tarball \
  test_install_git test_offline_release; do
  mkdir -p "$temp_directory/$test_case"/{lib,home}
  # Not a condition of `if`, where the shell would ignore -e.
  (set -e; cd "$temp_directory/$test_case"; $test_case) >"$temp_directory/log" 2>&1
  if (($? == 0)); then
    echo "ok     $test_case"
    passed=$((passed + 1))
  else
    tail -n 30 "$temp_directory/log"
    echo "FAILED $test_case"
    failed=$((failed + 1))
  fi
done
echo "$passed passed, $failed failed"
((failed == 0))
