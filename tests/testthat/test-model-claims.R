test_that("layers of the Danish losses give the reference figures", {
  losses <- load_danish()
  severity <- ukde(losses, bw = 0)
  yearly <- define_count("poisson", mean = 197)
  ceded <- ukde(apply_layer(severity, 20, 30), sum, yearly)
  expect_near(mean(apply_layer(ceded, 40)) / 12.1285, 1, 1e-4)
  total <- ukde(severity, sum, yearly)
  expect_near(mean(apply_layer(total, 800)) / 15.180, 1, 1e-4)
  expect_near(pukde(100, ukde(severity, max, yearly)), 0.76130, 1e-5)
  expect_equal(mean(apply_layer(severity, limit = 5)), mean(pmin(losses, 5)))
  unsmoothed <- suppressWarnings(risk(ukde(losses, sum, yearly), 0.995, FALSE))
  expect_near(unsmoothed$VaR / 1131.04, 1, 1e-4)
})

test_that("a random count serves a user's g", {
  count <- define_count("binomial", 3, 0.4)
  x <- c(1, 2, 5)
  expect_equal(
    ukde(x, function(v) sum(v), count, bw = 0)$atoms,
    ukde(x, sum, count, bw = 0)$atoms
  )
  count <- define_count("negbin", 3, 5)
  severity <- ukde(qgamma(ppoints(200), 3))
  fit <- ukde(severity, function(v) max(v), count, subsets = 1e4)
  expect_equal(pukde(0, fit), dnbinom(0, mu = 3, size = 4.5))
  expect_near(pukde(1:8, fit), pukde(1:8, ukde(severity, max, count)), 5e-3)
  expect_ukde_error(ukde(x, function(a, b) a, count), "one vector")
})

test_that("an interval carries the uncertainty of a fitted count", {
  observed <- c(960, 1040, 1100, 900, 1010, 990, 1075, 925, 1030, 970)
  claim <- ukde(1:2, weights = c(0.5, 0.5))
  figures <- risk(
    ukde(claim, sum, define_count(observed)), 0.5,
    interval = "confidence"
  )
  expected <- 1.5 * diff(t.test(observed, conf.level = 0.9)$conf.int)
  expect_near((figures$VaR_upr - figures$VaR_lwr) / expected, 1, 0.25)
})

test_that("arithmetic gives independent sums and linear maps", {
  fit <- ukde(insurance)
  p <- c(0.1, 0.5, 0.99)
  expect_equal(qukde(p, 3 * fit + 1), 3 * qukde(p, fit) + 1)
  expect_equal(qukde(p, 1 - fit / 2), 1 - qukde(1 - p, fit) / 2)
  expect_near(pukde(1:9, fit + fit), pukde(1:9, ukde(fit, sum, 2)), 2e-6)
  expect_near(pukde(0, fit - fit), 0.5, 1e-6)
  expect_equal(ukde(fit, max, 3)$y, ukde(insurance, max, 3)$y)
  expect_identical(mean(0 * fit), 0)
  kernel_fit <- fit_kde(precip)
  expect_near(pukde(2 * 1:60, 2 * kernel_fit), pukde(1:60, kernel_fit), 1e-6)
  expect_output(print(apply_layer(kernel_fit, 10) + fit), "excess over 10")
  dates <- ukde(as.Date("2024-01-01") + precip)
  delay <- ukde(as.difftime(24 * insurance, units = "hours"))
  expect_equal(mean(delay + dates), mean(dates) + mean(insurance))
  expect_s3_class(mean(dates - dates), "difftime")
  expect_ukde_error(dates + dates, "Date")
  expect_ukde_error(2 * dates, "Date")
})

