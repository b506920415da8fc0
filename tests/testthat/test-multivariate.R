test_that("every kernel matches the literal sum, on the grid and off it", {
  set.seed(1)
  x <- as.matrix(faithful)
  bw <- c(0.2, 4.1)
  mixes <- list(kernel_mix(), kernel_mix(c("epanechnikov", "biweight")))
  for (kernel in c(as.list(kernels), mixes)) {
    fit <- ukde(x, bw = bw, kernel = kernel, n = c(23, 17))
    nodes <- expand.grid(fit$x, fit$y)
    expect_near(
      fit$z, compute_reference_multivariate(nodes, x, bw, kernel), 1e-6
    )
    at <- x[1:40, ] + rnorm(80, 0, 0.3)
    expect_near(
      dukde(at, fit), compute_reference_multivariate(at, x, bw, kernel), 1e-6
    )
  }
})

test_that("the tolerance holds in any dimension, with long tails", {
  set.seed(2)
  for (dimension in 2:6) {
    x <- matrix(
      rcauchy(if (dimension == 2) 6e4 else 300 * dimension), ncol = dimension
    )
    x[1, ] <- 1e12
    weights <- rexp(nrow(x))
    bw <- runif(dimension, 0.2, 0.6)
    fit <- ukde(x, bw = bw, weights = weights)
    checked <- rbind(0, x[1:40, ] + 0.1)
    expect_near(
      dukde(rbind(checked, x), fit)[1:41],
      compute_reference_multivariate(checked, x, bw, weights = weights), 1e-6
    )
  }
})

test_that("the grid is that of MASS::kde2d()", {
  skip_if_not_installed("MASS")
  fit <- ukde(faithful, bw = c(0.3, 5), n = 25, from = c(1, 40), to = c(6, 99))
  peer <- MASS::kde2d(
    faithful$eruptions, faithful$waiting, 4 * c(0.3, 5),
    lims = c(1, 6, 40, 99)
  )
  expect_equal(fit[c("x", "y", "z")], peer, tolerance = 1e-6)
})

test_that("the default grid follows the mass", {
  set.seed(3)
  x <- draw_normal_matrix(3000, 2)
  for (data in list(faithful, x, rbind(x, 1e4), x + c(0, 1000))) {
    expect_equal(integrate_bivariate(fit_kde(data)), 1, tolerance = 0.005)
  }
  fit <- fit_kde(matrix(rcauchy(2e4), ncol = 2))
  expect_equal(max(fit$z), dukde(c(0, 0), fit), tolerance = 0.1)
  expect_lte(length(fit$z), 151 * 8001)
})

test_that("the log density is accurate where the density underflows", {
  x <- as.matrix(faithful)
  fit <- ukde(x, bw = c(0.2, 4))
  at <- cbind(c(3, 7, 20, -1e3, 1e8), c(70, 40, 400, 0, 1e9))
  expected <- apply(at, 1, function(point) {
    logs <- colSums(dnorm(t(x), point, c(0.2, 4), log = TRUE))
    max(logs) + log(mean(exp(logs - max(logs))))
  })
  expect_near(dukde(at, fit, log = TRUE) / expected, rep(1, 5), 1e-6)
  compact <- ukde(x, bw = c(0.2, 4), kernel = "biweight")
  expect_identical(dukde(at[3, ], compact, log = TRUE), -Inf)
})

test_that("points are matched by name, and may be missing or infinite", {
  fit <- fit_kde(faithful)
  expected <- dukde(cbind(c(2, 4), c(55, 80)), fit)
  named <- data.frame(waiting = c(55, 80), id = "a", eruptions = c(2, 4))
  expect_identical(predict(fit, named), expected)
  expect_equal(dukde(c(waiting = 55, eruptions = 2), fit), expected[[1]])
  expect_identical(dukde(cbind(c(NA, Inf), 55), fit), c(NA, 0))
  expect_identical(dukde(faithful[0, ], fit), double())
  expect_near(predict(fit), as.vector(fit$z), 1e-6)
  expect_named(as.data.frame(fit), c("eruptions", "waiting", "density"))
  expect_ukde_error(
    dukde(data.frame(a = 1, b = 2), fit), "no column \"eruptions"
  )
  expect_ukde_error(dukde(matrix(1, 2, 3), fit), "3 columns")
  expect_ukde_error(dukde(1:3, fit), "2 columns")
  expect_ukde_error(dukde(c("1", "2"), fit), "character")
})

