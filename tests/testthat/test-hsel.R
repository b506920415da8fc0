test_that("the paper's selectors give the reference bandwidths", {
  chosen <- function(method, ...) {
    vapply(1:3, function(m) hsel(insurance, sum, m, method, ...), 0)
  }
  relative <- function(found, expected) expect_near(found / expected, 1, 1e-4)
  relative(chosen("lscv"), c(0.736876, 0.630992, 0.579110))
  relative(chosen("ucv"), c(0.736876, 1.177404, 4.096630))
  relative(chosen("contrast"), c(0.409982, 0.246235, 0.216187))
  relative(
    chosen("contrast", kernel = kernel_mix(scale = 1:4)),
    c(0.353088, 0.187739, 0.163538)
  )
  relative(hsel(faithful$eruptions, method = "lscv"), 0.102627)
  relative(hsel(faithful$waiting, method = "LSCV"), 2.639415)
})

test_that("criterion curves are the literal sums", {
  sums <- enumerate_values(insurance, sum, 2)
  disjoint <- find_disjoint_pairs(14, 2)
  expect_near(compute_reference_lscv(0.630992, sums), -0.1233705, 1e-6)
  expect_near(
    compute_reference_lscv(1.177404, sums, disjoint), -0.0775060, 1e-6
  )
  expect_near(compute_reference_contrast(0.246235, sums, 1:2), 0.00255404, 1e-5)
  literal <- list(
    lscv = function(b) compute_reference_lscv(b, sums),
    ucv = function(b) compute_reference_lscv(b, sums, disjoint),
    contrast = function(b) compute_reference_contrast(b, sums, 1:2)
  )
  for (method in names(literal)) {
    curve <- summary(hsel(insurance, sum, 2, method))$curve
    expect_near(curve$criterion, vapply(curve$bw, literal[[method]], 0), 1e-6)
  }
})

test_that("cross-validation is literal for any g, and on long tails", {
  set.seed(1)
  spread <- function(v) diff(range(v))
  for (x in list(rnorm(13), rlnorm(13, 0, 1.5), c(rnorm(12), 1e9))) {
    for (g in list(sum, sd, spread)) {
      values <- enumerate_values(x, g, 2)
      expect_minimum(
        hsel(x, g, 2, "lscv"), function(b) compute_reference_lscv(b, values)
      )
      disjoint <- find_disjoint_pairs(13, 2)
      expect_minimum(
        hsel(x, g, 2, "ucv"),
        function(b) compute_reference_lscv(b, values, disjoint)
      )
    }
  }
  x <- rnorm(10)
  for (case in list(list(sum, 5), list(sum, 4), list(max, 3), list(var, 4))) {
    values <- enumerate_values(x, case[[1]], case[[2]])
    disjoint <- find_disjoint_pairs(10, case[[2]])
    expect_minimum(
      hsel(x, case[[1]], case[[2]], "ucv"),
      function(b) compute_reference_lscv(b, values, disjoint)
    )
  }
  x <- rcauchy(700)
  expect_minimum(
    hsel(x, method = "lscv"), function(b) compute_reference_lscv(b, x)
  )
})

test_that("cross-validation of sums works for any m", {
  set.seed(2)
  x <- rnorm(400)
  sums <- compute_pair_sums(x[1:35])
  expect_minimum(hsel(x[1:35], sum, 2, "lscv"), function(b) {
    compute_reference_lscv(b, sums)
  })
  # With 3e22 sums, the criterion is the AMISE of independent values.
  expect_near(hsel(x, sum, 12, "lscv") / hsel(x, sum, 12, "amise"), 1, 0.2)
  for (m in c(5, 40, 100)) {
    expect_near(hsel(x[1:200], sum, m, "normal"), sd(x[1:200]) * optimize(
      compute_normal_mise, c(0.1, 30),
      n = 200, m = m, tol = 1e-8
    )$minimum, 1e-5)
  }
  expect_gt(hsel(x[1:30], sum, 15, "ucv"), hsel(x[1:30], sum, 3, "ucv"))
})

