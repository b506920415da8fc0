# The error of the default estimate, relative to a Gaussian kernel with Sheather
# and Jones's bandwidth.

source("inst/bench/helpers.R")
source("inst/bench/populations.R", local = TRUE)
suppressPackageStartupMessages(library(mclust))

sizes <- c(50, 200, 2000, 1e5)
sample_counts <- c(100, 50, 16, 3)
# The peers are slow, so they see only the first samples.
peer_sample_counts <- c(16, 8, 3, 0)

build_density_function <- function(fit) function(t) dukde(t, fit)

# `bw.SJ()` bins the data too coarsely for heavy tails; `bw = "sj"` does not.
estimators <- list(
  kernel = function(x) build_density_function(ukde(x, bw = "sj")),
  ukde = function(x) build_density_function(ukde(x)),
  logspline = function(x) {
    capture.output(fit <- suppressWarnings(logspline::logspline(x)))
    function(t) logspline::dlogspline(t, fit)
  },
  mclust = function(x) {
    fit <- densityMclust(x, plot = FALSE, verbose = FALSE)
    function(t) predict(fit, t)
  }
)

# The local maxima whose prominence is over 1% of the peak.
count_modes <- function(density) {
  threshold <- 0.01 * max(density)
  turns <- which(diff(sign(diff(c(0, density, 0)))) != 0)
  direction <- 1
  extreme <- 0
  count <- 0
  for (value in c(density[turns], 0)) {
    change <- direction * (value - extreme)
    if (change < -threshold) {
      count <- count + (direction > 0)
      direction <- -direction
    }
    if (change > 0 || change < -threshold) extreme <- value
  }
  count
}

# For each estimator, its mean errors over the kernel's on the same samples.
measure_population <- function(population, size_index) {
  grid <- build_error_grid(population)
  central <- quantile(population$draw(2e4), c(0.005, 0.995))
  bulk <- grid[grid > central[[1]] & grid < central[[2]]]
  mode_count <- count_modes(population$density(bulk))
  samples <- replicate(
    sample_counts[[size_index]], population$draw(sizes[[size_index]]), FALSE
  )
  measure <- function(estimator, count = length(samples)) {
    vapply(samples[seq_len(count)], function(x) {
      tryCatch({
        estimate <- estimator(x)
        spurious <- max(count_modes(estimate(bulk)) - mode_count, 0)
        c(integrate_errors(estimate, population, grid), spurious)
      }, error = function(error) rep(NA_real_, 3))
    }, double(3))
  }
  reference <- measure(estimators$kernel)
  summarize <- function(estimator, count) {
    errors <- measure(estimator, count)
    kept <- which(is.finite(errors[1, ]))
    totals <- rowSums(errors[, kept, drop = FALSE])
    divisors <- c(rowSums(reference[1:2, kept, drop = FALSE]), length(kept))
    setNames(
      c(totals / divisors, count - length(kept)),
      c("ise", "l1", "modes", "failures")
    )
  }
  counts <- c(length(samples), rep(peer_sample_counts[[size_index]], 2))
  mapply(summarize, estimators[-1][counts > 0], counts[counts > 0])
}

report_populations <- function(title, populations) {
  print_table_header(
    title, "Estimator", "n", "ISE ratio", "L1 ratio", "Worst ISE ratio",
    "Spurious modes", "Failed fits"
  )
  for (index in seq_along(sizes)) {
    results <- simplify2array(
      lapply(populations, measure_population, index),
      except = NULL
    )
    for (name in colnames(results)) {
      result <- results[, name, ]
      worst <- which.max(result["ise", ])
      print_table_row(
        name, format(sizes[[index]], big.mark = ",", scientific = FALSE),
        sprintf("%.3f", exp(rowMeans(log(result[1:2, ]), na.rm = TRUE))),
        sprintf("%.3g (%s)", result["ise", worst], names(worst)),
        sprintf("%.2f", mean(result["modes", ], na.rm = TRUE)),
        sum(result["failures", ])
      )
    }
  }
}

set.seed(2027)
report_populations("24 tuning populations", tuning_populations)
report_populations("13 held-out populations", held_out_populations)
