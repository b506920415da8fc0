fits <- function() {
  set.seed(1)
  capped <- pmin(c(rep(0, 40), rlnorm(160)), 3)
  list(
    fit_kde(precip), ukde(precip, kernel = "triangular"),
    fit_kde(precip, sum, 4),
    fit_kde(rcauchy(5000), sum, 3), ukde(precip, max, 3, kernel = kernel_mix()),
    fit_kde(capped, bounds = c(0, 3)),
    fit_kde(capped, sum, 2, bounds = c(0, 6)),
    ukde(runif(30), bw = 0.8, bounds = c(0, 1))
  )
}

test_that("pukde() is the literal sum, in either tail", {
  fit <- ukde(precip, bw = 3)
  at <- seq(-20, 100, 4)
  expect_near(pukde(at, fit), compute_reference_cdf(at, precip, 3), 1e-6)
  upper <- mean(pnorm(120, precip, 3, lower.tail = FALSE))
  expect_near(pukde(120, fit, lower.tail = FALSE), upper, 1e-3)
  far <- pnorm(-500, precip, 3, log.p = TRUE)
  expected <- max(far) + log(mean(exp(far - max(far))))
  expect_near(pukde(-500, fit, log.p = TRUE), expected, 1e-6)
})

test_that("pukde() integrates dukde(), and qukde() inverts it", {
  p <- c(1e-4, 0.01, 0.3, 0.5, 0.77, 0.9, 0.9999)
  for (fit in fits()) {
    q <- qukde(p, fit)
    smooth <- !q %in% fit$atoms$value
    expect_lt(max(abs(pukde(q, fit) - p)[smooth]), 1e-6)
    expect_true(all(pukde(q, fit) >= p - 1e-9))
    expect_near(qukde(1 - p, fit, lower.tail = FALSE), q, 1e-6)
    expect_near(pukde(q, fit) + pukde(q, fit, lower.tail = FALSE), 1, 1e-9)
    between <- fit$atoms$value > q[[3]] & fit$atoms$value <= q[[5]]
    area <- integrate(dukde, q[3], q[5], fit = fit, subdivisions = 1000)$value
    expect_near(
      area + sum(fit$atoms$mass[between]), diff(pukde(q[c(3, 5)], fit)), 1e-4
    )
  }
})

test_that("rukde() draws from the fit", {
  for (fit in fits()) {
    draws <- rukde(2e4, fit)
    q <- qukde(1:19 / 20, fit)
    expect_lt(max(abs(ecdf(draws)(q) - pukde(q, fit))), 0.015)
  }
  set.seed(2)
  first <- rukde(3, fit)
  set.seed(2)
  expect_identical(rukde(c(9, 9, 9), fit), first)
  expect_identical(rukde(0, fit), double())
})

test_that("the d, p and q functions follow R's conventions", {
  fit <- fit_kde(precip)
  expect_identical(dukde(c(NA, NaN, Inf, -Inf), fit), c(NA, NaN, 0, 0))
  expect_identical(pukde(c(NA, Inf, -Inf), fit), c(NA, 1, 0))
  expect_identical(pukde(c(Inf, -Inf), fit, lower.tail = FALSE), c(0, 1))
  expect_identical(qukde(c(0, 1, NA), fit), c(-Inf, Inf, NA))
  expect_identical(dukde(double(), fit), double())
  expect_named(pukde(c(a = 1), fit), "a")
  expect_identical(dim(dukde(matrix(1:6, 2), fit)), 2:3)
  expect_warning(value <- qukde(2, fit), class = "ukde_warning")
  expect_identical(value, NaN)
  expect_equal(qukde(log(0.2), fit, log.p = TRUE), qukde(0.2, fit))
  expect_identical(quantile(fit, 0.25), c("25%" = qukde(0.25, fit)))
  fit <- ukde(c(1, 2), bw = 1 / sqrt(3), kernel = "rectangular")
  expect_equal(qukde(c(0, 0.125, 1), fit), c(0, 0.5, 3))
})

test_that("bounds reflect the estimate", {
  set.seed(3)
  x <- rexp(500)
  fit <- fit_kde(x, bounds = c(0, Inf))
  at <- c(0, 0.1, 1, 3)
  expect_near(
    dukde(at, fit), 2 * compute_reference_density(at, c(x, -x), fit$bw), 1e-6
  )
  expect_identical(c(dukde(-0.01, fit), pukde(0, fit), fit$x[[1]]), c(0, 0, 0))
  expect_gt(dukde(0, fit), dukde(0.5, fit))
  # The selector sees no cliff at zero, so it smooths more.
  expect_gt(fit$bw, 1.5 * hsel(x))
  x <- runif(20)
  fit <- ukde(x, bw = 0.7, bounds = 0:1)
  images <- outer(c(x, -x), 2 * -5:5, `+`)
  at <- 0:4 / 4
  expect_near(
    dukde(at, fit), 22 * compute_reference_density(at, images, 0.7), 1e-6
  )
  expect_ukde_error(fit_kde(x, bounds = c(0.5, 1)), "`bounds` must hold")
  expect_ukde_error(
    fit_kde(insurance, sum, 2, bounds = c(0, 15)), "one is 15.312"
  )
})