test_that("a Pareto tail is the maximum likelihood fit, in sums and maxima", {
  losses <- load_danish()
  severity <- ukde(losses, pareto_threshold = 10)
  excess <- losses[losses > 10] - 10
  mle <- optim(log(c(0.5, 7)), function(logs) {
    parameters <- exp(logs)
    terms <- log1p(parameters[[1]] * excess / parameters[[2]])
    sum(log(parameters[[2]]) + (1 + 1 / parameters[[1]]) * terms)
  }, control = list(reltol = 1e-14))$par |> exp()
  shape <- mle[[1]]
  expected <- mean(losses > 10) * (1 + shape * 290 / mle[[2]])^(-1 / shape)
  expect_near(pukde(300, severity, lower.tail = FALSE) / expected, 1, 1e-3)
  expect_output(print(severity), "Pareto above 10 .* shape 0.497, scale 6.97")
  # Far out, one large claim makes the total and the maximum large.
  for (g in list(sum, max)) {
    actual <- pukde(1e5, ukde(severity, g, 20), FALSE)
    expect_near(actual, 20 * pukde(1e5, severity, FALSE), 0.01)
  }
  heavy <- ukde(ppoints(400)^-1.3, pareto_threshold = "auto")
  for (fit in list(heavy, ukde(heavy, sum, 5), ukde(heavy, max, 5))) {
    expect_identical(c(mean(fit), risk(fit, 0.9)$TVaR), c(Inf, Inf))
  }
  expect_true(is.finite(mean(apply_layer(heavy, 10, 1e4))))
  capped <- ukde(pmin(losses, 50), pareto_threshold = 10)
  expect_identical(qukde(1, capped), 50)
  expect_near(capped$atoms$mass / mean(losses >= 50), 1, 0.3)
})

test_that("`bw = 0` of censored data is the Kaplan-Meier estimate", {
  skip_if_not_installed("survival")
  set.seed(1)
  entry <- round(runif(300, 0, 2), 1)
  exit <- round(entry + 0.1 + rexp(300, 0.5), 1)
  status <- runif(300) < 0.7
  counts <- rep(1:3, 100)
  for (x in list(
    survival::Surv(exit, status), survival::Surv(entry, exit, status)
  )) {
    expected <- survival::survfit(x ~ 1, weights = counts)
    fit <- ukde(x, bw = 0, counts = counts)
    actual <- pukde(head(expected$time, -1), fit, lower.tail = FALSE)
    expect_equal(actual, head(expected$surv, -1))
  }
})

test_that("each claim has its own limit and threshold", {
  skip_if_not_installed("survival")
  set.seed(2)
  claims <- rlnorm(4000, 8, 1)
  threshold <- sample(c(0, 1000, 2500), 4000, replace = TRUE)
  limit <- sample(c(5000, 1e4, 2e4), 4000, replace = TRUE)
  x <- suppressWarnings(
    survival::Surv(threshold, pmin(claims, limit), claims < limit)
  )
  expect_ukde_error(ukde(x), "`na.rm")
  fit <- ukde(x, na.rm = TRUE)
  at <- c(500, 2000, 6000, 15000, 30000)
  expect_near(pukde(at, fit), ecdf(claims)(at), 0.015)
  expect_near(mean(fit) / exp(8.5), 1, 0.08)
  expect_output(print(fit), "right-censored observations; left-truncated")
  band <- predict(fit, at[2:4], interval = "confidence")
  expect_lt(max(abs(band$fit - dlnorm(at[2:4], 8, 1)) / band$se), 3.5)
  tail <- ukde(x, na.rm = TRUE, pareto_threshold = 4000)
  expect_near(pukde(at, tail), ecdf(claims)(at), 0.015)
})

test_that("bad input gets a classed error that names the argument", {
  fit <- ukde(rivers)
  for (threshold in list(4000, 3000, NA, "top", 1:2)) {
    expect_ukde_error(
      ukde(rivers, pareto_threshold = threshold), "`pareto_threshold`"
    )
  }
  expect_ukde_error(ukde(fit, pareto_threshold = 900), "`pareto_threshold`")
  expect_ukde_error(ukde(fit, bw = 2), "`bw`")
  expect_ukde_error(ukde(fit, weights = 1), "`weights`")
  expect_ukde_error(apply_layer(fit, limit = -1), "`limit`")
  expect_ukde_error(apply_layer(fit, Inf), "`attachment`")
  expect_ukde_error(apply_layer(rivers), "`fit`")
  expect_ukde_error(fit * fit, "`\\*`")
  expect_ukde_error(fit + NA, "`\\+`")
  expect_ukde_error(fit > 3, "pukde")
  expect_ukde_error(fit * 1e300, "1e300", "ukde_limit")
  expect_ukde_error(ukde(fit, sd, 1e6), "`m`", "ukde_limit")
  expect_ukde_error(risk(fit, side = "both"), "`side`")
  skip_if_not_installed("survival")
  expect_ukde_error(ukde(survival::Surv(1:5, rep(0, 5))), "uncensored")
  expect_ukde_error(ukde(survival::Surv(1:5, rep(1, 5)), bw = 1), "`bw`")
  left <- survival::Surv(1:4, c(0, 1, 1, 0), type = "left")
  expect_ukde_error(ukde(left), "\"left\"")
})
