methods <- c("plugin", "lscv", "amise", "normal")
select_plain <- function(...) as.vector(hsel(...))

test_that("cross-validation and the default minimise their literal criteria", {
  set.seed(1)
  for (x in list(as.matrix(craters), draw_normal_matrix(80, 4))) {
    n <- nrow(x)
    pairs <- function(bw) mean(compute_kernel_matrix(x, x, bw))
    lscv <- function(bw) {
      held_out <- (n * pairs(bw) - prod(dnorm(0, 0, bw))) / (n - 1)
      pairs(sqrt(2) * bw) - 2 * held_out
    }
    plugin <- function(bw) {
      variance <- prod(dnorm(0, 0, sqrt(2) * bw)) - pairs(sqrt(2) * bw)
      variance / (n - 1) - 0.75 * pairs(sqrt(2) * bw) + pairs(sqrt(3) * bw) / 2
    }
    for (method in c("lscv", "plugin")) {
      h <- hsel(x, method = method)
      expect_local_minimum(h, get(method))
      curve <- summary(h)$curve
      along <- function(first) get(method)(as.vector(h) * first / h[[1]])
      expect_near(curve$criterion, vapply(curve$bw, along, 0), 1e-6)
    }
  }
})

test_that("the selectors agree with ks and with normal theory", {
  set.seed(2)
  x <- draw_normal_matrix(5e4, 2) %*% diag(c(1, 50))
  reference <- apply(x, 2, sd) * 5e4^(-1 / 6)
  expect_equal(select_plain(x, method = "normal"), reference)
  expect_near(select_plain(x, method = "amise") / reference, c(1, 1), 0.06)
  expect_near(select_plain(x) / reference, c(1, 1), 0.08)
  y <- draw_normal_matrix(3000, 3)
  expect_near(
    select_plain(y) / select_plain(y, method = "normal"), rep(1, 3), 0.15
  )
  skip_if_not_installed("ks")
  z <- x[1:200, ]
  peer <- sqrt(diag(ks::Hlscv.diag(z, binned = FALSE)))
  expect_near(select_plain(z, method = "lscv") / peer, c(1, 1), 0.02)
})

test_that("other kernels get the bandwidths that smooth as much", {
  # Siloko et al. (11), where only the kernel's roughness differs.
  ratio <- (3 / (5 * sqrt(5)) * 2 * sqrt(pi))^(2 / 6)
  expect_equal(
    select_plain(craters, kernel = "epanechnikov"),
    ratio * select_plain(craters)
  )
})

test_that("bandwidths follow each column's units, and nothing else", {
  set.seed(3)
  samples <- list(
    as.matrix(faithful), draw_normal_matrix(4e4, 2), draw_normal_matrix(60, 3),
    matrix(rcauchy(1000), ncol = 2)
  )
  for (x in samples) {
    units <- rep_len(c(1e-200, -1e200, 1000), ncol(x))
    for (method in methods) {
      same <- function(y, units = 1) {
        ratio <- select_plain(y, method = method) / abs(units) / h
        expect_near(ratio, rep(1, ncol(x)), 1e-6)
      }
      h <- select_plain(x, method = method)
      same(x %*% diag(units), units)
      same(x[rev(seq_len(nrow(x))), ] + 1.7e6)
    }
  }
})

test_that("counts are repeated rows, and the selector sees weights", {
  set.seed(4)
  rounded <- round(3 * draw_normal_matrix(150, 2))
  for (x in list(rounded, draw_normal_matrix(2100, 3))) {
    counts <- 1 + rbinom(nrow(x), 1, 0.1)
    repeated <- x[sample(rep(seq_len(nrow(x)), counts)), ]
    expect_equal(
      select_plain(x, counts = counts), select_plain(repeated), tolerance = 1e-6
    )
  }
  x <- draw_normal_matrix(500, 2)
  expect_identical(select_plain(x, weights = rep(3, 500)), select_plain(x))
  few <- rep(c(1, 1e-9), c(50, 450))
  expect_near(select_plain(x, weights = few), select_plain(x[1:50, ]), 1e-4)
})

test_that("rounding, heaps, zeros and outliers leave the default smooth", {
  set.seed(5)
  x <- draw_normal_matrix(4000, 2)
  smooth <- select_plain(x)
  expect_near(select_plain(rbind(x, 1e12)), smooth, 0.01)
  expect_true(all(select_plain(round(x)) >= 0.5))
  heaped <- round(12 * x)
  heaped[1:2000, ] <- 5 * round(heaped[1:2000, ] / 5)
  expect_true(all(select_plain(heaped) > 0.7 * 12 * smooth))
  expect_true(all(select_plain(x[sample(200, 4000, TRUE), ]) > 0.3 * smooth))
  x[1:3200, 1] <- 0
  expect_true(all(select_plain(x) > 0.5 * smooth))
})

test_that("data that defeat a selector get a classed error", {
  expect_ukde_error(
    hsel(data.frame(a = 1:9, b = 0.3)), "column \"b\".*all equal"
  )
  expect_ukde_error(fit_kde(cbind(1, 1:9)), "column 1 of")
  expect_ukde_error(
    hsel(cbind(rep(1:3, 50), sin(1:150)), method = "lscv"), "plugin",
    "ukde_no_minimum"
  )
  expect_true(all(select_plain(rbind(1:6, 6:1)) > 0))
})