test_that("selectors use compact kernels as they are", {
  sums <- compute_pair_sums(insurance)
  t <- seq(-6, 22, by = 0.02)
  gaps <- outer(sums, sums, `-`)[diag(91) == 0]
  # These criteria are jagged, so the choice is set against its neighbours.
  expect_lowest <- function(h, criterion) {
    others <- h * c(0.9, 0.95, 0.99, 1.01, 1.05, 1.1)
    expect_lt(criterion(as.double(h)), min(vapply(others, criterion, 0)))
  }
  for (kernel in c("epanechnikov", "triweight")) {
    h <- hsel(insurance, sum, 2, "lscv", kernel = kernel)
    expect_lowest(h, function(b) {
      sum(compute_reference_density(t, sums, b, kernel)^2) * 0.02 -
        2 * mean(compute_reference_kernel(gaps, b, kernel))
    })
  }
  pair <- kernel_mix(c("epanechnikov", "biweight"), 1 / sqrt(c(5, 7)))
  t <- seq(0, 17, by = 0.003)
  h <- hsel(insurance, sum, 2, "contrast", kernel = pair)
  expect_lowest(h, function(b) {
    first <- compute_reference_density(t, sums, b / sqrt(5), "epanechnikov")
    sum((first - compute_reference_density(t, sums, b / sqrt(7), "biweight"))^2)
  })
  # (R(K) / R(Gaussian))^(1/5), with R(K) = 3 / (5 sqrt(5)).
  expect_near(
    hsel(precip, kernel = "epanechnikov") / hsel(precip),
    (1.2 * sqrt(pi / 5))^0.2, 1e-9
  )
})

test_that("the default minimises its literal criterion", {
  set.seed(3)
  x <- rgamma(16, 3)
  expect_minimum(hsel(x), build_reference_plugin(x, identity, 1))
  for (g in list(max, median, sd, prod)) {
    expect_minimum(hsel(x, g, 3), build_reference_plugin(x, g, 3), 0.01)
  }
  # For sums, the exact MISE under the pilot estimate of x.
  t <- (seq_len(4000) - 0.5) / 200
  a <- Mod(colMeans(exp(1i * outer(x, t))))^2 * exp(-(hsel(x) * t)^2)
  variance <- drop(outer(a, 2:0, `^`) %*% dhyper(1:3, 3, 13, 3)) -
    a^3 * phyper(0, 3, 13, 3, lower.tail = FALSE)
  expect_minimum(hsel(x, sum, 3), function(b) {
    k <- exp(-(b * t)^2 / 2)
    sum(k^2 * variance + (1 - k)^2 * a^3)
  })
})

test_that("the normal rule gives the best bandwidth for normal sums", {
  best <- list(
    c(25, 2, 0.759823), c(100, 2, 0.431373), c(1000, 2, 0.152864),
    c(25, 3, 0.993641), c(100, 3, 0.532204), c(25, 5, 1.515705),
    c(100, 5, 0.794887)
  )
  for (case in best) {
    x <- drop(scale(seq_len(case[[1]])))
    expect_near(hsel(x, sum, case[[2]], "normal"), case[[3]], 1e-5)
  }
  expect_minimum(
    hsel(precip, method = "normal") / sd(precip),
    function(b) compute_normal_mise(b, 70, 1)
  )
})

