# Prints the speed tables of docs/benchmarks.md. Run it from the package's root.

parts <- c(
  "adaptive", "aggregate", "risk", "univariate", "adaptive-multivariate",
  "multivariate", "boosting", "large", "database"
)
for (part in parts) {
  source(file.path("inst/bench", paste0("speed-", part, ".R")), new.env())
}