test_that("the standard error is the jackknife's", {
  x <- as.matrix(faithful[1:60, ])
  fit <- ukde(x, bw = c(0.4, 6), kernel = "triweight")
  each <- compute_kernel_matrix(x[1:9, ], x, fit$bw, "triweight")
  band <- predict(fit, x[1:9, ], interval = "confidence")
  expect_near(band$se, apply(each, 1, sd) / sqrt(60), 1e-6)
})

test_that("draws have the moments of the estimate", {
  set.seed(4)
  x <- as.matrix(iris[1:3])
  draws <- rukde(1e5, ukde(x, bw = 1:3 / 4, kernel = "epanechnikov"))
  expect_identical(colnames(draws), colnames(x))
  expect_near(colMeans(draws), colMeans(x), 0.005)
  expect_near(cov(draws), cov(x) * 149 / 150 + diag((1:3 / 4)^2), 0.02)
  expect_identical(dim(rukde(0, fit_kde(x))), c(0L, 3L))
})

test_that("times keep their class", {
  days <- data.frame(day = as.Date("2020-01-01") + 1:50, size = sin(1:50))
  fit <- fit_kde(days, from = list(days$day[[1]], -1), to = list(18400, 1))
  expect_s3_class(rukde(2, fit)$day, "Date")
  expect_s3_class(as.data.frame(fit)$day, "Date")
  expect_identical(dukde(days, fit), dukde(data.matrix(days), fit))
  expect_silent_plot(plot(fit))
})

test_that("fits are plain data, the same on any number of threads", {
  set.seed(5)
  x <- matrix(rt(2e5, 2), ncol = 2)
  fits <- lapply(1:2, function(threads) with_threads(threads, fit_kde(x)))
  expect_identical(fits[[1]], fits[[2]])
  expect_identical(unserialize(serialize(fits[[1]], NULL)), fits[[1]])
})

test_that("every kind of plot draws, and regions have their probability", {
  fit <- fit_kde(faithful)
  for (type in c("contour", "filled", "image", "persp")) {
    expect_silent_plot(plot(fit, type = type, main = "A", xlab = quote(a^2)))
  }
  expect_silent_plot(lines(plot(fit, xlim = c(5, 1)), mass = 0.5, col = "red"))
  expect_silent_plot(plot(fit_kde(iris[1:3])))
  expect_silent_plot(plot(ukde(rbind(c(1, 2)), bw = 1)))
  levels <- find_hdr(fit, c(0.5, 0.9))$density
  enclosed <- vapply(levels, function(level) {
    sum(fit$z[fit$z > level]) / sum(fit$z)
  }, 0)
  expect_near(enclosed, c(0.5, 0.9), 0.01)
})

test_that("bad settings are refused by name", {
  expect_ukde_error(fit_kde(faithful, n = 1e5), "`n`")
  expect_ukde_error(fit_kde(faithful, n = 1:3), "`n`")
  expect_ukde_error(fit_kde(faithful, from = 1e3), "`from`")
  expect_ukde_error(fit_kde(faithful, to = NA), "`to`")
  expect_ukde_error(ukde(faithful, bw = 1e-300), "`bw`")
  expect_ukde_error(fit_kde(iris[1:3], n = 10), "grid")
  expect_ukde_error(plot(fit_kde(faithful), mass = 95), "`mass`")
  expect_ukde_error(plot(fit_kde(faithful), xlim = 1), "`xlim`")
  expect_ukde_error(plot(fit_kde(iris[1:3]), type = "persp"), "2 variables")
  expect_warning(fit_kde(faithful * 1e-200), "Rescale", class = "ukde_warning")
})
