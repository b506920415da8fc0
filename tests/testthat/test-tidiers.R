skip_if_not_installed("generics")
tidy <- generics::tidy
glance <- generics::glance
augment <- generics::augment

test_that("every kind of fit has tidy tables that agree with its queries", {
  columns <- names(glance(ukde(precip)))
  for (call in fit_calls) {
    fit <- make_fit(call, 40)
    overview <- glance(fit)
    expect_named(overview, columns)
    expect_equal(nrow(overview), 1)
    rows <- tidy(fit)
    points <- rows[seq_len(overview$dimension)]
    expect_near(rows$density, dukde(points, fit), 1e-3)
    draws <- simulate(fit, 5, seed = 1)
    expect_equal(augment(fit, draws)$.fitted, dukde(draws, fit))
  }
})

test_that("point masses and bands have rows and columns", {
  fit <- ukde(c(rep(0, 210), precip))
  rows <- tidy(fit, conf.int = TRUE, conf.level = 0.8)
  expect_equal(
    unlist(rows[1, c("x", "cdf", "mass")]), c(x = 0, cdf = 0.75, mass = 0.75)
  )
  expect_equal(rows$conf.high, predict(fit, rows$x, "confidence", 0.8)$upr)
  expect_equal(glance(fit)$point_mass, 0.75)
  expect_equal(glance(fit)$mean, sum(precip) / 280)
  expect_equal(tidy(ukde(mtcars$cyl))$density, c(11, 7, 14) / 32)
  expect_equal(glance(boost_kde(precip))$estimator, "boosted")
})

test_that("augment() finds the variable, and keeps every row", {
  fit <- ukde(~ log(Ozone), data = airquality, na.rm = TRUE)
  rows <- augment(fit, airquality, conf.int = TRUE)
  expect_named(
    rows, c(names(airquality), ".fitted", ".cdf", ".lower", ".upper")
  )
  expect_equal(rows$.cdf, pukde(log(airquality$Ozone), fit))
  expect_equal(augment(ukde(faithful))$.fitted, dukde(faithful, ukde(faithful)))
  expect_equal(augment(ukde(rivers))$x, rivers)
  expect_equal(augment(ukde(rivers), newdata = 1:3 * 500)$x, 1:3 * 500)
  expect_ukde_error(augment(ukde(rivers, sum, 2)), "`data` is required")
  expect_ukde_error(augment(ukde(sqrt(1:1e4))), "`data` is required")
  expect_ukde_error(augment(fit, iris), "Ozone")
  cars <- ukde(mtcars$mpg)
  expect_equal(augment(cars, mtcars)$.cdf, pukde(mtcars$mpg, cars))
  expect_ukde_error(augment(cars, iris), "no column")
  expect_ukde_error(tidy(fit, conf.int = TRUE, conf.level = 95), "`conf.level`")
})

test_that("groups are stacked, and rows are matched to their group", {
  fits <- ukde(mpg ~ am + vs, data = mtcars)
  expect_equal(glance(fits)$nobs, c(12, 7, 6, 7))
  rows <- tidy(fits, conf.int = TRUE)
  expect_equal(
    rows[rows$am == 1 & rows$vs == 0, -(1:2)], tidy(fits$`1.0`, TRUE),
    ignore_attr = TRUE
  )
  expected <- with(mtcars, mapply(pukde, mpg, fits[paste0(am, ".", vs)]))
  expect_equal(augment(fits, mtcars)$.cdf, expected)
  partial <- augment(fits[1:2], mtcars, conf.int = TRUE)
  expect_equal(partial$.cdf, ifelse(mtcars$am == 0, expected, NA))
  expect_equal(augment(fits, mtcars[1, ])$.cdf, expected[[1]])
  expect_equal(sort(augment(fits)$.cdf), sort(expected))

  pairs <- ukde(cbind(wt, hp) ~ am, data = mtcars)
  expect_equal(
    augment(pairs, mtcars)$.fitted[mtcars$am == 1],
    dukde(mtcars[mtcars$am == 1, ], pairs$`1`)
  )
})
