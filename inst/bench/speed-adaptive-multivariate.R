# The default for several variables, and the matrix selector, against ks.

source(system.file("bench", "helpers.R", package = "ukde"))

set.seed(1)
shapes <- list(
  normal = function(a, b) cbind(a, a / 2 + b),
  lognormal = function(a, b) exp(2 * cbind(a, b)),
  parabola = function(a, b) cbind(a, a^2 + b / 2)
)
print_table_header(
  "Two variables", "Data", "n", "`ukde(x)`", "`hsel(x, full = TRUE)`",
  "`ks::Hpi()`", "With `ks::kde()`", "Ratio of fits", "Ratio of selectors"
)
for (n in c(1e3, 1e4, 1e6)) {
  for (shape in names(shapes)) {
    x <- shapes[[shape]](rnorm(n), rnorm(n))
    ours <- measure_seconds(list(
      function() ukde(x), function() hsel(x, full = TRUE)
    ))
    selector <- system.time(bw <- suppressWarnings(ks::Hpi(x)))[["elapsed"]]
    peer <- selector + c(0, system.time(ks::kde(x, bw))[["elapsed"]])
    print_table_row(
      shape, format(n, big.mark = ",", scientific = FALSE),
      vapply(c(ours, peer), format_seconds, ""),
      paste0(signif(rev(peer) / ours, 2), "x")
    )
  }
}

print_table_header(
  "Growth with the rows", "Job", "Variables", "n = 20,000", "n = 200,000"
)
jobs <- list(
  "`ukde(x)`" = list(ukde, 3), "`ukde(x)`" = list(ukde, 6),
  "`boost_kde(x, bw = 0.5)`" = list(function(x) boost_kde(x, bw = 0.5), 3)
)
for (index in seq_along(jobs)) {
  dimension <- jobs[[index]][[2]]
  seconds <- vapply(c(2e4, 2e5), function(n) {
    x <- matrix(rnorm(n * dimension), n)
    system.time(jobs[[index]][[1]](x))[["elapsed"]]
  }, 0)
  print_table_row(
    names(jobs)[[index]], dimension, vapply(seconds, format_seconds, "")
  )
}
