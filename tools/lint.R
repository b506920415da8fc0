# Lints R/, tests/, inst/, vignettes/ and tools/, and fails on any finding.

# Tests and benchmarks call their helpers, which lintr must be able to see.
helpers <- attach(NULL, name = "helpers")
files <- Sys.glob(c(
  "tests/testthat/helper-*.R", "inst/bench/helpers.R",
  "inst/bench/populations.R"
))
for (file in files) sys.source(file, helpers)

lints <- c(
  lintr::lint_package(),
  lintr::lint_dir("tools", relative_path = FALSE)
)
for (lint in lints) print(lint)
quit(status = length(lints) > 0)
