#!/bin/sh
# Usage: test-conda.sh FILTER PACKAGE...
# Runs the R tests that match FILTER with conda-forge's R and PACKAGEs, which it
# installs with micromamba under UKDE_CONDA_PREFIX.
set -eu

filter=$1
shift
prefix=${UKDE_CONDA_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/ukde/conda}
command -v micromamba >/dev/null || {
  echo "Missing: micromamba. See https://mamba.readthedocs.io." >&2
  exit 1
}

action=create
[ ! -d "$prefix/conda-meta" ] || action=install
micromamba "$action" --yes --quiet --prefix "$prefix" \
  --override-channels --channel conda-forge r-base r-testthat "$@"

# The objects in src/ belong to whichever R built them last.
unset R_LIBS R_LIBS_USER R_LIBS_SITE
micromamba run --prefix "$prefix" R CMD INSTALL --preclean --clean .
micromamba run --prefix "$prefix" Rscript tools/test.R "$filter"
