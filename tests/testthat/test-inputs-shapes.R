# Shapes of data that break density estimators.

test_each("rounded data give a smooth curve", estimators, function(f, name) {
  # The default takes at most 15 distinct values as discrete.
  fit <- f(round(rnorm(500, 0, if (name == "adaptive") 4 else 2)))
  expect_valid_fit(fit)
  expect_equal(nrow(fit$atoms), 0)
  expect_equal(count_modes(fit), 1)
  # The median of two whole numbers moves in halves.
  expect_gte(min(fit$bw), if (name == "listed") 0.25 else 0.5)
})

# A bootstrap resample has a mean multiplicity of 2.
test_each("a resample counts as half", data_functions, function(f, name) {
  resamples <- replicate(15, sample(rnorm(60), replace = TRUE), FALSE)
  samples <- replicate(15, rnorm(30), FALSE)
  typical <- function(x) median(get_bandwidths(f(x)))
  ratio <- median(vapply(resamples, typical, 0)) /
    median(vapply(samples, typical, 0))
  expect_gt(ratio, 0.7)
  expect_lt(ratio, 1.3)
})

test_each("an outlier leaves the bulk alone", estimators, function(f, name) {
  x <- rnorm(999)
  without <- f(x)
  fit <- f(c(x, 1e4))
  expect_valid_fit(fit)
  expect_near(median(fit$bw), median(without$bw), 0.1)
  expect_lt(pukde(100, fit, lower.tail = FALSE), 0.005)
  expect_near(dukde(-2:2, fit), dukde(-2:2, without), 0.1)
  expect_lt(diff(compute_xlim(fit)), 30)
})

test_each("long tails keep their mass", estimators, function(f, name) {
  samples <- list(rlnorm(2000, 8, 2.5), rcauchy(1e4))
  for (x in samples) expect_valid_fit(f(x))
})

test_that("values are true beside an outlier and on long tails", {
  set.seed(1)
  for (x in list(c(rnorm(999), 1e4), rlnorm(2000, 8, 2.5), rcauchy(1e5))) {
    fit <- fit_kde(x)
    expect_valid_fit(fit)
    expect_within_tolerance(fit, x)
    x <- tail(x, 150)
    expect_within_tolerance(fit_kde(x, sum, 2), compute_pair_sums(x))
    expect_within_tolerance(fit_kde(x, median, 2), compute_pair_sums(x) / 2)
    expect_within_tolerance(fit_kde(x, max, 2), combn(x, 2, max))
  }
})

# The fraction of subsets whose members, or whose largest, are among `k` of `n`.
compute_fraction <- function(k, n, name) {
  m <- if (name %in% c("sum", "max", "listed")) 2 else 1
  choose(k, m) / choose(n, m)
}

test_each("a common value is a point mass", estimators, function(f, name) {
  samples <- list(c(rep(0, 80), rlnorm(20)), c(rep(1, 20), 2, 3))
  # To the default, the second sample is discrete.
  if (name == "adaptive") samples <- samples[1]
  for (x in samples) {
    fit <- f(x)
    expect_valid_fit(fit)
    expect_equal(fit$atoms$value, x[[1]] * if (name == "sum") 2 else 1)
    expect_equal(
      fit$atoms$mass, compute_fraction(sum(x == x[[1]]), length(x), name)
    )
  }
})

test_each("a cap is a point mass", estimators, function(f, name) {
  x <- pmin(rlnorm(200), 3)
  fit <- f(x)
  expect_valid_fit(fit)
  expect_equal(fit$atoms$value, if (name == "sum") 6 else 3)
  mass <- compute_fraction(sum(x == 3), 200, name)
  if (name == "max") mass <- 1 - compute_fraction(sum(x < 3), 200, name)
  expect_equal(fit$atoms$mass, mass)
})

