# Every way from one column of data to a fit. Those that sample are seeded, so
# that two calls can be compared.

wrap_with_seed <- function(f, ...) {
  settings <- list(...)
  function(x, ...) {
    force(x)
    set.seed(1)
    do.call(f, c(list(x), settings, list(...)))
  }
}

# The papers' kernel estimator.
fit_kde <- function(..., bw = "plugin") ukde(..., bw = bw)

single_estimators <- list(
  plain = wrap_with_seed(fit_kde),
  boost = wrap_with_seed(boost_kde),
  bag = wrap_with_seed(bag_kde, times = 5),
  stack = wrap_with_seed(stack_kde)
)

# The median of two is listed, and follows a shift or a change of units.
tuple_estimators <- list(
  sum = wrap_with_seed(fit_kde, g = sum, m = 2),
  max = wrap_with_seed(fit_kde, g = max, m = 2),
  listed = wrap_with_seed(fit_kde, g = median, m = 2, subsets = 2e4)
)

estimators <- c(
  single_estimators, tuple_estimators, adaptive = wrap_with_seed(ukde)
)

# What takes data at all, and what takes several columns.
data_functions <- c(estimators, hsel = wrap_with_seed(hsel))
multivariate_functions <- c(single_estimators, hsel = wrap_with_seed(hsel))

# A test for each of `functions`, named after it.
test_each <- function(description, functions, check) {
  for (name in names(functions)) {
    testthat::test_that(paste0(description, ": ", name), {
      set.seed(1)
      check(functions[[name]], name)
    })
  }
}

get_bandwidths <- function(result) {
  as.double(if (inherits(result, "hsel")) result else result$bw)
}

# nolint start: object_usage_linter.
# No negative values, and a mass of one by both the grid and `pukde()`.
expect_valid_fit <- function(fit) {
  testthat::expect_true(all(is.finite(fit$y) & fit$y >= 0))
  testthat::expect_lt(abs(integrate_grid(fit) + sum(fit$atoms$mass) - 1), 0.02)
  testthat::expect_equal(pukde(c(-1e305, 1e305), fit), 0:1, tolerance = 1e-9)
}

# `actual` is the fit of `shift + scale * x` where `expected` is that of `x`.
expect_equivariant <- function(actual, expected, scale = 1, shift = 0,
                         tolerance = 1e-6) {
  expect_near(
    get_bandwidths(actual) / abs(scale), get_bandwidths(expected), tolerance
  )
  if (inherits(expected, "ukde")) {
    at <- as.double(qukde(1:19 / 20, expected))
    # Only points that the shift does not round can be compared.
    if (shift != 0) at <- at + shift - shift
    density <- dukde(shift + scale * at, actual) * abs(scale)
    expect_near(density, dukde(at, expected), 10 * tolerance)
  }
}
# nolint end
