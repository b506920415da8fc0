# Saves a small fit of every kind, with its results, for later releases to open.
# Run it when the format of a fit changes. It leaves existing files alone, since
# they stand for fits that users have saved.

library(ukde)
source("tests/testthat/helper-fits.R")

version <- make_fit(fit_calls$plain, 24)$format
output_directory <- file.path(
  "tests/testthat/fixtures", paste0("format-", version)
)
dir.create(output_directory, showWarnings = FALSE, recursive = TRUE)

for (name in names(fit_calls)) {
  path <- file.path(output_directory, paste0(name, ".rds"))
  if (file.exists(path)) next
  call <- fit_calls[[name]]
  # The default grid would be most of the file.
  if (!grepl("three", name)) call$n <- 8
  fit <- make_fit(call, 24)
  at <- draw_query_points(fit, 6)
  saved <- list(fit = fit, at = at, answers = run_queries(fit, at))
  saveRDS(saved, path, version = 3, compress = "xz")
}
