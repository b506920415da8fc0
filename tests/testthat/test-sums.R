test_that("the insurance data give the reference densities", {
  sums <- compute_pair_sums(insurance)
  at <- c(2, 4, 8, 12)
  plain <- c(0.1344800035, 0.1600171065, 0.0933345533, 0.0154614361)
  mixed <- c(0.1365255375, 0.1568330188, 0.0910432980, 0.0137693456)
  expect_near(compute_reference_density(at, sums, 0.63), plain, 1e-9)
  expect_near(
    compute_reference_density(at, sums, 0.42, kernel_mix()), mixed, 1e-9
  )
  expect_near(dukde(at, ukde(insurance, sum, 2, bw = 0.63)), plain, 1e-6)
  fit <- ukde(insurance, sum, 2, bw = 0.42, kernel = kernel_mix())
  expect_near(dukde(at, fit), mixed, 1e-6)
})

test_that("sums match enumeration for m near 1, n / 2 and n", {
  set.seed(1)
  x <- rexp(18)
  for (m in c(2, 3, 8, 9, 10, 13, 16, 17, 18)) {
    sums <- colSums(combn(x, m))
    for (bw in list("plugin", 0.05)) {
      fit <- ukde(x, sum, m, bw = bw)
      expect_within_tolerance(fit, sums)
      at <- select_test_points(sums, fit$bw, 10)
      expect_near(pukde(at, fit), compute_reference_cdf(at, sums, fit$bw), 1e-6)
    }
  }
})

test_that("sums of many match enumeration at either end of m", {
  set.seed(2)
  x <- rgamma(700, 2)
  expect_within_tolerance(fit_kde(x, sum, 2), compute_pair_sums(x))
  expect_within_tolerance(
    ukde(x, sum, 698, bw = 0.3), sum(x) - compute_pair_sums(x)
  )
  expect_within_tolerance(fit_kde(x, mean, 2), compute_pair_sums(x) / 2)
})

test_that("every kernel meets its tolerance on sums", {
  set.seed(3)
  samples <- list(rnorm(600), round(rexp(600, 0.3)))
  mix <- kernel_mix(c("epanechnikov", "biweight"), 1 / sqrt(c(5, 7)))
  for (x in samples) {
    for (kernel in c(as.list(kernels), list(mix))) {
      fit <- ukde(x, sum, 2, bw = 0.71, kernel = kernel, atoms = FALSE)
      expect_within_tolerance(fit, compute_pair_sums(x), kernel)
    }
  }
  x <- rexp(24)
  sums <- colSums(combn(x, 6))
  for (kernel in kernels) {
    expect_within_tolerance(ukde(x, sum, 6, kernel = kernel), sums, kernel)
  }
})

test_that("long tails and far clusters meet the tolerance", {
  set.seed(4)
  samples <- list(
    rcauchy(800), rlnorm(800, 0, 2.5), c(rnorm(799), 1e12),
    c(rnorm(798), -1e9, 1e9), c(rnorm(400), 1e7 + rnorm(400)),
    1 / runif(800)^2
  )
  for (x in samples) {
    fit <- fit_kde(x, sum, 2)
    sums <- compute_pair_sums(x)
    expect_identical(fit$error, 0)
    at <- select_test_points(sums, fit$bw)
    at <- at[abs(at) < 1e10]
    expect_near(
      dukde(at, fit), compute_reference_density(at, sums, fit$bw), 1e-6
    )
    expect_near(pukde(at, fit), compute_reference_cdf(at, sums, fit$bw), 1e-6)
    expect_lt(abs(integrate_grid(fit) - 1), 0.02)
  }
  x <- c(rnorm(19), 3e5, -3e5, 1e8)
  expect_within_tolerance(ukde(x, sum, 7, bw = 0.5), colSums(combn(x, 7)))
})

test_that("sums with replacement are a convolution power", {
  # Few enough distinct sums to list, though there are 3e11 tuples.
  set.seed(5)
  values <- c(rcauchy(60), 5e4)
  counts <- c(rpois(60, 100), 1)
  tuples <- enumerate_tuples(61, 3, replace = TRUE)
  weights <- apply(tuples, 2, function(i) prod(counts[i]))
  fit <- ukde(values, sum, 3, bw = 0.2, counts = counts, replace = TRUE)
  expect_within_tolerance(
    fit, colSums(matrix(values[tuples], 3)), weights = weights
  )
})

test_that("smooth sums of a large sample agree with their transform", {
  set.seed(6)
  x <- rt(2e4, 1.5)
  fit <- ukde(x, sum, 6, bw = 0.02, replace = TRUE)
  # The inversion integral, on a period that holds nearly all the mass.
  step <- pi / max(abs(x)) / 2
  t <- seq(step / 2, 4, by = step)
  transform <- vapply(t, function(t) mean(exp(1i * t * x)), 0i)^6
  inverse <- function(at) {
    sum(Re(transform * exp(-1i * t * at - (0.02 * t)^2 / 2))) * step / pi
  }
  at <- c(-40, -5, 0, 1, 3, 20, max(x))
  expect_near(dukde(at, fit), vapply(at, inverse, 0), 1e-6)
})

test_that("sums too many to list have the right mean and variance", {
  set.seed(7)
  x <- rexp(3000)
  for (m in c(50, 1500, 2900)) {
    fit <- fit_kde(x, sum, m, n = 2048)
    moment <- function(k) sum((fit$x - m * mean(x))^k * fit$y) / sum(fit$y)
    variance <- m * var(x) * (1 - m / 3000) + fit$bw^2
    expect_lt(abs(moment(1)) / sqrt(variance), 1e-5)
    expect_near(moment(2), variance, 1e-4)
  }
})

test_that("the Danish losses work at m = 2, 12 and 50", {
  x <- load_danish()
  fit <- fit_kde(x, sum, 2)
  at <- c(2.2, 2.5, 3, 4, 8, 20, 150, 264.5)
  expect_near(
    dukde(at, fit), compute_reference_density(at, compute_pair_sums(x), fit$bw),
    1e-6
  )
  for (m in c(12, 50)) {
    fit <- fit_kde(x, sum, m)
    expect_near(summary(fit)$mean, m * mean(x), 1e-6)
    expect_lt(abs(integrate_grid(fit) - 1), 0.005)
  }
})

test_that("a job that cannot be computed accurately is refused", {
  set.seed(8)
  expect_ukde_error(ukde(rnorm(5000), sum, 5, bw = 1e-9), "`bw`", "ukde_limit")
})

test_that("sums of data with a pole at zero work under defaults", {
  set.seed(9)
  x <- rgamma(1500, 0.2)
  fit <- fit_kde(x, sum, 2)
  at <- c(0, 1e-4, 0.01, 0.5, 3)
  expect_near(
    dukde(at, fit), compute_reference_density(at, compute_pair_sums(x), fit$bw),
    1e-6
  )
  expect_identical(fit_kde(rgamma(1e5, 0.3), sum, 2)$error, 0)
})
