compute_risk_figures <- function(fit, p) {
  unlist(suppressWarnings(risk(fit, p))[c("VaR", "TVaR")], use.names = FALSE)
}

test_that("totals of the Danish losses give the reference figures", {
  severity <- ukde(load_danish(), bw = 0)
  # VaR and TVaR at 0.995 and the premium above 800, by an FFT with step 0.005.
  cases <- list(
    list(197, c(1114.24, 1195.09, 13.615)),
    list(define_count("poisson", 197), c(1131.04, 1214.70, 15.180)),
    list(define_count("negbin", 197, 971.4), c(1201.39, 1294.43, 22.241))
  )
  for (case in cases) {
    total <- ukde(severity, sum, case[[1]])
    premium <- mean(apply_layer(total, 800))
    figures <- c(compute_risk_figures(total, 0.995), premium)
    expect_near(figures / case[[2]], 1, 1e-4)
    expect_identical(total$error, 0)
  }
  figures <- compute_risk_figures(ukde(severity, sum, 50), 0.995)
  expect_near(figures / c(449.5, 503.6), 1, 5e-3)
})

test_that("totals on a lattice are exact", {
  expect_identical(unname(qukde(0.99, ukde(1:6, sum, 10, bw = 0))), 47)
  expect_near(qukde(0.995, ukde(insurance, sum, 12, bw = 0)), 57.4, 5e-3)

  skip_if_not_installed("actuar")
  pmf <- actuar::discretize(
    pgamma(x, 2), 0, 22, 0.5,
    method = "unbiased", lev = actuar::levgamma(x, 2)
  )
  count <- define_count("poisson", 10)
  total <- ukde(0:44 / 2, sum, count, weights = pmf, bw = 0)
  # The quantiles in actuar's vignette "risk".
  expect_equal(unname(qukde(c(0.9, 0.95, 0.99), total)), c(30.5, 34, 41))
  panjer <- actuar::aggregateDist(
    "recursive",
    model.freq = "poisson", model.sev = pmf / sum(pmf), lambda = 10,
    x.scale = 0.5, tol = 1e-12
  )
  expect_near(pukde(0:160 / 2, total), panjer(0:160 / 2), 1e-11)
})

test_that("parametric claims give the published figures", {
  # Weights on a fine grid stand for each distribution.
  z <- seq(-8, 9, by = 0.002)
  count <- define_count("poisson", 100)
  total <- ukde(exp(2 * z), sum, count, weights = dnorm(z), bw = 0)
  # Shevchenko (2010).
  expect_near(qukde(0.999, total), 5853.1, 1e-4)

  x <- seq(0.005, 60, by = 0.01)
  claim <- apply_layer(ukde(x, weights = dgamma(x, 5), bw = 0), 2, 50)
  total <- ukde(claim, sum, define_count("poisson", 4))
  # GEMAct's tests.
  expect_near(mean(total), 12.08995, 1e-6)
})

test_that("a sum of 2 is the convolution of the smoothed claim", {
  set.seed(1)
  for (x in list(rlnorm(500, 5, 2), runif(500), rt(500, 2), rgamma(500, 0.5))) {
    claim <- ukde(x)
    total <- ukde(claim, sum, 2)
    at <- qukde(c(0.01, 0.3, 0.7, 0.99), total)
    # By symmetry, the smaller claim is below half the total.
    integrate_smaller <- function(t, evaluate) {
      integrand <- function(p) evaluate(t - qukde(p, claim), claim)
      integrate(integrand, 0, pukde(t / 2, claim), rel.tol = 1e-8)$value
    }
    cdf <- 2 * vapply(at, integrate_smaller, 0, pukde) - pukde(at / 2, claim)^2
    expect_lt(max(abs(pukde(at, total) - cdf)), 1e-6)
    pdf <- 2 * vapply(at, integrate_smaller, 0, dukde)
    expect_near(dukde(at, total), pdf, 1e-5)
  }
})

test_that("every count gives the compound mean and variance", {
  set.seed(2)
  x <- c(double(50), pmin(rlnorm(450), 5))
  counts <- list(
    define_count("poisson", 0.001), define_count("poisson", 1e7),
    define_count("negbin", 3, 40), define_count("negbin", 1e5, 1e9),
    define_count("binomial", 5, 0.5), define_count("binomial", 1e9, 1e-6)
  )
  for (claim in list(ukde(x), ukde(x, bw = 0))) {
    moments <- summary(claim)
    for (count in counts) {
      total <- summary(ukde(claim, sum, count))
      variance <- count$mean * moments$sd^2 + count$variance * moments$mean^2
      expect_near(total$mean, count$mean * moments$mean, 1e-6)
      expect_near(total$sd, sqrt(variance), 1e-5)
    }
  }
})
