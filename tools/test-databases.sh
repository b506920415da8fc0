#!/bin/sh
# Runs the database tests on DuckDB, and on Spark in local mode on loopback.
set -eu

export UKDE_CONDA_PREFIX="${UKDE_CONDA_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/ukde/conda}"
spark_directory="$UKDE_CONDA_PREFIX-spark"
[ -d "$spark_directory/pyspark" ] ||
  pip install --quiet --no-deps --target "$spark_directory" 'pyspark==4.0.*'
export SPARK_HOME="$spark_directory/pyspark" SPARK_LOCAL_IP=127.0.0.1
export UKDE_TEST_ENGINES="${UKDE_TEST_ENGINES:-duckdb spark}"

# sparklyr 1.9.3 fails with dbplyr 2.6.
sh tools/test-conda.sh database r-duckdb r-sparklyr=1.9.3 r-dbplyr=2.5 openjdk=17
