# The quality of the `"plugin"` bandwidth and of kernel bands, by simulation.

source("inst/bench/helpers.R")
set.seed(1)

report_result <- function(case, value) print_table_row(case, signif(value, 3))

compute_normal_mise <- function(b, n, m) {
  overlap <- sum(dhyper(0:m, m, n - m, m) / sqrt(b^2 + m - 0:m))
  (overlap - 2 / sqrt(m + b^2 / 2) + 1 / sqrt(m)) / (2 * sqrt(pi))
}

print_table_header(
  "Normal sums: exact MISE at the plug-in bandwidth, over the best",
  "(n, m)", "Mean of 500"
)
for (case in list(c(25, 2), c(100, 2), c(1000, 2), c(100, 5), c(200, 12))) {
  n <- case[[1]]
  m <- case[[2]]
  best <- optimize(compute_normal_mise, c(0.01, 10), n = n, m = m)$objective
  errors <- replicate(500, compute_normal_mise(hsel(rnorm(n), sum, m), n, m))
  ratio <- mean(errors) / best
  report_result(sprintf("(%d, %d)", n, m), ratio)
}

print_table_header(
  "Skewed sums: mean ISE over that of `bw.SJ` on the listed sums",
  "Population, (n, m)", "Ratio over 200"
)
for (shape in c(1, 3)) {
  for (case in list(c(25, 2), c(100, 2), c(25, 3))) {
    m <- case[[2]]
    grid <- seq(-5, 45, by = 0.02)
    truth <- dgamma(grid, m * shape)
    errors <- replicate(200, {
      x <- rgamma(case[[1]], shape)
      peer <- ukde(x, sum, m, bw = bw.SJ(colSums(combn(x, m))))
      c(
        compute_ise(fit_kde(x, sum, m), grid, truth),
        compute_ise(peer, grid, truth)
      )
    })
    ratio <- mean(errors[1, ]) / mean(errors[2, ])
    name <- sprintf("gamma(%d), (%d, %d)", shape, case[[1]], m)
    report_result(name, ratio)
  }
}

print_table_header(
  "Marron and Wand's densities 1 to 10: mean ISE over that of `bw.SJ`",
  "n", "Geometric mean"
)
grid <- seq(-4, 4, by = 0.005)
for (n in c(100, 500, 5000)) {
  ratio <- compute_geometric_mean(vapply(marron_wand, function(mixture) {
    truth <- evaluate_mixture(grid, mixture)
    errors <- replicate(100, {
      x <- draw_mixture(n, mixture)
      c(
        compute_ise(fit_kde(x), grid, truth),
        compute_ise(ukde(x, bw = bw.SJ(x)), grid, truth)
      )
    })
    mean(errors[1, ]) / mean(errors[2, ])
  }, 0))
  report_result(n, ratio)
}

print_table_header(
  "Extremes of 3: mean ISE over that of the best fixed bandwidth",
  "g, population, n", "Ratio over 100"
)
grid <- seq(-6, 12, by = 0.02)
evaluate_range_density <- function(r) {
  inner <- function(u) dnorm(u) * dnorm(u + r) * (pnorm(u + r) - pnorm(u))
  if (r > 0) 6 * integrate(inner, -9, 9)$value else 0
}
compute_range <- function(a, b, c) pmax(a, b, c) - pmin(a, b, c)
cases <- list(
  list("max, normal", max, rnorm, 3 * dnorm(grid) * pnorm(grid)^2),
  list("max, exponential", max, rexp, 3 * dexp(grid) * pexp(grid)^2),
  list("min, normal", min, rnorm, 3 * dnorm(grid) * pnorm(-grid)^2),
  list("min, exponential", min, rexp, dexp(grid, 3)),
  list(
    "range, normal", compute_range, rnorm,
    vapply(grid, evaluate_range_density, 0)
  ),
  list("range, exponential", compute_range, rexp, 2 * dexp(grid) * pexp(grid))
)
for (case in cases) {
  for (n in c(25, 100)) {
    errors <- replicate(100, {
      x <- case[[3]](n)
      fit <- fit_kde(x, case[[2]], 3)
      # The fixed bandwidths reuse the values of g, where they are listed.
      values <- fit$spec$values
      at <- function(bw) {
        if (is.null(values)) {
          return(ukde(x, case[[2]], 3, bw))
        }
        ukde(values, bw = bw, atoms = FALSE)
      }
      fits <- c(list(fit), lapply(0.02 * 1.3^(0:14), at))
      vapply(fits, compute_ise, 0, grid, case[[4]])
    })
    ratio <- mean(errors[1, ]) / min(rowMeans(errors[-1, ]))
    report_result(paste0(case[[1]], ", ", n), ratio)
  }
}

print_table_header("Bands and bounds", "Case", "Value")
grid <- seq(-8, 8, by = 0.01)
cases <- list(
  list("sum of 2", sum, 2, dnorm(grid, sd = sqrt(2)), -2:2),
  list("max of 3", max, 3, 3 * dnorm(grid) * pnorm(grid)^2, 0:4 * 0.4)
)
for (case in cases) {
  at <- case[[5]]
  covered <- mean(replicate(500, {
    fit <- fit_kde(rnorm(100), case[[2]], case[[3]])
    band <- predict(fit, at, interval = "confidence")
    smoothed <- colSums(outer(grid, at, dnorm, sd = fit$bw) * case[[4]]) * 0.01
    band$lwr <= smoothed & smoothed <= band$upr
  }))
  name <- paste("Coverage of a 95% band, n = 100,", case[[1]])
  report_result(name, covered)
}
grid <- seq(-2, 12, by = 0.005) + 0.0025
for (n in c(100, 500)) {
  errors <- replicate(200, {
    x <- rexp(n)
    fits <- list(fit_kde(x, bounds = c(0, Inf)), fit_kde(x))
    vapply(fits, compute_ise, 0, grid, dexp(grid))
  })
  ratio <- mean(errors[1, ]) / mean(errors[2, ])
  name <- paste("Exponential ISE with `bounds` over without, n =", n)
  report_result(name, ratio)
}
