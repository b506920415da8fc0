# Prints the quality tables of docs/benchmarks.md. Run it from the package's
# root.

parts <- c(
  "adaptive", "statistics", "univariate", "bivariate", "multivariate",
  "boosting"
)
for (part in parts) {
  source(file.path("inst/bench", paste0("quality-", part, ".R")), new.env())
}
