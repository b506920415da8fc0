test_that("every fast path equals enumeration on random small cases", {
  set.seed(1)
  builtins <- list(sum, mean, max, min, median, prod, var, sd)
  for (case in 1:80) {
    g <- builtins[[case %% 8 + 1]]
    replace <- case %% 3 == 0
    x <- round(rlnorm(sample(4:7, 1)), sample(c(0, 6), 1))
    counts <- sample(2, length(x), TRUE, c(3, 1))
    m <- sample(2:(if (replace) 3 else sum(counts)), 1)
    values <- enumerate_values(rep(x, counts), g, m, replace)
    fit <- ukde(
      x, g, m,
      bw = runif(1, 0.05, 1), counts = counts, replace = replace, atoms = FALSE
    )
    expect_within_tolerance(fit, values)
  }
})

test_that("a tuple weighs the product of its members' weights", {
  set.seed(2)
  x <- c(rexp(8), 1, 1)
  weights <- rexp(10)
  product <- enumerate_values(weights, prod, 3, replace = TRUE)
  for (g in list(sum, max, median, sd, function(v) v[[1]] - v[[2]] * v[[3]])) {
    fit <- fit_kde(x, g, 3, weights = weights, replace = TRUE, atoms = FALSE)
    expect_within_tolerance(
      fit, enumerate_values(x, g, 3, replace = TRUE), weights = product
    )
  }
  expect_ukde_error(fit_kde(x, sum, 2, weights = weights), "replace = TRUE")
})

test_that("order statistics of a large sample have the binomial weights", {
  set.seed(3)
  x <- sort(rnorm(2e4))
  i <- seq_along(x)
  cases <- list(list(max, 50, 50), list(min, 7, 1), list(median, 101, 51))
  for (case in cases) {
    m <- case[[2]]
    k <- case[[3]]
    ways <- lchoose(i - 1, k - 1) + lchoose(2e4 - i, m - k) - lchoose(2e4, m)
    fit <- fit_kde(rev(x), case[[1]], m)
    at <- qukde(1:9 / 10, fit)
    expected <- compute_reference_density(at, x, fit$bw, weights = exp(ways))
    expect_near(dukde(at, fit), expected, 1e-6)
  }
})

test_that("g may be an operator, a name, or take several arguments", {
  x <- precip[1:25]
  same <- function(a, b) expect_near(dukde(b$x, a), b$y, 1e-6)
  same(fit_kde(x, `+`), fit_kde(x, sum, 2))
  same(fit_kde(x, "max", 3), fit_kde(x, max, 3))
  fit <- fit_kde(x, function(a, b) abs(a - b))
  expect_within_tolerance(fit, as.double(dist(x)))
  same(fit_kde(x, function(a, b) if (a > b) a - b else b - a), fit)
  same(ukde(x, log, 1, bw = "sj"), ukde(log(x), bw = "sj"))
  expect_ukde_error(fit_kde(x, max), "`m` is required")
  expect_ukde_error(fit_kde(x, function(a, b) a, 3), "takes 2 arguments")
})

test_that("a g that only looks vectorised is not trusted", {
  x <- precip[1:40]
  larger <- function(a, b) a + b - min(a, b)
  expect_within_tolerance(fit_kde(x, larger), enumerate_values(x, max, 2))
  rarely <- function(a, b) ifelse(a + b > 120, max(a, b), a + b)
  expect_within_tolerance(
    fit_kde(x, rarely, atoms = FALSE),
    enumerate_values(x, function(v) rarely(v[[1]], v[[2]]), 2)
  )
})

test_that("a g that is not symmetric is averaged over orders", {
  x <- precip[1:20]
  off <- diag(20) == 0
  expect_within_tolerance(fit_kde(x, `-`), outer(x, x, `-`)[off])
  expect_within_tolerance(fit_kde(x, \(a, b) a / b), outer(x, x, `/`)[off])
  g <- function(v) v[[1]] + v[[2]] - 2 * v[[3]]
  tuples <- enumerate_tuples(9, 3, replace = TRUE)
  tuples <- tuples[, apply(tuples, 2, anyDuplicated) == 0]
  expect_within_tolerance(
    fit_kde(x[1:9], g, 3), apply(tuples, 2, function(i) g(x[i]))
  )
})

test_that("built-ins are known by identity, not by name", {
  sum <- function(v) base::sum(v) + 100
  expect_within_tolerance(
    fit_kde(insurance, sum, 2), compute_pair_sums(insurance) + 100
  )
  expect_within_tolerance(
    ukde(insurance, "sum", 2, "plugin"), compute_pair_sums(insurance) + 100
  )
})

test_that("a g that fails or returns nonsense shows what it was given", {
  x <- c(1.5, 2.5, 4.25)
  fails <- function(v) if (sum(v) > 6) stop("100% %s wrong") else 1
  given <- "given (2.5, 4.25|4.25, 2.5)"
  expect_ukde_error(fit_kde(x, fails, 2), paste0(given, ": 100% %s wrong"))
  expect_ukde_error(fit_kde(x, range, 2), "length 2 when given")
  expect_ukde_error(fit_kde(x, function(a, b) 1 / (a + b - 6.75)), given)
  expect_ukde_error(fit_kde(x, function(v) NA, 2), "returned NA")
  expect_ukde_error(fit_kde(x, function(v) "1", 2), "returned \"1\"")
  expect_ukde_error(fit_kde(x * 1e200, prod, 2), "overflows when given")
})

test_that("a sampled fit is close, says so, and follows the seed", {
  set.seed(4)
  x <- rexp(40)
  largest <- function(v) max(v)
  set.seed(5)
  fit <- fit_kde(x, largest, 6)
  exact <- ukde(x, max, 6, bw = fit$bw)
  error <- max(abs(dukde(exact$x, fit) - exact$y)) / max(exact$y)
  expect_lt(error, min(0.03, 1.5 * fit$error))
  expect_output(print(fit), "200,000 sampled.*Error")
  sampled <- function(x) {
    set.seed(6)
    fit_kde(x, var, 5, subsets = 5000)$y
  }
  expect_identical(sampled(x), sampled(rev(x)))
  expect_false(identical(sampled(x), fit_kde(x, var, 5, subsets = 5000)$y))
})

test_that("exact fits leave the random seed alone", {
  set.seed(7)
  before <- .Random.seed
  for (g in list(sum, max, sd, \(v) v[[1]] / v[[2]])) fit_kde(precip, g, 2)
  expect_identical(.Random.seed, before)
})

test_that("a few heavy rows do not collapse the bandwidth of a maximum", {
  for (seed in 1:12) {
    set.seed(seed)
    x <- rnorm(2100)
    weights <- c(2100 * rexp(5), rep(1, 2095))
    expect_gt(hsel(x, max, 2, weights = weights, replace = TRUE), 0.05)
  }
})

test_that("a g that is rarely asymmetric is averaged over orders", {
  set.seed(1)
  x <- c(2.02, 0.01, runif(298, 0.1, 1.9))
  vectorized <- function(a, b) a + b - 0.7 * (a > 2 & b < 0.02)
  values <- outer(x, x, vectorized)[diag(300) == 0]
  for (g in list(vectorized, function(v) vectorized(v[[1]], v[[2]]))) {
    fit <- ukde(x, g, 2, bw = 0.1)
    points <- c(1.33, 2.03)
    expected <- compute_reference_density(points, values, 0.1)
    expect_near(dukde(points, fit), expected, 1e-6)
  }
})
