test_that("every query describes one distribution", {
  set.seed(1)
  x <- c(rep(0, 50), rlnorm(250))
  fits <- list(
    ukde(x), ukde(x, sum, 5), ukde(x, max, 4), ukde(x, median, 4),
    ukde(x, function(a, b) abs(a - b), subsets = 1e4), ukde(x, sum, 2, bw = 0)
  )
  for (fit in fits) {
    p <- c(0.6, 0.9)
    figures <- risk(fit, p)
    expect_identical(figures$VaR, qukde(p, fit))
    expect_near(pukde(figures$VaR, fit), p, 1e-3)
    lower <- risk(fit, p, side = "lower")
    expect_equal(p * lower$TVaR + (1 - p) * figures$TVaR, rep(mean(fit), 2))
    expect_equal(summary(fit)$mean, mean(fit))
    expect_near(mean(rukde(2e4, fit) <= figures$VaR[[1]]), 0.6, 0.025)
    expect_identical(qukde(0, fit), 0)
  }
  expect_equal(mean(fits[[1]]), mean(x), tolerance = 1e-6)
  expect_equal(mean(fits[[2]]), 5 * mean(x), tolerance = 1e-5)
  expect_near(pukde(1:5, fits[[3]]), pukde(1:5, fits[[1]])^4, 1e-6)
})

test_that("`bw = 0` gives the exact distribution of independent draws", {
  x <- c(0.3, 1.1, 1.1, 2.9, 7.4, 12.25)
  p <- c(0.31, 0.77, 0.99)
  compute_fraction <- function(v) v[[1]] / sum(v)
  for (g in list(sum, mean, max, min, median, sd, compute_fraction)) {
    expected <- compute_reference_risk(enumerate_values(x, g, 4, TRUE), p)
    actual <- suppressWarnings(risk(ukde(x, g, 4, bw = 0), p))
    expect_equal(actual$VaR, expected$VaR)
    expect_equal(actual$TVaR, expected$TVaR)
  }
  fit <- ukde(c(1, 2, 3, 5, 8), prod, 3, counts = c(40, 25, 20, 10, 5))
  expect_equal(risk(fit, 0.99)$TVaR, 164.7, tolerance = 3e-4)
  expect_identical(fit$error, 0)
})

test_that("a probability table is exact, and has no sampling error", {
  probabilities <- c(0.9, 0.06, 0.03, 0.01)
  fit <- ukde(c(0, 1000, 5000, 20000), sum, 20, weights = probabilities)
  expect_equal(pukde(c(-1, 0), fit), c(0, 0.9^20))
  expect_near(pukde(30000, fit, lower.tail = FALSE), 0.0302, 2e-3)
  figures <- expect_silent(risk(fit, 0.999, interval = "confidence"))
  expect_identical(figures$VaR_upr, figures$VaR)
})

test_that("supports are inferred, and tails continue past the sample", {
  losses <- load_danish()
  fit <- ukde(losses)
  expect_identical(pukde(0, ukde(insurance, sum, 2)), 0)
  expect_lt(abs(log(pukde(10, ukde(losses, max, 197)) / 4e-5)), 1.5)
  expect_gt(qukde(0.99999, fit), 1.5 * max(losses))
  band <- predict(fit, 100, interval = "confidence")
  expect_true(0 < band$lwr && band$lwr < band$upr)
  x <- qexp(ppoints(218))
  figures <- expect_silent(risk(ukde(x, sum, 200), 0.995))
  expect_near(figures$VaR / qgamma(0.995, 200), 1, 0.01)
  expect_lte(nrow(find_modes(ukde(MASS::Boston$crim))), 3)
})

test_that("given bounds hold for every g", {
  set.seed(2)
  x <- rbeta(40, 4, 3)
  expect_within <- function(bounds, ...) {
    ends <- qukde(0:1, ukde(x, ..., bounds = bounds, subsets = 4000))
    expect_true(ends[[1]] >= bounds[[1]] && ends[[2]] <= bounds[[2]])
  }
  expect_within(c(0, 3), sum, 3)
  expect_within(c(0.05, 1), median, 2)
  expect_within(c(0, 1), prod, 2)
  expect_within(c(0.05, 1), prod, 1)
  expect_within(range(x), function(a, b) pmax(a, b))
  expect_ukde_error(ukde(x, sum, 3, bounds = c(0, 1)), "`bounds`")
  expect_ukde_error(ukde(ukde(x), bounds = c(0, 0.5)), "`bounds`")
  expect_ukde_error(ukde(x, sd, 2, bounds = c(0, 0.1)), "`bounds`")
})

