# The error of boosting, stacking and bagging on Marron and Wand's densities 1
# to 10, over that of the plain estimate with bw.SJ.

source("inst/bench/helpers.R")

grid <- seq(-5, 5, by = 0.01)

# The geometric mean over the densities of the ratio of mean errors.
compute_relative_ise <- function(estimator, n, reps) {
  ratio <- function(mixture) {
    truth <- evaluate_mixture(grid, mixture)
    errors <- replicate(reps, {
      x <- draw_mixture(n, mixture)
      plain <- ukde(x, bw = bw.SJ(x))
      c(compute_ise(estimator(x), grid, truth), compute_ise(plain, grid, truth))
    })
    mean(errors[1, ]) / mean(errors[2, ])
  }
  set.seed(1)
  compute_geometric_mean(vapply(marron_wand, ratio, 0))
}

report_result <- function(name, estimator, n, reps) {
  ratio <- compute_relative_ise(estimator, n, reps)
  print_table_row(name, n, reps, sprintf("%.3f", ratio))
}

print_table_header(
  "Ensembles: ISE over that of the plain estimate with bw.SJ",
  "Estimator", "n", "Samples a density", "Ratio"
)
report_result("`boost_kde()`", boost_kde, 200, 100)
report_result("`boost_kde()`", boost_kde, 2000, 100)
report_result("`stack_kde()`", stack_kde, 200, 100)
report_result("`bag_kde()`", bag_kde, 200, 20)
