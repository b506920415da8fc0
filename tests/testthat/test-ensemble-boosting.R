test_that("the paper's examples give the reference values", {
  cases <- list(
    list(x = craters, base = c(0.48018, 0.48053), values = rbind(
      c(0.139912, 0.124672, 0.144457, 1 / 120),
      c(0.139878, 0.098882, 0.107842, 0.0652824),
      c(0.156513, 0.103527, 0.104484, 0.1226998)
    )),
    list(x = faithful, base = c(0.43105, 0.42301), values = rbind(
      c(0.086807, 0.146476, 0.246288, 1 / 272),
      c(0.111171, 0.113144, 0.172359, 0.0188976),
      c(0.137418, 0.124914, 0.151757, 0.0347743)
    ))
  )
  for (case in cases) {
    for (steps in 0:2) {
      fit <- boost_kde(scale(case$x), steps, "multiplier", case$base, cap = Inf)
      expect_equal(fit$bw, case$base * c(1, 2, sqrt(6))[[steps + 1]])
      heaviest <- max(fit$weights[, steps + 1])
      found <- c(dukde(rbind(0, c(-1, -1), 1), fit), heaviest)
      expect_near(found / case$values[steps + 1, ], rep(1, 4), 1e-4)
    }
  }
})

test_that("weights and densities match the literal algorithm", {
  set.seed(1)
  samples <- list(c(rexp(600), 14), cbind(rt(150, 3), runif(150, 0, 3)))
  for (x in samples) {
    bw <- rep(0.5, NCOL(x))
    grid <- build_covering_grid(x, bw)
    for (cap in c(0.05, 1, Inf)) {
      fit <- boost_kde(x, 3, bw, cap = cap)
      weights <- compute_reference_weights(x, bw, 3, cap)
      expect_near(fit$weights / weights, array(1, dim(weights)), 1e-4)
      product <- compute_reference_product(grid$at, x, bw, weights)
      expected <- product / sum(product) / grid$cell
      expect_near(dukde(drop(grid$at), fit), expected, 1e-5)
    }
  }
})

test_that("the mass is one, however the data are spread", {
  set.seed(2)
  for (x in list(rcauchy(500), matrix(rt(600, 2), ncol = 2), c(0, 9))) {
    for (steps in c(0, 1, 4)) {
      bw <- rep(0.8, NCOL(x))
      fit <- boost_kde(x, steps, bw)
      expect_equal(compute_total_mass(fit, x, bw), 1, tolerance = 1e-6)
      expect_identical(fit$error, 0)
    }
  }
})

test_that("three columns hold and print the error of their constant", {
  set.seed(3)
  x <- draw_normal_matrix(40, 3)
  bw <- c(0.9, 1, 1.1)
  seed <- .Random.seed
  exact <- boost_kde(x, 1, bw)
  expect_identical(.Random.seed, seed)
  expect_equal(compute_total_mass(exact, x, bw, 0.6), 1, tolerance = 1e-6)
  sampled <- boost_kde(x, 3, bw)
  expect_true(sampled$error > 0 && sampled$error < 0.005)
  expect_lt(abs(compute_total_mass(sampled, x, bw, 0.5) - 1), 4 * sampled$error)
  expect_output(print(sampled), "standard error in the normalising constant")
  fits <- lapply(1:2, function(threads) {
    set.seed(4)
    with_threads(threads, boost_kde(x, 2))
  })
  expect_identical(fits[[1]], fits[[2]])
})

test_that("one far outlier keeps little of the mass, unless uncapped", {
  set.seed(4)
  x <- c(rnorm(200), 50)
  outlying <- function(...) pukde(25, boost_kde(x, ...), lower.tail = FALSE)
  for (steps in c(1:6, 10, 40, 100)) expect_lt(outlying(steps), 0.02)
  expect_gt(outlying(2, cap = Inf), 0.5)
  expect_equal(boost_kde(c(x, 1e12))$bw, boost_kde(x)$bw, tolerance = 0.1)
})

test_that("the default is the best candidate of the literal criterion", {
  set.seed(5)
  x <- c(rnorm(100, -2), rnorm(100, 2, 0.5))
  criterion <- function(bw) {
    weights <- compute_reference_weights(x, bw, 1)
    grid <- build_covering_grid(x, bw)
    product <- compute_reference_product(grid$at, x, bw, weights)
    constant <- sum(product) * grid$cell
    others <- compute_kernel_matrix(x, x, bw) * (1 - diag(200)) * 200 / 199
    held_out <- apply(others %*% weights, 1, prod)
    sum(product^2) * grid$cell / constant^2 - 2 * mean(held_out) / constant
  }
  candidates <- 2 * as.vector(hsel(x)) * 2^(-(0:16) / 8)
  expect_equal(
    boost_kde(x)$bw, candidates[[which.min(sapply(candidates, criterion))]]
  )
})

test_that("log densities and draws follow the product", {
  set.seed(6)
  x <- rnorm(50)
  fit <- boost_kde(x, 2, 0.5)
  compute_log_factor <- function(weights, t) {
    logs <- dnorm(t, x, 0.5, log = TRUE) + log(weights)
    max(logs) + log(sum(exp(logs - max(logs))))
  }
  compute_log_product <- function(t) {
    sum(apply(fit$weights, 2, compute_log_factor, t))
  }
  at <- c(-300, 0, 6, 40)
  expected <- sapply(at, compute_log_product) - compute_log_product(0) +
    log(dukde(0, fit))
  expect_near(dukde(at, fit, log = TRUE) / expected, rep(1, 4), 1e-5)

  fit <- boost_kde(scale(faithful), 2, 0.6)
  cells <- as.data.frame(fit)
  expected <- cov.wt(cells[1:2], cells$density, method = "ML")
  draws <- rukde(4e4, fit)
  expect_lt(max(abs(colMeans(draws) - expected$center)), 0.02)
  expect_near(cov(draws), expected$cov, 0.02)
})

test_that("steps are drawn side by side", {
  expect_silent_plot(plot(boost_kde(faithful$waiting, 7)))
  expect_silent_plot(plot(boost_kde(c(rep(0, 80), 1:20))))
  expect_silent_plot(plot(boost_kde(craters, 2, "multiplier"), type = "persp"))
  expect_silent_plot(plot(boost_kde(craters), steps = 1))
  expect_silent_plot(plot(boost_kde(iris[1:3], bw = 0.5)))
})

test_that("bad settings are refused by name", {
  for (steps in list(-1, 1.5, 1e9, NA, "1")) {
    expect_ukde_error(boost_kde(insurance, steps), "`steps`")
  }
  expect_ukde_error(boost_kde(insurance, bw = "sj"), "`bw`")
  expect_ukde_error(boost_kde(insurance, bw = 1:2), "`bw`")
  expect_ukde_error(boost_kde(insurance, base = 0), "`base`")
  expect_ukde_error(boost_kde(insurance, bw = 1, base = 1), "`base`")
  expect_ukde_error(boost_kde(insurance, cap = 0), "`cap`")
  expect_ukde_error(boost_kde(insurance, step_size = 1), "`step_size`")
  expect_ukde_error(boost_kde(1, bw = 1), "at least 2")
  expect_ukde_error(
    boost_kde(c(1:9, 1e200)), "too many bandwidths", "ukde_limit"
  )
  expect_ukde_error(boost_kde(seq_len(1e5), 999), "`steps`", "ukde_limit")
  expect_ukde_error(plot(boost_kde(insurance), steps = 2), "`steps`")
})