test_that("known limits hold all the mass and cause no dip", {
  set.seed(1)
  x <- rexp(500)
  for (f in c(single_estimators["plain"], tuple_estimators)) {
    fit <- f(x, bounds = c(0, Inf))
    expect_valid_fit(fit)
    expect_equal(c(dukde(-1e-9, fit), pukde(0, fit)), c(0, 0))
  }
  # Both densities fall from zero, where reflection doubles the estimate.
  for (m in 1:2) {
    fit <- fit_kde(x, min, m, bounds = c(0, Inf))
    expect_equal(fit$x[[which.max(fit$y)]], 0)
    expect_near(dukde(0, fit), 2 * dukde(0, ukde(x, min, m, fit$bw)), 1e-6)
  }
})

test_each("heaps give no spikes", estimators, function(f, name) {
  kilograms <- rnorm(2000, 75, 12)
  kilograms[1:667] <- 5 * round(kilograms[1:667] / 5)
  halved <- c(round(rnorm(500, 0, 2)), rnorm(500, 0, 2))
  for (x in list(kilograms, halved)) {
    fit <- f(x)
    expect_valid_fit(fit)
    expect_equal(nrow(fit$atoms), 0)
    expect_lte(count_modes(fit), 2)
  }
  skip_if_not_installed("MASS")
  fit <- f(MASS::birthwt$lwt)
  expect_equal(nrow(fit$atoms), 0)
  expect_lte(count_modes(fit), 4)
})

test_each("counts are repeated rows", data_functions, function(f, name) {
  skip_if(name == "bag", "Resamples of a table are drawn differently.")
  x <- rnorm(40)
  counts <- rep(0:3, 10)
  expect_equivariant(f(x, counts = counts), f(rep(x, counts)))
})

weight_functions <- c(data_functions[c("plain", "hsel")], tuple_estimators)

test_each("selectors see uneven weights", weight_functions, function(f, name) {
  x <- c(rnorm(30, 0, 10), rnorm(70))
  weigh <- function(weights) f(x, weights = weights, replace = TRUE)
  weights <- rep(c(1e4, 1), c(30, 70))
  heavy <- f(x[1:30], replace = TRUE)
  expect_near(get_bandwidths(weigh(weights)), get_bandwidths(heavy), 0.1)
  expect_equivariant(weigh(weights * 1e-200), weigh(weights))
  expect_equivariant(weigh(rep(7, 100)), weigh(NULL))
})

test_each("the shapes work as columns", single_estimators, function(f, name) {
  shapes <- list(
    rounded = round(rnorm(300, 0, 2)), tied = sample(rnorm(300), 300, TRUE),
    far = c(rnorm(299), 1e4), zeros = c(rep(0, 240), rlnorm(60)),
    capped = pmin(rlnorm(300), 3), long = rlnorm(300, 8, 2.5)
  )
  other <- rnorm(300)
  fits <- lapply(shapes, function(x) f(cbind(x, other)))
  for (fit in fits) {
    expect_true(all(is.finite(fit$z) & fit$z >= 0))
    widths <- function(at) (c(diff(at), 0) + c(0, diff(at))) / 2
    expect_near(widths(fit$x) %*% fit$z %*% widths(fit$y), 1, 0.02)
  }
  expect_gte(min(matrix(fits$rounded$bw, ncol = 2)[, 1]), 0.5)
  expect_lt(median(matrix(fits$far$bw, ncol = 2)[, 1]), 1.5)
})

test_that("a few heavy rows among many do not collapse a maximum's bandwidth", {
  for (seed in 8:9) {
    set.seed(seed)
    x <- rnorm(2100)
    weights <- c(2100 * rexp(5), rep(1, 2095))
    h <- hsel(x, max, 2, weights = weights, replace = TRUE)
    expect_gt(as.double(h), 0.02)
  }
})

test_that("a fill value too far out to draw does not spoil the grid", {
  set.seed(1)
  x <- c(rnorm(30), 9.97e36)
  fit <- fit_kde(x)
  expect_near(integrate_grid(fit), 30 / 31, 0.005)
  expect_equal(pukde(100, fit, lower.tail = FALSE), 1 / 31)
  expect_lt(diff(compute_xlim(fit)), 30)
})
