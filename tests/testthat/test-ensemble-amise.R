test_that("the rows have the paper's banddimensions and plain variances", {
  compute_rows <- function(x, base) {
    amise(boost_kde(scale(x), 2, "multiplier", base))
  }
  rows <- compute_rows(craters, c(0.48018, 0.48053))
  expect_named(rows, c(
    "step", "bw_x", "bw_y", "aiv", "aisb", "amise", "aiv_plain", "iv", "isb",
    "mise"
  ))
  expect_identical(rows$step, 0:2)
  expect_near(rows$bw_y, c(0.48053, 0.96106, 1.17705), 1e-5)
  expect_near(rows$aiv_plain, c(0.00287398, 0.000718496, 0.000478997), 1e-5)
  expect_equal(rows$amise, rows$aiv + rows$aisb)
  expect_equal(rows$mise, rows$iv + rows$isb)
  rows <- compute_rows(faithful, c(0.43105, 0.42301))
  expect_near(rows$aiv_plain, c(0.00160451, 0.000401128, 0.000267419), 1e-5)
})

test_that("iv, isb and mise agree with a simulation from the true density", {
  set.seed(1)
  draw_bimodal <- function() rnorm(300, sample(c(-1.5, 1.5), 300, TRUE), 0.6)
  grid <- seq(-8, 8, by = 0.05)
  truth <- (dnorm(grid, -1.5, 0.6) + dnorm(grid, 1.5, 0.6)) / 2
  # The paper's rule from a wide base, and the default from a narrow one.
  for (base in c(0.6, 0.2)) {
    fit_steps <- function(steps, x) boost_kde(x, steps, "multiplier", base)
    expected <- vapply(0:2, function(steps) {
      y <- replicate(60, dukde(grid, fit_steps(steps, draw_bimodal())))
      iv <- 0.05 * sum(apply(y, 1, var))
      c(iv = iv, mise = 0.05 * sum((y - truth)^2) / 60)
    }, c(iv = 0, mise = 0))
    rows <- replicate(4, as.matrix(amise(fit_steps(2, draw_bimodal()))))
    rows <- apply(rows, 1:2, mean)
    expect_near(rows[, "iv"] / expected["iv", ], rep(1, 3), 0.3)
    expect_near(rows[, "mise"] / expected["mise", ], rep(1, 3), 0.25)
  }
})

test_that("the simulated terms depend on neither the seed nor the row order", {
  set.seed(1)
  seed <- .Random.seed
  rows <- amise(ukde(precip, bw = 4))
  adaptive_row <- amise(ukde(precip))
  expect_identical(.Random.seed, seed)
  set.seed(2)
  expect_equal(amise(ukde(rev(precip), bw = 4)), rows, tolerance = 1e-6)
  expect_identical(amise(ukde(precip)), adaptive_row)
  scaled <- amise(ukde(1e100 * precip, bw = 4e100))
  expect_near(scaled$mise * 1e100, rows$mise, 1e-4)
})

test_that("an adaptive fit has the simulated terms only", {
  set.seed(1)
  grid <- seq(-6, 6, by = 0.02)
  compute_ise <- function(fit) 0.02 * sum((dukde(grid, fit) - dnorm(grid))^2)
  expected <- mean(replicate(100, compute_ise(ukde(rnorm(200)))))
  row <- amise(ukde(rnorm(200)))
  expect_true(is.na(row$amise))
  expect_near(row$mise / expected, 1, 0.5)
  expect_named(amise(ukde(craters))[2:3], c("bw_x", "bw_y"))
})

test_that("the variance is that of the equivalent kernel", {
  rows <- amise(boost_kde(precip, 40, bw = 5))
  for (factors in c(1:4, 41)) {
    transform <- function(t) {
      k <- exp(-t^2 / 2)
      k * prod((seq_len(factors)[-1] - k) / seq_len(factors - 1))
    }
    roughness <- integrate(Vectorize(function(t) transform(t)^2), 0, 12)$value
    expect_equal(rows$aiv[[factors]], roughness / pi / 70 / 5, tolerance = 1e-6)
  }
})

test_that("the squared bias is near its value for normal data", {
  set.seed(1)
  for (dimension in 1:2) {
    rows <- amise(boost_kde(draw_normal_matrix(2e5, dimension), 2, bw = 0.3))
    # The integral of |t|^(2 r) exp(-|t|^2), over (2 pi)^dimension.
    roughness <- function(r) {
      prod(dimension / 2 + 0:(r - 1)) / (4 * pi)^(dimension / 2)
    }
    plain <- 0.3^4 * roughness(2) / 4
    expected <- c(plain, 0.3^8 * roughness(4) / 16, plain / 4)
    expect_near(rows$aisb / expected, rep(1, 3), 0.25)
  }
})

test_that("plain fits of any kernel have one row", {
  best <- amise(ukde(craters, bw = "amise"))
  expect_equal(best$aisb, best$aiv / 2, tolerance = 1e-5)
  gaussian <- amise(ukde(precip, bw = 4))
  expect_equal(gaussian$bw, 4)
  compact <- amise(ukde(precip, bw = 4, kernel = "epanechnikov"))
  expect_equal(compact$aiv, 3 / (5 * sqrt(5)) / 70 / 4)
  expect_equal(compact$aisb, gaussian$aisb)
  expect_equal(amise(ukde(c(rep(0, 80), precip), bw = 4)), gaussian)
})

test_that("other fits are refused", {
  expect_ukde_error(amise(precip), "`fit`")
  expect_ukde_error(amise(fit_kde(insurance, sum, 2)), "`m = 1`")
  expect_ukde_error(amise(ukde(insurance, sum, 2)), "`m = 1`")
  expect_ukde_error(amise(ukde(precip, bw = 0)), "kernel, boosted or adaptive")
  expect_ukde_error(amise(2 * ukde(precip)), "kernel, boosted or adaptive")
  expect_ukde_error(amise(ukde(craters, bw = cov(craters))), "matrix")
  expect_ukde_error(amise(stack_kde(precip)), "stacked")
  expect_ukde_error(amise(ukde(1, bw = 1)), "at least 2")
})
