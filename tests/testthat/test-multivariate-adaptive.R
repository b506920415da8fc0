draw_clusters <- function(n) {
  draw_normal_matrix(n, 2) + 5 * rbinom(n, 1, 0.4)
}

# Twice the mass by which the truth exceeds the fit, from draws of the truth.
estimate_l1_error <- function(fit, points, true) {
  2 * mean(pmax(0, 1 - dukde(points, fit) / true))
}

test_that("correlation and skewness have under half a product kernel's error", {
  set.seed(1)
  factor <- chol(matrix(c(1, 0.99, 0.99, 1), 2))
  scores <- draw_normal_matrix(2500, 2)
  normal <- scores %*% factor
  true <- dnorm(scores[, 1]) * dnorm(scores[, 2]) / det(factor)
  lognormal <- list(exp(normal), true / exp(rowSums(normal)))
  for (case in list(list(normal, true), lognormal)) {
    errors <- vapply(c("adaptive", "plugin"), function(bw) {
      fit <- ukde(case[[1]][1:500, ], bw = bw, n = 2)
      estimate_l1_error(fit, case[[1]][-(1:500), ], case[[2]][-(1:500)])
    }, 0)
    expect_lt(errors[[1]], 0.5 * errors[[2]])
  }
})

test_that("limits are inferred, and given bounds hold in every form", {
  set.seed(2)
  x <- cbind(a = runif(1000), b = runif(1000))
  fit <- ukde(x)
  # The corners have no more error than the edges of the univariate fits.
  corners <- cbind(c(0.01, 0.99), rep(c(0.01, 0.99), each = 2))
  edges <- sapply(1:2, function(k) dukde(corners[, k], ukde(x[, k])))
  expect_near(dukde(corners, fit), edges[, 1] * edges[, 2], 0.1)
  expect_identical(dukde(c(-0.01, 0.5), fit), 0)
  bounded <- ukde(x, bounds = c(0, 1), n = 101, from = 0, to = 1)
  # A kernel estimate tends to 0.25 at a corner.
  expect_gt(min(bounded$z[c(1, 101), c(1, 101)]), 0.75)
  expect_equal(integrate_bivariate(bounded), 1, tolerance = 0.005)
  expect_true(all(abs(rukde(5000, bounded) - 0.5) <= 0.5))

  expected <- ukde(faithful, bounds = list(c(1.5, 5.2), c(40, Inf)))
  forms <- list(
    list(waiting = c(40, Inf), eruptions = c(1.5, 5.2)),
    rbind(c(1.5, 5.2), c(40, Inf)),
    cbind(eruptions = c(1.5, 5.2), waiting = c(40, Inf))
  )
  for (bounds in forms) {
    expect_identical(ukde(faithful, bounds = bounds)$z, expected$z)
  }
  expect_equal(integrate_bivariate(expected), 1, tolerance = 0.005)
  expect_output(print(expected), "eruptions 1.5 to 5.2; waiting 40 to Inf")
  expect_ukde_error(ukde(faithful, bounds = c(0, 10)), "\"waiting\".*outside")
  expect_ukde_error(ukde(faithful, bounds = list(a = 0:1)), "names \"a\"")
  expect_ukde_error(ukde(faithful, bounds = list(0:1)), "pair for each")
  expect_ukde_error(ukde(x, bw = 1, bounds = 0:1), "adaptive")
})

test_that("the fit follows units, row order, counts and weights", {
  set.seed(3)
  x <- round(draw_clusters(400), 1)
  points <- x[1:20, ]
  expected <- dukde(points, ukde(x, n = 2))
  expect_same <- function(fit, units = c(1, 1), tolerance = 1e-5) {
    actual <- dukde(points %*% diag(units), fit) * prod(units)
    expect_near(actual, expected, tolerance)
  }
  expect_same(ukde(x[sample(400), ], n = 2))
  expect_same(ukde(x %*% diag(c(1e-150, 1e200)), n = 2), c(1e-150, 1e200), 0.02)
  is_first <- !duplicated(x)
  counts <- tabulate(match(paste(x[, 1], x[, 2]), paste(x[, 1], x[, 2])), 400)
  expect_same(ukde(x[is_first, ], counts = counts[is_first], n = 2))
  expect_same(ukde(x + runif(800, -1e-9, 1e-9), n = 2), tolerance = 0.03)
  weighted <- ukde(x, weights = ifelse(x[, 1] > 2.5, 9, 1), n = 2)
  upper_fraction <- weighted.mean(x[, 1] > 2.5, ifelse(x[, 1] > 2.5, 9, 1))
  expect_near(mean(rukde(2e4, weighted)[, 1] > 2.5), upper_fraction, 0.03)
  expect_lt(max(ukde(x, adjust = 3)$z), 0.9 * max(ukde(x)$z))
})