test_that("point masses are found, and kept out of the smoothing", {
  set.seed(4)
  for (n in c(200, 1e4, 2e5)) {
    x <- pmin(rlnorm(n) * rbinom(n, 1, 0.7), 3)
    rest <- x[x > 0 & x < 3]
    fit <- fit_kde(x)
    expect_equal(fit$atoms, data.frame(
      value = c(0, 3), mass = c(mean(x == 0), mean(x == 3))
    ))
    expect_near(fit$bw, hsel(rest), 1e-6)
    expected <- compute_reference_density(0:3, rest, fit$bw) * length(rest) / n
    expect_near(dukde(0:3, fit), expected, 1e-6)
    expect_near(diff(pukde(c(-1e-9, 0), fit)), mean(x == 0), 1e-6)
    expect_identical(qukde(0.2, fit), 0)
  }
  expect_output(print(fit), "% at 0; .*% at 3")
  expect_identical(nrow(fit_kde(x, atoms = FALSE)$atoms), 0L)
  expect_identical(fit_kde(x, atoms = 3)$atoms$value, 3)
  expect_ukde_error(fit_kde(x, atoms = 7), "does not occur")
})

test_that("sums drawn wholly from point masses are point masses", {
  set.seed(5)
  x <- c(rep(0, 14), rep(2, 10), runif(8, 0, 2))
  for (case in list(c(2, 0), c(4, 0), c(29, 0), c(3, 1))) {
    replace <- case[[2]] == 1
    sums <- enumerate_values(x, sum, case[[1]], replace)
    pure <- enumerate_values(x %in% c(0, 2), all, case[[1]], replace)
    fit <- fit_kde(x, sum, case[[1]], replace = replace)
    expect_equal(fit$atoms$value, sort(unique(sums[pure])))
    expect_equal(fit$atoms$mass, as.double(table(sums[pure])) / length(sums))
    at <- select_test_points(sums, fit$bw)
    expected <- compute_reference_density(at, sums[!pure], fit$bw) * mean(!pure)
    expect_near(dukde(at, fit), expected, 1e-6)
  }
  rest <- enumerate_values(x, sum, 2)[!enumerate_values(x %in% c(0, 2), all, 2)]
  expect_minimum(hsel(x, sum, 2, "contrast"), function(b) {
    compute_reference_contrast(b, rest, 1:2)
  })
})

test_that("other g have the point masses that their values show", {
  set.seed(6)
  x <- c(rep(0, 80), rlnorm(20))
  expect_near(fit_kde(x, min, 2)$atoms$mass, 1 - 20 * 19 / (100 * 99), 1e-12)
  fit <- fit_kde(insurance, function(v) min(sum(v), 8), 2)
  expect_equal(fit$atoms$mass, mean(compute_pair_sums(insurance) >= 8))
})

test_that("standard errors are the jackknife over observations", {
  set.seed(7)
  x <- c(rep(0, 4), rexp(8))
  at <- c(0.1, 0.8, 2, 5)
  cases <- list(
    list(sum, 1), list(sum, 2), list(sum, 6), list(sum, 9), list(mean, 3),
    list(max, 3), list(median, 5), list(sd, 3), list(`-`, 2)
  )
  for (case in cases) {
    for (limits in c(FALSE, TRUE)) {
      fit <- function(x) {
        atoms <- if (limits && case[[2]] <= 3) 0 else FALSE
        low <- if (limits && !identical(case[[1]], `-`)) 0 else -Inf
        ukde(x, case[[1]], case[[2]], 0.4, atoms = atoms, bounds = c(low, Inf))
      }
      without <- vapply(1:12, function(j) dukde(at, fit(x[-j])), at)
      expected <- sqrt(11 / 12 * rowSums((without - rowMeans(without))^2))
      band <- predict(fit(x), at, interval = "confidence", level = 0.9)
      expect_near(band$se, expected, 1e-4)
      expect_equal(band$upr, band$fit + qnorm(0.95) * band$se)
    }
  }
})

test_that("bands for large, weighted and sampled fits are of the right size", {
  set.seed(8)
  se <- function(fit) predict(fit, c(0, 1), interval = "confidence")$se
  x <- rnorm(5000)
  weights <- rexp(5000)
  fractions <- weights / sum(weights)
  heights <- outer(x, c(0, 1), dnorm, sd = 0.2)
  centred <- sweep(heights, 2, colSums(fractions * heights))
  expected <- sqrt(colSums((fractions * centred)^2) / (1 - sum(fractions^2)))
  expect_near(se(ukde(x, bw = 0.2, weights = weights)), expected, 1e-5)
  exact <- se(ukde(x, sum, 3, bw = 0.2))
  expect_near(se(ukde(x, sum, 3, bw = 0.2, replace = TRUE)), exact, 0.01)
  x <- x[1:200]
  sampled <- ukde(x, function(a, b, c) a + b + c, bw = 0.3)
  expect_near(se(sampled), se(ukde(x, sum, 3, bw = 0.3)), 0.1)
})

test_that("a pole of the density is not a point mass", {
  set.seed(9)
  for (x in list(rgamma(500, 0.05), rlnorm(500, 0, 10), 2^(1:3000 %% 60))) {
    expect_identical(nrow(fit_kde(x)$atoms), 0L)
  }
})
