estimators <- list(
  boost = boost_kde, stack = stack_kde,
  bag = function(...) {
    set.seed(1)
    bag_kde(..., times = 10)
  }
)

for (name in names(estimators)) {
  estimator <- estimators[[name]]

  test_that(paste(name, "answers every query on one variable"), {
    fit <- estimator(faithful$eruptions)
    expect_equal(integrate_grid(fit), 1, tolerance = 1e-3)
    at <- seq(1, 3, length.out = 4001)
    mass <- sum(dukde((at[-1] + at[-4001]) / 2, fit)) / 2000
    expect_equal(diff(pukde(c(1, 3), fit)), mass, tolerance = 1e-6)
    expect_equal(pukde(qukde(1:9 / 10, fit), fit), 1:9 / 10, tolerance = 1e-6)
    expect_near(exp(dukde(2:5, fit, log = TRUE)), dukde(2:5, fit), 1e-6)
    expect_equal(dukde(c(NA, Inf), fit, log = TRUE), c(NA, -Inf))
    expect_equal(mean(rukde(2e4, fit)), summary(fit)$mean, tolerance = 0.01)
    expect_equal(risk(fit, 0.9)$VaR, qukde(0.9, fit))
    unsmoothed <- risk(fit, 0.9, smooth = FALSE)
    expect_identical(unsmoothed$VaR, sort(faithful$eruptions)[[245]])
    expect_lt(max(nchar(capture.output(unsmoothed))), 80)
    expect_output(print(summary(fit)), "272 observations")
    expect_silent_plot(lines(plot(fit, main = "A")))
    expect_ukde_error(predict(fit, 3, interval = "confidence"), "`interval`")
    expect_length(estimator(insurance, n = 9, from = 0, to = 8)$y, 9)
  })

  test_that(paste(name, "serves several variables"), {
    fit <- estimator(craters)
    expect_near(compute_total_mass(fit, craters, c(500, 700), 0.03), 1, 1e-4)
    expect_near(predict(fit), as.vector(fit$z), 1e-6)
    expect_near(exp(dukde(craters, fit, TRUE)), dukde(craters, fit), 1e-6)
    expect_output(print(fit), "estimate of")
    expect_silent_plot(plot(fit))
    wide <- estimator(swiss)
    expect_true(all(predict(wide) > 0))
    expect_identical(dim(rukde(3, wide)), c(3L, 6L))
    expect_identical(unserialize(serialize(wide, NULL)), wide)
  })

  test_that(paste(name, "follows units, order and counts"), {
    set.seed(2)
    x <- round(rnorm(300), 1)
    expected <- dukde(-2:2, estimator(x))
    for (unit in c(1e-200, 1e200)) {
      scaled <- estimator(unit * x)
      expect_near(unit * dukde(unit * -2:2, scaled), expected, 1e-5)
    }
    expect_near(dukde(1.7e6 + -2:2, estimator(1.7e6 + rev(x))), expected, 1e-5)
    runs <- rle(sort(x))
    counts <- c(runs$lengths, 1)
    counted <- estimator(c(runs$values, NA), counts = counts, na.rm = TRUE)
    expect_near(dukde(-2:2, counted), expected, 1e-5)
    expect_equal(pukde(9, estimator(-2:2, counts = 1e9 * c(1:3, 2:1))), 1)
  })

  test_that(paste(name, "handles ties, point masses and long tails"), {
    set.seed(3)
    expect_lte(count_modes(estimator(round(rnorm(5000, 0, 2)))), 2)
    expect_equal(
      integrate_grid(estimator(rlnorm(500, 8, 2.5))), 1, tolerance = 0.02
    )
    x <- c(rep(0, 80), rlnorm(20))
    fit <- estimator(x)
    expect_equal(fit$atoms, data.frame(value = 0, mass = 0.8))
    expect_near(dukde(1:3, fit), 0.2 * dukde(1:3, estimator(x[81:100])), 1e-6)
    expect_near(exp(dukde(1:3, fit, log = TRUE)), dukde(1:3, fit), 1e-5)
    expect_identical(nrow(estimator(x, atoms = FALSE)$atoms), 0L)
    expect_s3_class(quantile(estimator(as.Date("2020-01-01") + 1:30)), "Date")
    expect_equal(pukde(1e3, estimator(1:2)), 1)
    expect_ukde_error(estimator(rep(1, 5)), "all equal")
    expect_ukde_error(estimator(c(1, 2, NA)), "missing")
    expect_ukde_error(estimator(iris), "Species")
    expect_ukde_error(estimator(), "`x` is missing")
  })
}

