compute_risk_quietly <- function(..., smooth = FALSE) {
  suppressWarnings(risk(..., smooth = smooth))
}

test_that("risk figures match enumeration", {
  set.seed(1)
  p <- c(0.5, 0.9, 0.99, 0.995)
  check <- function(fit, values) {
    found <- compute_risk_quietly(fit, p)
    expected <- compute_reference_risk(values, p)
    expect_near(found$VaR / expected$VaR, 1, 1e-3)
    expect_near(found$TVaR / expected$TVaR, 1, 1e-3)
  }
  for (x in list(rlnorm(1200, 0, 1.5), rpois(1200, 20), 1 / runif(1200))) {
    check(fit_kde(x, sum, 2), compute_pair_sums(x))
  }
  x <- c(rep(0, 700), pmin(rlnorm(1100), 6))
  check(fit_kde(x, sum, 2), compute_pair_sums(x))
  x <- rlnorm(22)
  check(fit_kde(x, sum, 11), colSums(combn(x, 11)))
  check(fit_kde(x, max, 3), enumerate_values(x, max, 3))
  check(fit_kde(x, sd, 3), enumerate_values(x, sd, 3))
  x <- rlnorm(1e5)
  check(fit_kde(x), x)
})

test_that("the Danish losses give the reference figures", {
  x <- load_danish()
  figures <- function(x, m, ...) {
    fit <- fit_kde(x, sum, m, ...)
    unlist(compute_risk_quietly(fit, 0.995)[c("VaR", "TVaR")])
  }
  expect_near(figures(x, 2) / c(58.5238, 134.0156), 1, 1e-3)
  expect_near(figures(x, 5) / c(158.3, 217.2), 1, 0.01)
  expect_near(figures(x, 12) / c(283.8, 301.3), 1, 0.01)
  expect_near(figures(x, 50) / c(446.7, 490.1), 1, 0.01)
  expect_near(figures(x, 50, replace = TRUE) / c(449.5, 503.6), 1, 0.01)
  layer <- pmin(pmax(x - 10, 0), 10)
  expect_near(figures(layer, 2) / c(10, 11.6126), 1, 1e-5)
  masses <- c(0.901908, 0.031569, 0.000268)
  expect_near(fit_kde(layer, sum, 2)$atoms$mass, masses, 1e-6)
})

test_that("no figure is above the most that can be paid", {
  found <- compute_risk_quietly(fit_kde(insurance, sum, 12), 0.995)
  expect_equal(c(found$VaR, found$TVaR), c(37.276, 37.276))
  fit <- fit_kde(insurance, sum, 12, replace = TRUE)
  found <- compute_risk_quietly(fit, 0.995)
  expect_near(found$VaR, 57.4, 0.002)
  set.seed(2)
  fit <- fit_kde(pmin(rlnorm(3000), 2), sum, 3)
  found <- compute_risk_quietly(fit, c(0.99, 0.9999))
  expect_true(all(c(found$VaR, found$TVaR) <= 6))
})

test_that("smoothed figures are those of the estimate", {
  for (bounds in list(c(-Inf, Inf), c(0, Inf), c(0, 16))) {
    fit <- fit_kde(insurance, sum, 2, bounds = bounds)
    found <- compute_risk_quietly(fit, c(0.1, 0.9), smooth = TRUE)
    expect_identical(found$VaR, qukde(c(0.1, 0.9), fit))
    beyond <- function(q) {
      integrate(function(t) t * dukde(t, fit), q, min(bounds[[2]], 40))$value
    }
    expect_near(found$TVaR, vapply(found$VaR, beyond, 0) / c(0.9, 0.1), 1e-5)
  }
})

test_that("risk() says what stands behind its figures", {
  fit <- fit_kde(precip, sum, 2, replace = TRUE)
  expect_equal(risk(fit, 0.9)$tail_n, 3.5)
  expect_warning(risk(fit, 0.99), "extrapolated", class = "ukde_warning")
  expect_output(print(risk(fit, 0.9, FALSE)), "unsmoothed.*with replacement")
  expect_output(print(risk(fit, 0.9, smooth = TRUE)), "bandwidth")
  expect_ukde_error(risk(fit, 1), "`p`")
})
