test_that("the kernel estimate of g of rows smooths g of every subset", {
  x <- as.matrix(craters[1:25, ]) / 1000
  distances <- as.vector(dist(x))
  expected <- compute_reference_density(0:4 / 4, distances, 0.1)
  functions <- list(
    dist, function(p) dist(p)[[1]], function(a, b) sqrt(sum((a - b)^2))
  )
  for (g in functions) {
    expect_near(dukde(0:4 / 4, ukde(x, g, 2, bw = 0.1)), expected, 1e-6)
  }
  bw <- hsel(x, dist, 2)
  expect_equal(ukde(x, bw = bw)$y, ukde(x, dist, 2, bw = "plugin")$y)
  expect_equal(mean(ukde(x, dist, 2, bw = 0)), 2 * sum(distances) / 25^2)
})

test_that("the band is the jackknife over rows", {
  x <- as.matrix(craters[1:20, ]) / 1000
  left_out <- vapply(1:20, function(row) {
    compute_reference_density(c(0.3, 0.8), as.vector(dist(x[-row, ])), 0.1)
  }, c(0, 0))
  fit <- ukde(x, dist, 2, bw = 0.1)
  band <- predict(fit, c(0.3, 0.8), interval = "confidence")
  expect_near(band$se, apply(left_out, 1, sd) * 19 / sqrt(20), 1e-5)
})

test_that("the distance between normal points has Rayleigh's density", {
  set.seed(1)
  fit <- ukde(draw_normal_matrix(400, 2), dist, 2)
  distances <- 1:8 / 2
  true <- distances / 2 * exp(-distances^2 / 4)
  band <- predict(fit, distances, interval = "confidence", level = 0.999)
  expect_near(band$fit, true, 0.1)
  expect_true(all(band$lwr < true & true < band$upr))
  expect_identical(pukde(0, fit), 0)
  figures <- risk(fit, 0.9, interval = "confidence")
  expect_gt(figures$VaR_upr - figures$VaR_lwr, 0.1)
  expect_output(print(fit), "dist.*400 observations")
  expect_silent_plot(plot(fit))
})

test_that("totals keep the dependence between columns", {
  x <- cbind(loss = insurance, expense = insurance^2 / 10)
  totals <- rowSums(x)
  for (m in list(3, define_count("poisson", mean = 2))) {
    expect_equal(ukde(x, sum, m)$y, ukde(totals, sum, m)$y)
  }
  expect_equal(ukde(x, function(a, b) a + b, 1)$y, ukde(totals)$y)
  expect_equal(ukde(x, function(row) sum(row), 1)$y, ukde(totals)$y)
})

test_that("an invalid g of rows is refused with the cause", {
  expect_ukde_error(ukde(craters, colMeans, 2), "given rows", "ukde_bad_g")
  expect_ukde_error(ukde(craters, function(a, b, c) 1, 2), "3 arguments")
  count <- define_count("poisson", mean = 2)
  expect_ukde_error(ukde(craters, dist, count), "random `m`")
})
