# Functions of several observations: the error of the adaptive default against
# the kernel estimator, and the coverage of its bands and intervals.

source("inst/bench/helpers.R", local = TRUE)
source("inst/bench/populations.R", local = TRUE)

populations <- c(tuning_populations, held_out_populations)[c(
  "normal", "bimodal", "exponential", "lognormal(0, 1)", "uniform", "t(6)",
  "Gumbel", "gamma(5)", "beta(5, 1)", "exponential and normal"
)]

# The probabilities of 4096 equal cells that cover the population.
discretize_population <- function(population) {
  ends <- range(population$draw(2e5), population$edges)
  step <- diff(ends) / 4096
  x <- ends[[1]] + step * (seq_len(4096) - 0.5)
  mass <- population$density(x)
  list(x = x, mass = mass / sum(mass), step = step)
}

transform_cells <- function(cells, size, transform) {
  padded <- c(cells$mass, double(nextn(size) - length(cells$mass)))
  Re(fft(transform(fft(padded)), inverse = TRUE))[seq_len(size)] / nextn(size)
}

# Each statistic has `g`, `m` and the true distribution on equal cells.
define_sum <- function(m) {
  list(g = sum, m = m, compute_truth = function(cells) {
    mass <- transform_cells(cells, m * length(cells$x), function(z) z^m)
    list(x = m * cells$x[[1]] + cells$step * (seq_along(mass) - 1), mass = mass)
  })
}

define_maximum <- function(m) {
  list(g = max, m = m, compute_truth = function(cells) {
    list(x = cells$x, mass = diff(c(0, cumsum(cells$mass)^m)))
  })
}

statistics <- list(
  "Sum of 2" = define_sum(2), "Sum of 5" = define_sum(5),
  "Sum of 20" = define_sum(20), "Maximum of 3" = define_maximum(3),
  "Maximum of 10" = define_maximum(10),
  "Absolute difference" = list(
    g = function(a, b) abs(a - b), m = 2, compute_truth = function(cells) {
      mass <- transform_cells(cells, 2 * 4096, function(z) Mod(z)^2)[1:4096]
      list(x = cells$step * 0:4095, mass = 2 * mass)
    }
  )
)

# The integral of |f - truth| is twice that of (truth - f)+, so it needs only
# points where the truth has mass.
locate_quantiles <- function(cells, statistic, levels) {
  truth <- statistic$compute_truth(cells)
  cdf <- cummax(cumsum(truth$mass))
  index <- findInterval(levels * cdf[[length(cdf)]], cdf) + 1
  list(x = truth$x[index], density = truth$mass[index] / cells$step)
}

compute_l1_error <- function(fit, truth) {
  2 * mean(pmax(1 - dukde(truth$x, fit) / truth$density, 0))
}

measure_error_ratio <- function(population, cells, statistic, n) {
  truth <- locate_quantiles(cells, statistic, ppoints(400))
  errors <- replicate(6, {
    x <- population$draw(n)
    vapply(c("adaptive", "plugin"), function(bw) {
      fit <- ukde(x, statistic$g, statistic$m, bw = bw, subsets = 5e4)
      compute_l1_error(fit, truth)
    }, 0)
  })
  mean(errors[1, ]) / mean(errors[2, ])
}

measure_band_coverage <- function(population, cells, statistic, n) {
  truth <- locate_quantiles(cells, statistic, seq(0.05, 0.95, 0.05))
  mean(replicate(4, {
    fit <- ukde(population$draw(n), statistic$g, statistic$m)
    band <- predict(fit, truth$x, interval = "confidence")
    band$lwr <= truth$density & truth$density <= band$upr
  }))
}

# Prints a row for each sample size, and a column for each statistic.
print_statistic_table <- function(title, statistics, sizes, measure,
                                  summarize) {
  do.call(print_table_header, as.list(c(title, "n", names(statistics))))
  for (n in sizes) {
    print_table_row(n, vapply(statistics, function(statistic) {
      summarize(unlist(Map(measure, populations, cells, list(statistic), n)))
    }, ""))
  }
}

set.seed(20)
cells <- lapply(populations, discretize_population)

print_statistic_table(
  "L1 error relative to the kernel estimator with `bw = \"plugin\"`",
  statistics, c(30, 300), measure_error_ratio,
  function(ratios) sprintf("%.2f", compute_geometric_mean(ratios))
)

print_statistic_table(
  "Coverage of 95% bands over the central 90%",
  c(list("One observation" = define_sum(1)), statistics[c(2, 5)]),
  c(100, 1000), measure_band_coverage,
  function(coverages) sprintf("%.0f%%", 100 * mean(coverages))
)

# Each has a sampler and a distribution function.
claim_distributions <- list(
  "gamma(2)" = list(function(n) rgamma(n, 2), function(x) pgamma(x, 2)),
  "lognormal(0, 1)" = list(rlnorm, plnorm),
  "Pareto(2.5)" = list(
    function(n) runif(n)^-0.4, function(x) 1 - pmax(x, 1)^-2.5
  )
)

# Claims above 200 are omitted, which leaves the distribution of the total exact
# below that.
compute_true_var <- function(cdf, step = 0.02) {
  cells <- list(mass = diff(cdf(step * (0:1e4 - 0.5))))
  mass <- transform_cells(cells, 2e5, function(z) z^20)
  step * sum(cumsum(mass) < 0.99)
}

print_table_header(
  "90% intervals for the 99% VaR of a total of 20, from 500 claims (100 runs)",
  "Claims", "True VaR", "Coverage", "Median width / VaR"
)
for (name in names(claim_distributions)) {
  truth <- compute_true_var(claim_distributions[[name]][[2]])
  limits <- replicate(100, {
    fit <- ukde(claim_distributions[[name]][[1]](500), sum, 20)
    unlist(risk(fit, 0.99, interval = "confidence")[c("VaR_lwr", "VaR_upr")])
  })
  print_table_row(
    name, signif(truth, 4),
    sprintf("%.0f%%", 100 * mean(limits[1, ] <= truth & truth <= limits[2, ])),
    sprintf("%.2f", median(limits[2, ] - limits[1, ]) / truth)
  )
}
