compute_reference_log <- function(points, values, bw, ln_kernel) {
  vapply(points, function(t) {
    terms <- ln_kernel(t, values, bw)
    max(terms) + log(mean(exp(terms - max(terms))))
  }, 0)
}

test_that("logs of a kernel fit to sums match the sum over subsets", {
  set.seed(1)
  cases <- list(
    list(insurance, 2), list(rlnorm(30, 0, 2), 4), list(runif(17), 10),
    list(rcauchy(600), 2), list(round(rexp(18, 0.2)), 14)
  )
  for (case in cases) {
    fit <- fit_kde(case[[1]], sum, case[[2]], atoms = FALSE)
    values <- sort(combn(case[[1]], case[[2]], sum))
    gap <- which.max(diff(values))
    points <- c(
      min(values) - c(12, 3) * fit$bw, mean(values[gap + 0:1]),
      max(values) + c(0, 12, 100) * fit$bw
    )
    expected <- compute_reference_log(
      points, values, fit$bw, function(...) dnorm(..., log = TRUE)
    )
    expect_lt(max(abs(dukde(points, fit, log = TRUE) / expected - 1)), 1e-3)
    expected <- compute_reference_log(
      points[4:6], values, fit$bw,
      function(...) pnorm(..., lower.tail = FALSE, log.p = TRUE)
    )
    actual <- pukde(points[4:6], fit, lower.tail = FALSE, log.p = TRUE)
    expect_lt(max(abs(actual / expected - 1)), 1e-3)
  }
})

test_that("logs stay exact for sums that are too many to enumerate", {
  # Sums of zeros and ones are hypergeometric or binomial.
  x <- rep(0:1, c(700, 300))
  for (replace in c(FALSE, TRUE)) {
    fit <- ukde(x, sum, 200, bw = 1, replace = replace, atoms = FALSE)
    mass <- if (replace) {
      dbinom(0:200, 200, 0.3)
    } else {
      dhyper(0:200, 300, 700, 200)
    }
    points <- c(-10, 3, 20.5, 110, 180, 212)
    expected <- log(outer(points, 0:200, dnorm) %*% mass)
    expect_lt(max(abs(dukde(points, fit, log = TRUE) - expected)), 1e-4)
  }
})

test_that("logs of many sums are exact for a compact kernel too", {
  # So narrow a kernel acts on smooth sums only through its variance.
  x <- qnorm(ppoints(500))
  logs <- sapply(c("gaussian", "biweight"), function(kernel) {
    dukde(c(-70, 55), ukde(x, sum, 50, bw = 0.5, kernel = kernel), log = TRUE)
  })
  expect_lt(max(logs), -30)
  expect_lt(max(abs(logs[, "biweight"] - logs[, "gaussian"])), 0.05)
})

test_that("qukde() inverts pukde() on the log scale", {
  fits <- list(
    fit_kde(precip), ukde(precip, bw = "adaptive", bounds = c(-Inf, Inf)),
    fit_kde(precip, mean, 3), fit_kde(precip, mean, 30), fit_kde(precip, max, 3)
  )
  for (fit in fits) {
    for (lower in c(TRUE, FALSE)) {
      points <- c(-200, -5, 30, 50, 75, 105)
      logs <- pukde(points, fit, lower, log.p = TRUE)
      # Where the other tail underflows, this one's logarithm rounds to zero.
      is_invertible <- is.finite(logs) & logs < -1e-300
      actual <- qukde(logs[is_invertible], fit, lower, log.p = TRUE)
      expect_equal(actual, points[is_invertible], tolerance = 1e-5)
    }
  }
  expect_identical(qukde(c(-Inf, 0), fit, log.p = TRUE), c(-Inf, Inf))
  expect_warning(qukde(0.1, fit, log.p = TRUE), "outside")
})

test_that("unsmoothed risk is accurate where the value at risk is near zero", {
  returns <- 100 * diff(log(as.double(EuStockMarkets[, "DAX"])))
  set.seed(1)
  for (m in c(40, 250)) {
    fit <- fit_kde(returns, sum, m)
    level <- pukde(0, fit)
    figures <- suppressWarnings(risk(fit, level, smooth = FALSE))
    draws <- replicate(1e4, sum(sample(returns, m)))
    expect_lt(abs(mean(draws <= figures$VaR) - level), 0.02)
    expect_near(figures$TVaR, mean(draws[draws > figures$VaR]), 0.04)
  }
})

test_that("tied data are enumerated by distinct value, not sampled", {
  values <- c(1, 2, 3, 5, 8)
  counts <- c(40, 25, 20, 10, 5)
  fit <- fit_kde(values, prod, 3, counts = counts, replace = TRUE)
  tail <- suppressWarnings(risk(fit, 0.99, smooth = FALSE))$TVaR
  expect_equal(tail, 164.7, tolerance = 1e-3)

  x <- rep(values, c(9, 6, 2, 1, 2))
  for (g in list(sd, function(a, b) a / (a + b))) {
    for (replace in c(FALSE, TRUE)) {
      fits <- lapply(c(100, 1e5), function(subsets) {
        ukde(x, g, 2, bw = 0.2, replace = replace, subsets = subsets)
      })
      expect_identical(fits[[1]]$error, 0)
      expect_equal(fits[[1]]$atoms, fits[[2]]$atoms)
      bands <- lapply(fits, predict, c(0.3, 0.7, 1.4), interval = "confidence")
      expect_equal(bands[[1]], bands[[2]], tolerance = 1e-5)
    }
  }
})
