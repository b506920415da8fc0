test_that("a bandwidth matrix gives the literal sum, and its standard error", {
  set.seed(1)
  for (dimension in c(2, 4)) {
    x <- draw_normal_matrix(200, dimension) + 1e4
    bw <- crossprod(draw_normal_matrix(dimension + 1, dimension)) / 10
    points <- x[1:20, ] + 0.1
    kernels <- apply(points, 1, function(point) {
      exp(-mahalanobis(x, point, bw) / 2) / sqrt(det(2 * pi * bw))
    })
    fit <- ukde(x, bw = bw)
    band <- predict(fit, points, interval = "confidence")
    expect_near(band$fit, colMeans(kernels), 1e-6)
    expect_near(band$se, apply(kernels, 2, sd) / sqrt(200), 1e-6)
    expect_near(dukde(points, fit, log = TRUE), log(colMeans(kernels)), 1e-6)
    expect_near(cov(rukde(5e4, fit)), cov(x) * 199 / 200 + bw, 0.03)
  }
  expect_equal(ukde(x, bw = bw, adjust = 2)$bw, 4 * bw)
})

test_that("matrices pass to and from ks", {
  skip_if_not_installed("ks")
  bw <- hsel(faithful, full = TRUE)
  peer <- ks::kde(faithful, bw, eval.points = faithful, binned = FALSE)
  fit <- ukde(faithful, bw = bw)
  expect_near(dukde(faithful, fit), peer$estimate, 1e-6)
  reordered <- ukde(faithful[2:1], bw = bw)
  expect_equal(dukde(faithful, reordered), dukde(faithful, fit))
  expect_output(print(bw), "a matrix.*eruptions")
  expect_silent_plot(plot(bw))
})

test_that("the selected matrix is near the optimum for normal data", {
  set.seed(2)
  x <- draw_normal_matrix(5000, 2) %*% chol(matrix(c(1, 9.9, 9.9, 100), 2))
  bw <- strip_hsel(hsel(x, full = TRUE))
  expect_near(eigen(solve(cov(x), bw))$values / 5000^(-1 / 3), c(1, 1), 0.2)
  expect_equal(strip_hsel(hsel(x[5000:1, ], full = TRUE)), bw, tolerance = 1e-4)
})

test_that("invalid matrices and settings are refused with the cause", {
  expect_ukde_error(ukde(faithful, bw = matrix(1, 2, 2)), "positive definite")
  expect_ukde_error(ukde(faithful, bw = -diag(2)), "positive definite")
  expect_ukde_error(ukde(faithful, bw = matrix(c(2, 1, 0, 2), 2)), "symmetric")
  expect_ukde_error(ukde(faithful, bw = diag(3)), "2 rows")
  expect_ukde_error(ukde(craters, bw = diag(2), kernel = "cosine"), "`kernel`")
  expect_ukde_error(hsel(precip, full = TRUE), "several columns")
  expect_ukde_error(hsel(faithful, method = "lscv", full = TRUE), "`method`")
  expect_ukde_error(hsel(cbind(1:9, 2:10), full = TRUE), "collinear")
})
