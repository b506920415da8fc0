test_that("every kernel meets its tolerance on any shape of data", {
  set.seed(1)
  samples <- list(
    faithful$eruptions, rnorm(3e4), rlnorm(2e4, 0, 2), rcauchy(2e4),
    round(rnorm(2e4, 0, 5)), sort(runif(2e4)),
    c(rnorm(5000, 0, 1e-3), rnorm(50)), c(rnorm(5000), 1e12)
  )
  mix <- kernel_mix(c("gaussian", "triangular"), c(1, 3), share = c(1, 2))
  for (x in samples) {
    for (kernel in c(as.list(kernels), list(mix))) {
      expect_within_tolerance(ukde(x, bw = 0.31, kernel = kernel), x, kernel)
    }
    fit <- fit_kde(x)
    some <- round(seq(1, length(fit$x), length.out = 50))
    expect_near(
      fit$y[some], compute_reference_density(fit$x[some], x, fit$bw), 1e-6
    )
  }
})

test_that("the literal kernels are those of density()", {
  for (kernel in setdiff(kernels, c("triweight", "rectangular"))) {
    peer <- density(precip, bw = 4, kernel = kernel, n = 8192)
    expect_near(
      compute_reference_density(peer$x, precip, 4, kernel), peer$y, 2e-3
    )
  }
})

test_that("weights reach the estimate, whatever their scale", {
  set.seed(2)
  for (n in c(50, 1e4)) {
    x <- rnorm(n)
    weights <- rexp(n)^3
    fit <- fit_kde(x, weights = weights)
    expect_within_tolerance(fit, x, weights = weights)
    expect_near(hsel(x, weights = 1e-200 * weights), fit$bw, 1e-6)
    expect_gt(fit$bw, hsel(x))
    expect_identical(fit_kde(x, weights = rep(3, n))$y, fit_kde(x)$y)
  }
})

test_that("counts are the same as repeated rows", {
  set.seed(3)
  for (n in c(40, 3000)) {
    x <- rnorm(n)
    counts <- rbinom(n, 2, 0.45)
    for (method in c("plugin", "sj", "amise", "scv", "rootn", "normal")) {
      expect_near(
        hsel(x, counts = counts, method = method),
        hsel(rep(x, counts), method = method), 1e-6
      )
    }
    expect_within_tolerance(fit_kde(x, counts = counts), rep(x, counts))
  }
})

test_that("a table of a billion rows works with any g", {
  x <- 1:60
  counts <- round(1e9 * dgamma(x, 4, 0.3))
  pmf <- counts / sum(counts)
  fit <- fit_kde(x, counts = counts)
  expect_gte(fit$bw, 0.5)
  expect_within_tolerance(fit, x, weights = pmf)
  fit <- fit_kde(x, sum, 2, counts = counts)
  pairs <- outer(pmf, pmf)
  expect_within_tolerance(fit, outer(x, x, `+`), weights = pairs)
  fit <- fit_kde(x, max, 5, counts = counts)
  expect_within_tolerance(fit, x, weights = diff(c(0, cumsum(pmf)^5)))
  expect_gt(fit_kde(x, sd, 3, counts = counts, subsets = 2000)$error, 0)
})

test_that("n, from and to give an even grid of true values", {
  fit <- ukde(precip, bw = 3, n = 11, from = 0, to = 100)
  expect_identical(fit$x, seq(0, 100, 10))
  expect_near(fit$y, compute_reference_density(fit$x, precip, 3), 1e-6)
  expect_length(fit_kde(precip, from = 20)$x, 512)
  expect_identical(as.data.frame(fit)[1:2], data.frame(x = fit$x, y = fit$y))
  expect_equal(fit_kde(precip, adjust = 2)$bw, 2 * fit_kde(precip)$bw)
})

test_that("the log density is right where the density underflows", {
  literal <- function(t, x, bw) {
    logs <- dnorm(t, x, bw, log = TRUE)
    max(logs) + log(mean(exp(logs - max(logs))))
  }
  set.seed(4)
  for (x in list(precip / 70, runif(2e4), c(runif(5000), 50 + runif(5000)))) {
    fit <- ukde(x, bw = 0.05)
    at <- c(-1e4, -30, -2, -0.4, -0.2, 0.5, 1.3, 20, 300)
    expected <- vapply(at, literal, 0, x, 0.05)
    expect_lt(max(abs(dukde(at, fit, log = TRUE) - expected)), 1e-4)
  }
  x <- precip[1:20]
  fit <- ukde(x, max, 3, bw = 2)
  expected <- literal(900, enumerate_values(x, max, 3), 2)
  expect_near(dukde(900, fit, log = TRUE), expected, 1e-10)
  fit <- ukde(x, kernel = "biweight")
  expect_identical(dukde(c(900, Inf), fit, log = TRUE), c(-Inf, -Inf))
})