test_that("a g that works on the data works on the fit", {
  set.seed(3)
  x <- 5 + rgamma(60, 6)
  g <- function(a, b) sqrt(a - min(x)) + sqrt(max(x) - b)
  fit <- expect_silent(ukde(x, g, subsets = 4000))
  expect_output(print(fit), "range of the data")
  expect_near(mean(fit) / mean(outer(x, x, g)), 1, 0.02)
  codes <- sample(40, 200, replace = TRUE)
  rates <- stats::setNames(rexp(40), 1:40)
  g <- function(v) sum(rates[as.character(v)])
  expect_equal(mean(ukde(codes, g, 2, subsets = 4000)), 2 * mean(rates[codes]))
  expect_ukde_error(ukde(x, function(a, b) stop("no")), "no", "ukde_bad_g")
  expect_equal(ukde(x, log)$y, ukde(log(x))$y)
})

test_that("sampled tuples are reproducible, and report their error", {
  severity <- ukde(qlnorm(ppoints(500), 0, 0.5))
  seed <- .Random.seed
  fit <- ukde(severity, function(a, b) a + b, subsets = 2e4)
  expect_identical(.Random.seed, seed)
  exact <- ukde(severity, sum, 2)
  at <- qukde(1:19 / 20, exact)
  expect_near(dukde(at, fit), dukde(at, exact), 3 * fit$error)
  figures <- risk(fit, 0.95)
  expect_lt(abs(figures$TVaR - risk(exact, 0.95)$TVaR), 3 * figures$TVaR_mcse)
  at <- qukde(c(0.1, 0.5, 0.9), exact)
  errors <- lapply(list(fit, exact), predict, at, interval = "confidence")
  expect_near(errors[[1]]$se / errors[[2]]$se, 1, 0.3)
})

test_that("a saved fit does not grow with the sample", {
  set.seed(4)
  x <- rlnorm(4e5)
  fit <- ukde(x, sum, 3, pareto_threshold = 3)
  expect_lt(length(serialize(fit, NULL)), 3e5)
  figures <- risk(ukde(x), 0.9, smooth = FALSE)
  expect_near(figures$VaR / quantile(x, 0.9), 1, 2e-3)
})

test_that("intervals match the sampling error of known cases", {
  x <- qnorm(ppoints(400))
  # The total of 100 is normal, so its median has 100 standard errors of a mean.
  figures <- risk(ukde(x, sum, 100), 0.5, interval = "confidence")
  expect_near((figures$VaR_upr - figures$VaR_lwr) / qnorm(0.95) / 10, 1, 0.25)
  band <- predict(ukde(rep(0:1, c(300, 100))), 0:1, interval = "confidence")
  expect_near(band$se / sqrt(0.75 * 0.25 / 400), 1, 0.15)
  expect_identical(
    predict(ukde(x), c(0, NA), interval = "confidence"),
    predict(ukde(rev(x)), c(0, NA), interval = "confidence")
  )
  kernel_fit <- fit_kde(x)
  expect_ukde_error(risk(kernel_fit, interval = "confidence"), "`interval`")
})

test_that("an interval extends further towards a heavy tail, on either side", {
  x <- ppoints(500)^-0.4
  figures <- risk(ukde(x, sum, 20), 0.99, interval = "confidence")
  mirrored <- risk(ukde(-x, sum, 20), 0.01, TRUE, "lower", "confidence")
  expect_gt(figures$VaR_upr - figures$VaR, figures$VaR - figures$VaR_lwr)
  expect_near(-mirrored$VaR_lwr, figures$VaR_upr, 0.15)
})

test_that("the warning appears only for an extrapolated figure", {
  x <- qlnorm(ppoints(100))
  expect_warning(risk(ukde(x), 0.995), "0.995", class = "ukde_warning")
  expect_warning(risk(-ukde(x), 0.005, side = "lower"), "extrapolated")
  expect_warning(risk(ukde(x, max, 20), 0.9), "extrapolated")
  expect_warning(risk(ukde(load_danish(), sum, 197), 0.995), "extrapolated")
  expect_silent(risk(ukde(x), 0.95))
  expect_silent(risk(ukde(x, min, 20), 0.995))
  expect_silent(risk(ukde(pmin(x, 3)), 0.999))
  expect_silent(risk(apply_layer(ukde(x), 1, 2), 0.999))
  expect_silent(risk(ukde(x, pareto_threshold = 2), 0.999))
})
