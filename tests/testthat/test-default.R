# The default estimator: which calls select it, and the extreme inputs that it
# must handle for each kind of g.

test_that("`bw`, `kernel` and `replace` select the estimator", {
  expect_title <- function(title, ...) {
    expect_match(capture.output(ukde(insurance, sum, 2, ...))[[1]], title)
  }
  expect_title("^Adaptive")
  expect_title("^Adaptive", bw = "adaptive")
  expect_title("^Adaptive", replace = TRUE)
  expect_title("^Unsmoothed", bw = 0)
  expect_title("^Kernel", bw = 1)
  expect_title("^Kernel", bw = hsel(insurance, sum, 2))
  expected <- ukde(insurance, sum, 2, bw = "plugin")
  expect_identical(ukde(insurance, sum, 2, kernel = "gaussian"), expected)
  expect_identical(ukde(insurance, sum, 2, replace = FALSE), expected)
  expect_output(print(expected), "without replacement")
})

test_that("settings of another estimator are refused", {
  for (bw in list("adaptive", 0)) {
    expect_ukde_error(ukde(precip, bw = bw, kernel = "cosine"), "`kernel`")
    expect_ukde_error(ukde(precip, max, 2, bw, replace = FALSE), "`replace")
  }
  count <- define_count("poisson", mean = 3)
  expect_ukde_error(ukde(precip, sum, count, bw = 1), "`m`.*random count")
  expect_ukde_error(hsel(precip, sum, count), "`m`.*random count")
  expect_ukde_error(ukde(precip, bw = 1, pareto_threshold = 9), "`pareto")
  expect_ukde_error(hsel(precip, method = "adaptive"), "`method`")
})

test_that("a saved default fit does not grow with n", {
  set.seed(1)
  for (g in list(sum, max)) {
    measure_bytes <- function(n) {
      length(serialize(ukde(rgamma(n, 2), g, 2, weights = runif(n)), NULL))
    }
    expect_lt(measure_bytes(1e6), 3e5)
  }
})

# Each g, with the factor by which it multiplies a shift of the data.
statistics <- list(
  identity = list(g = sum, m = 1, shift = 1),
  sum = list(g = sum, m = 3, shift = 3),
  max = list(g = max, m = 3, shift = 1),
  median = list(g = median, m = 2, shift = 1),
  distance = list(g = function(a, b) abs(a - b), m = 2, shift = 0)
)

fit_statistic <- function(x, statistic) ukde(x, statistic$g, statistic$m)

# nolint start: object_usage_linter.
expect_consistent_fit <- function(fit) {
  expect_valid_fit(fit)
  expect_no_error(capture.output(summary(fit)))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  for (type in names(plot_types)) expect_no_warning(plot(fit, type = type))
}
# nolint end

test_each("two or three values suffice", statistics, function(statistic, name) {
  for (x in list(c(1, 2), c(-3, 0, 40))) {
    fit <- fit_statistic(x, statistic)
    expect_consistent_fit(fit)
    if (name %in% c("identity", "sum")) {
      expect_near(mean(fit), statistic$m * mean(x), 1e-4)
    }
  }
})

test_each("far clusters keep their masses", statistics, \(statistic, name) {
  fit <- fit_statistic(c(rnorm(150), rnorm(50, 1e6)), statistic)
  expect_consistent_fit(fit)
  expected <- switch(name,
    identity = 0.75, median = 0.75^2, distance = 0.75^2 + 0.25^2, 0.75^3
  )
  expect_near(pukde(20, fit), expected, 0.02)
})

test_each("an outlier at 1e12 spares the bulk", statistics, \(statistic, name) {
  x <- rnorm(999)
  fit <- fit_statistic(c(x, 1e12), statistic)
  expect_consistent_fit(fit)
  without <- fit_statistic(x, statistic)
  points <- qukde(1:9 / 10, without)
  expect_near(dukde(points, fit), dukde(points, without), 0.1)
  expect_lt(diff(compute_xlim(fit)), 30)
})

test_each("an offset shifts the fit", statistics, function(statistic, name) {
  x <- rnorm(200)
  p <- 1:19 / 20
  expected <- qukde(p, fit_statistic(x, statistic))
  for (offset in c(-1e6, 1.7e9)) {
    fit <- fit_statistic(x + offset, statistic)
    expect_consistent_fit(fit)
    # The sign of the data informs the support, so the fits differ slightly.
    expect_near(qukde(p, fit) - statistic$shift * offset, expected, 0.02)
  }
})

test_each("units of 1e200 scale the fit", statistics, \(statistic, name) {
  x <- rgamma(60, 3)
  expected <- fit_statistic(x, statistic)
  for (scale in c(1e-200, 1e200)) {
    fit <- fit_statistic(scale * x, statistic)
    expect_consistent_fit(fit)
    expect_equivariant(fit, expected, scale, tolerance = 1e-5)
    expect_near(summary(fit)$sd / scale, summary(expected)$sd, 1e-4)
  }
})

test_that("data over many orders of magnitude get a logarithmic axis", {
  set.seed(1)
  is_logarithmic <- function(x, ...) {
    grDevices::pdf(NULL)
    on.exit(grDevices::dev.off())
    plot(ukde(x), ...)
    graphics::par("xlog")
  }
  claims <- rlnorm(300, 8, 2)
  for (x in list(islands, claims, c(claims, rep(0, 300)))) {
    expect_true(is_logarithmic(x))
  }
  for (x in list(precip, rexp(300), rcauchy(300), -claims)) {
    expect_false(is_logarithmic(x))
  }
  expect_false(is_logarithmic(claims, log = ""))
  expect_false(is_logarithmic(claims, xlim = c(0, 1e4)))
})

test_that("discrete data are printed, plotted and tabulated as such", {
  ratings <- rep(1:5, c(5, 10, 20, 40, 25))
  fit <- ukde(ratings)
  expect_output(print(fit), "probability mass function of ratings")
  probabilities <- tabulate(ratings) / 100
  expect_equal(
    as.data.frame(fit),
    data.frame(x = 1:5, y = probabilities, cdf = cumsum(probabilities))
  )
  view <- build_univariate_view(fit)
  expect_equal(view$ylab, "Probability")
  expect_equal(view$atoms$mass[order(view$atoms$value)], probabilities)
})

test_that("a pole keeps its mass where values round to the limit", {
  set.seed(1)
  at <- c(1e-9, 0.01, 0.5, 0.99, 1 - 1e-9)
  actual <- pukde(at, ukde(rbeta(1e6, 0.2, 0.2)))
  expect_lt(max(abs(actual - pbeta(at, 0.2, 0.2))), 0.003)
})
