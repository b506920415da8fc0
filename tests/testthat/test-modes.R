list_bimodal_fits <- function() {
  set.seed(1)
  x <- faithful$eruptions
  list(
    kernel = ukde(x, bw = 0.25), adaptive = ukde(x, bw = "adaptive"),
    compact = ukde(x, bw = 0.3, kernel = "triweight"),
    boosted = boost_kde(x), bagged = bag_kde(x, times = 5),
    stacked = stack_kde(x)
  )
}

test_that("find_modes() lists the local maxima of dukde()", {
  grid <- seq(1, 6, 0.001)
  for (fit in list_bimodal_fits()) {
    density <- dukde(grid, fit)
    peaks <- which(diff(sign(diff(density))) == -2) + 1
    modes <- find_modes(fit)
    expect_named(modes, c("value", "density"))
    expect_equal(modes$value, grid[peaks], tolerance = 1e-3)
    expect_equal(modes$density, dukde(modes$value, fit))
    expect_equal(summary(fit)$mode, modes$value[[which.max(modes$density)]])
  }
})

test_that("find_hdr() gives level sets that have the given probability", {
  grid <- seq(1, 6, 0.01) + pi / 1000
  for (fit in list_bimodal_fits()) {
    regions <- find_hdr(fit, c(0.5, 0.9))
    expect_named(regions, c("level", "density", "lower", "upper"))
    for (region in split(regions, regions$level)) {
      mass <- sum(pukde(region$upper, fit) - pukde(region$lower, fit))
      expect_near(mass, region$level[[1]], 1e-8)
      ends <- as.vector(rbind(region$lower, region$upper))
      expect_identical(
        findInterval(grid, ends) %% 2 == 1,
        dukde(grid, fit) >= region$density[[1]]
      )
    }
  }
  normal <- find_hdr(ukde(0, bw = 1))
  expect_near(c(normal$lower, normal$upper), qnorm(c(0.025, 0.975)), 1e-7)
})

test_that("dukde(deriv =) matches finite differences", {
  points <- c(1.913, 2.871, 4.226)
  for (fit in list_bimodal_fits()) {
    for (order in 1:2) {
      lower <- function(shift) dukde(points + shift, fit, deriv = order - 1)
      expected <- (lower(1e-6) - lower(-1e-6)) / 2e-6
      actual <- dukde(points, fit, deriv = order)
      expect_equal(actual, expected, tolerance = 1e-5)
    }
  }
  expect_identical(dukde(c(NA, Inf), fit, deriv = 1), c(NA, 0))
  expect_ukde_error(dukde(1, fit, deriv = 3), "`deriv`")
  expect_ukde_error(dukde(1, fit, log = TRUE, deriv = 1), "`log` is TRUE")
  expect_ukde_error(dukde(c(2, 60), ukde(faithful), deriv = 1), "multivariate")
})

test_that("modes do not depend on the grid, and respect bounds and classes", {
  x <- faithful$eruptions
  expected <- optimize(
    function(t) mean(dnorm(t, x, 0.3)), c(4, 5),
    maximum = TRUE, tol = 1e-9
  )$maximum
  expect_near(summary(ukde(x, bw = 0.3, from = 0, to = 1))$mode, expected, 1e-6)

  bounded <- ukde(qexp(ppoints(200)), bw = 0.5, bounds = c(0, Inf))
  expect_identical(find_modes(bounded)$value[[1]], 0)
  expect_identical(find_hdr(bounded, 0.8)$lower, 0)

  dates <- ukde(as.Date("2020-01-01") + qnorm(ppoints(50), 0, 30), bw = 20)
  expect_equal(find_modes(dates)$value, as.Date("2020-01-01"))
  expect_s3_class(find_hdr(dates)$upper, "Date")
  expect_ukde_error(find_hdr(dates, 1), "`level`")
})

test_that("point masses are modes, and enter a region first", {
  mixed <- fit_kde(c(rep(0, 60), qnorm(ppoints(40), 10)))
  expect_equal(find_modes(mixed)$value, c(0, 10), tolerance = 1e-6)
  expect_identical(find_modes(mixed)$density[[1]], Inf)
  expect_identical(summary(mixed)$mode, 0)
  expect_identical(find_hdr(mixed, 0.5)$upper, 0)
  expect_identical(nrow(find_hdr(mixed, 0.8)), 2L)

  discrete <- ukde(1:4, counts = c(40, 10, 30, 20), bw = 0)
  expect_equal(dukde(c(1, 1.5, 3), discrete), c(0.4, 0, 0.3))
  expect_equal(find_modes(discrete)$value, c(1, 3))
  expect_equal(find_hdr(discrete, 0.85)$lower, c(1, 3, 4))
})