test_that("rounding, heaping, repeats and outliers add no modes", {
  set.seed(4)
  x <- draw_normal_matrix(3000, 2) %*% chol(matrix(c(1, 0.5, 0.5, 1), 2))
  heaped <- round(12 * x)
  heaped[1:1500, ] <- 5 * round(heaped[1:1500, ] / 5)
  repeated <- x[rep(1:600, 1 + rgeom(600, 0.3)), ]
  for (rows in list(round(x), heaped, repeated, rbind(x, 1e12))) {
    modes <- find_modes(ukde(rows, n = 2))
    expect_identical(sum(modes$density > 0.01 * modes$density[[1]]), 1L)
  }
})

test_that("regions hold their probability, and modes are local maxima", {
  set.seed(5)
  x <- draw_clusters(600)
  fits <- list(
    ukde(x), ukde(x, bw = hsel(x, full = TRUE) * 3), ukde(x, bw = 0.7),
    boost_kde(x, bw = 1)
  )
  for (fit in fits) {
    thresholds <- find_hdr(fit, c(0.5, 0.95))$density
    enclosed <- vapply(thresholds, function(t) sum(fit$z[fit$z >= t]), 0)
    expect_near(enclosed / sum(fit$z), c(0.5, 0.95), 0.01)
    modes <- find_modes(fit)
    expect_named(modes, c("x1", "x2", "density"))
    expect_lt(max(abs(as.matrix(modes[1:2, 1:2]) - c(0, 5))), 0.4)
    best <- optim(unlist(modes[1, 1:2]), function(at) -dukde(unname(at), fit))
    expect_equal(modes$density[[1]], -best$value, tolerance = 1e-5)
  }
  held_out <- dukde(draw_clusters(4000), fits[[1]])
  expect_near(mean(held_out >= find_hdr(fits[[1]])$density), 0.95, 0.025)
})

test_that("the standard error is near the spread of fits to new samples", {
  set.seed(6)
  points <- rbind(0, c(1, -1))
  fit_sample <- function() ukde(draw_normal_matrix(200, 2), n = 2)
  spread <- apply(replicate(25, dukde(points, fit_sample())), 1, sd)
  ratios <- predict(fit_sample(), points, interval = "confidence")$se / spread
  expect_true(all(ratios > 0.5 & ratios < 2))
})

test_that("a marginal is the integral over the other variables", {
  x <- scale(iris[1:3])
  set.seed(7)
  fits <- list(
    ukde(x), ukde(x, bw = hsel(x, full = TRUE)), ukde(x, bw = 0.3),
    bag_kde(x, 3, bw = 0.3), stack_kde(x, kernel = "gaussian")
  )
  line <- seq(-6, 6, by = 0.01)
  for (fit in fits) {
    pair <- get_marginal(fit, c("Petal.Length", "Sepal.Length"))
    expected <- 0.01 * sum(dukde(unname(cbind(0.3, line, 0.5)), fit))
    expect_equal(dukde(c(0.5, 0.3), pair), expected, tolerance = 1e-3)
    single <- get_marginal(pair, 1)
    expected <- 0.01 * sum(dukde(unname(cbind(0.5, line)), pair))
    expect_equal(dukde(0.5, single), expected, tolerance = 1e-3)
    expect_equal(pukde(qukde(0.3, single), single), 0.3, tolerance = 1e-6)
    expect_output(print(single), "Petal.Length")
    expect_silent_plot(plot(single))
  }
  expect_ukde_error(get_marginal(fit, "Species"), "`variables`")
  expect_ukde_error(get_marginal(single, 1), "several variables")
})

test_that("a summary has the moments and correlations of the data", {
  result <- summary(ukde(faithful))
  means <- vapply(result$marginals, `[[`, 0, "mean")
  expect_equal(means, colMeans(faithful), tolerance = 0.01)
  expect_near(result$correlation, cor(faithful, method = "spearman"), 0.03)
  expect_output(print(result), "waiting.*Rank correlations")
  expect_silent_plot(plot(ukde(iris[1:3]), type = "filled"))
})

test_that("degenerate data give a sound fit or an error with the cause", {
  set.seed(8)
  a <- rnorm(50)
  b <- rnorm(50)
  expect_ukde_error(ukde(cbind(a, 2 * a + 1)), "collinear: column 2")
  expect_ukde_error(ukde(cbind(a, b, a - b)), "collinear: column 3")
  expect_ukde_error(ukde(cbind(a, b = 3)), "\"b\".*all equal")
  samples <- list(
    cbind(a, b) + c(0, 1e9), cbind(a, exp(a)), cbind(a, b > 0),
    cbind(a, b)[1:3, ], cbind(c(rep(0, 40), exp(a[1:10])), b),
    cbind(a, b, a * b, a^2, b^2, a^3)
  )
  for (x in samples) {
    fit <- ukde(unname(x))
    expect_true(all(dukde(unname(x), fit) > 0))
    expect_true(all(is.finite(rukde(100, fit))))
    expect_silent_plot(plot(fit))
  }
})