test_that("the classical selectors follow their formulas", {
  set.seed(4)
  roughness <- 1 / (2 * sqrt(pi))
  for (x in list(faithful$eruptions, rlnorm(300), rt(300, 2))) {
    n <- length(x)
    s <- compute_robust_sd(x)
    psi4 <- compute_staged_psi(x, 4)
    expect_near(hsel(x, method = "amise"), (roughness / psi4 / n)^0.2, 1e-5)

    ratio <- compute_reference_psi(x, 4, 1.24 * s * n^(-1 / 7)) /
      compute_reference_psi(x, 6, 1.23 * s * n^(-1 / 9))
    h <- as.double(hsel(x, method = "sj"))
    psi <- compute_reference_psi(
      x, 4, 1.357 * ratio^(1 / 7) * h^(5 / 7)
    ) * n / (n - 1)
    expect_near(h, (roughness / psi / n)^0.2, 1e-5)

    gaps <- as.double(dist(x))
    expect_minimum(hsel(x, method = "bcv"), function(h) {
      d <- (gaps / h)^2
      (1 + sum(exp(-d / 4) * (d^2 - 12 * d + 12)) / (32 * n)) / h
    })

    constant <- (441 / (64 * pi))^(1 / 18) * (4 * pi)^-0.2 * psi4^-0.4 *
      compute_staged_psi(x, 8)^(-1 / 9)
    expect_minimum(hsel(x, method = "scv"), function(h) {
      sds <- sqrt(2:0 * h^2 + 2 * (constant * n^(-23 / 45) / h^2)^2)
      pairs <- vapply(sds, compute_pair_mean, 0, values = x)
      roughness / (n * h) + sum(c(1, -2, 1) * pairs)
    })

    sixth_order <- function(x, pilot) {
      compute_reference_psi(
        x, 4, pilot
      ) + pilot^2 / 2 * compute_reference_psi(x, 6, pilot) +
        pilot^4 / 8 * compute_reference_psi(x, 8, pilot)
    }
    pilot <- (48 * sixth_order(0, 1) / (n * compute_staged_psi(x, 10)))^(1 / 11)
    first <- (roughness / sixth_order(x, pilot) / n)^0.2
    second <- 3 * compute_staged_psi(x, 6) / (
      20 * sixth_order(x, pilot)
    ) * first^3
    expect_near(hsel(x, method = "rootn"), first + second, 1e-5)
  }
})

test_that("the classical selectors agree with their peers", {
  set.seed(5)
  for (x in list(faithful$eruptions, rgamma(5000, 4))) {
    # The peers bin, so they get far more bins than their defaults.
    expect_near(hsel(x, method = "sj"), bw.SJ(x, nb = 2e4, tol = 1e-7), 1e-3)
    expect_near(hsel(x, method = "bcv"), bw.bcv(x, nb = 2e4, tol = 1e-7), 2e-3)
    expect_near(hsel(x, method = "nrd0"), bw.nrd0(x), 1e-10)
    expect_near(hsel(x, method = "nrd"), bw.nrd(x), 1e-10)
  }
  skip_if_not_installed("KernSmooth")
  peer <- KernSmooth::dpik(x, gridsize = 2e4, truncate = FALSE)
  expect_near(hsel(x, method = "amise"), peer, 1e-3)
  skip_if_not_installed("ks")
  expect_near(hsel(x, method = "scv"), ks::hscv(x), 0.02)
})

test_that("a criterion with no minimum is an error, not an edge", {
  expect_ukde_error(
    hsel(rep(1:2, 30), method = "lscv"), "plugin", "ukde_no_minimum"
  )
})

test_that("a method outside its domain names one that works", {
  expect_ukde_error(hsel(insurance, sum, 2, "sj"), "`m = 1`.*plugin")
  expect_ukde_error(
    hsel(insurance, max, 2, "normal"), "`sum` or `mean`.*plugin"
  )
  expect_ukde_error(hsel(insurance, sum, 8, "ucv"), "twice `m`.*plugin")
  expect_ukde_error(hsel(insurance, sum, 14, "lscv"), "`m` below.*plugin")
  expect_ukde_error(hsel(faithful, method = "sj"), "one column.*plugin")
  expect_ukde_error(
    hsel(insurance, method = "contrast", kernel = "biweight"), "kernel_mix"
  )
})

test_that("an hsel works as a number", {
  h <- hsel(precip)
  number <- as.double(h)
  expect_identical(as.double(2 * h), 2 * number)
  expect_identical(-h, -number)
  expect_identical(as.double(round(h, 1)), round(number, 1))
  expect_identical(data.frame(h), data.frame(h = number))
  expect_identical(density(precip, bw = h)$y, density(precip, bw = number)$y)
  expect_output(print(h), format(number, digits = 4))
})

test_that("an hsel brings its settings to the fit", {
  h <- hsel(insurance, max, 3, kernel = "biweight", bounds = c(0, Inf))
  direct <- ukde(insurance, max, 3, kernel = "biweight", bounds = c(0, Inf))
  expect_identical(ukde(insurance, bw = h), direct)
  expect_ukde_error(ukde(insurance, max, 2, bw = h), "`m` is 2")
  expect_ukde_error(ukde(insurance, bw = h, replace = TRUE), "`replace`")
})
