# Ensembles. No R package does these jobs, so three factors are set
# against three plain estimates from KernSmooth.

source(system.file("bench", "helpers.R", package = "ukde"))

set.seed(1)
x <- matrix(rnorm(2e5), ncol = 2)
bw <- rep(sqrt(6) * 1e5^(-1 / 6), 2)

print_speed_header("Boosting")
fit_three_kernels <- function() {
  for (factor in 1:3) KernSmooth::bkde2D(x, bw, gridsize = c(151, 151))
}
compare_timings(
  "Three factors, two variables, n = 1e5",
  function() boost_kde(x, steps = 2, bw = bw),
  list("bkde2D, three times" = fit_three_kernels)
)

print_table_header("Ensembles by default", "Job", "Normal", "Lognormal(0, 2)")
time_default <- function(job, estimator, n, dimension) {
  x <- drop(matrix(rnorm(n * dimension), n))
  skewed <- exp(2 * x)
  seconds <- measure_seconds(list(
    function() estimator(x), function() estimator(skewed)
  ))
  print_table_row(job, vapply(seconds, format_seconds, ""))
}
fit_kernel <- function(x) ukde(x, bw = "plugin")
time_default("One kernel fit, n = 1e5", fit_kernel, 1e5, 1)
time_default("`bag_kde()`, n = 1e5", bag_kde, 1e5, 1)
time_default("`boost_kde()`, n = 1e6", boost_kde, 1e6, 1)
time_default("`stack_kde()`, n = 1e6", stack_kde, 1e6, 1)
time_default("`boost_kde()`, two variables, n = 1e5", boost_kde, 1e5, 2)
time_default("`stack_kde()`, two variables, n = 1e5", stack_kde, 1e5, 2)
