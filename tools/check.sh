#!/bin/sh
# Runs R CMD check --as-cran with the given options and tarball, less the checks
# that need the network or LaTeX. Unlike R CMD check, it fails on a warning.
set -eu
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT

# An empty repository stands in for CRAN in the search for dependency cycles.
mkdir -p "$temp_directory/src/contrib"
: >"$temp_directory/src/contrib/PACKAGES"
echo "options(repos = c(CRAN = 'file://$temp_directory'))" >"$temp_directory/profile.R"
export R_PROFILE_USER="$temp_directory/profile.R" R_CRAN_WEB="file://$temp_directory"
export _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false

R CMD check --as-cran --no-manual "$@"
grep -Eq '^Status: (OK|[0-9]+ NOTEs?)$' ukde.Rcheck/00check.log