test_that("stacking is the mixture with the highest held-out likelihood", {
  for (x in list(as.matrix(precip), scale(craters))) {
    bw <- outer(c(0.1, 0.3, 0.6), apply(x, 2, sd))
    fit <- stack_kde(x, bw)
    candidates <- lapply(1:6, function(i) {
      compute_kernel_matrix(x, x, as.matrix(fit$bw)[i, ], fit$kernel[[i]])
    })
    mixture <- sapply(candidates, rowMeans) %*% coef(fit)
    expect_near(dukde(drop(x), fit), drop(mixture), 1e-6)
    expect_equal(sum(coef(fit)), 1)
    # At the maximum, no candidate's slope is above one.
    held_out <- sapply(candidates, function(k) rowSums(k) - diag(k))
    expect_lt(max(colMeans(held_out / drop(held_out %*% coef(fit)))), 1.001)
  }
  expect_equal(unname(coef(stack_kde(c(0, 100), 1))), c(0.5, 0.5))
  expect_ukde_error(stack_kde(precip, kernel = "box"), "`kernel`")
  expect_ukde_error(stack_kde(precip, bw = c(1, -1)), "`bw`")
  expect_ukde_error(stack_kde(precip, bw = 1:99), "`bw`")
  expect_ukde_error(stack_kde(craters, bw = 1:3), "`bw`")
})

test_that("bagging is the mean of estimates from resamples", {
  set.seed(4)
  x <- as.matrix(faithful)
  # With one bandwidth, a fit is a combination of the rows' kernels, whose
  # coefficients are the numbers of times that the rows were drawn.
  rows <- x[1:12, ]
  fit <- bag_kde(rows, 5, bw = c(0.1, 1))
  kernels <- compute_kernel_matrix(rows, rows, c(0.1, 1))
  draw_counts <- 60 * solve(kernels, dukde(rows, fit))
  expect_near(draw_counts, round(draw_counts), 1e-5)
  expect_equal(sum(draw_counts), 60, tolerance = 1e-6)
  expect_gt(sd(draw_counts), 0.5)

  x <- rnorm(200)
  many <- bag_kde(x, 2000, bw = 0.4)
  expect_near(dukde(-2:2, many), compute_reference_density(-2:2, x, 0.4), 0.01)
  chosen <- bag_kde(x)$bw
  expect_gt(sd(chosen), 0)
  expect_equal(median(chosen), as.vector(hsel(x)), tolerance = 0.2)
  fits <- lapply(1:2, function(threads) {
    with_threads(threads, estimators$bag(x, bw = "sj"))
  })
  expect_identical(fits[[1]], fits[[2]])
  expect_ukde_error(bag_kde(x, 0), "`times`")
  expect_ukde_error(bag_kde(x, bw = "best"), "`bw`")
})

test_that("compressed searches agree with those on all the data", {
  set.seed(5)
  x <- rgamma(20001, 3)
  points <- 1:16 / 2
  for (estimator in list(boost_kde, stack_kde)) {
    expect_near(
      dukde(points, estimator(x)), dukde(points, estimator(x[-1])), 0.005
    )
  }
  bagged <- bag_kde(x, 30)
  uncompressed <- bag_kde(x[-1], 30)
  expect_equal(median(bagged$bw), median(uncompressed$bw), tolerance = 0.1)
  expect_near(dukde(points, bagged), dukde(points, fit_kde(x)), 0.02)
})

test_that("fine rounding and row order do not change a stacked fit", {
  set.seed(1)
  x <- round(rnorm(5000), 3)
  expect_length(coef(stack_kde(x)), 6)
  expect_equal(coef(stack_kde(sample(x))), coef(stack_kde(x)), tolerance = 1e-6)
})

test_that("a bagged grid resolves resamples of very different bandwidths", {
  for (seed in 1:4) {
    set.seed(seed)
    fit <- bag_kde(cbind(c(rnorm(5), 1e5), rcauchy(6)), 10)
    expect_equal(integrate_bivariate(fit), 1, tolerance = 0.05)
  }
})

test_that("a bagged fit holds no copy of the data for each resample", {
  x <- draw_normal_matrix(5000, 3)
  byte_count <- length(serialize(bag_kde(x, 50, bw = 1), NULL))
  expect_lt(byte_count, 1.5 * 8 * length(x))
})

test_that("boosting three variables has no limit on the rows", {
  set.seed(6)
  fit <- boost_kde(matrix(0:4, 5, 3)[rep(1:5, 2001), ] + rnorm(30015), bw = 1)
  grid <- build_covering_grid(matrix(0:4, 5, 3), rep(1, 3), step = 1)
  expect_lt(abs(sum(dukde(grid$at, fit)) - 1), 4 * fit$error + 1e-3)
})
