expect_same_fit <- function(actual, expected) {
  testthat::expect_equal(actual$density, expected$density)
}

set.seed(1)
claims <- data.frame(
  amount = rlnorm(120), expense = rgamma(120, 3), line = c("home", "auto"),
  year = rep(2021:2023, each = 40), w = runif(120), k = 1:3
)
auto <- claims[claims$line == "auto", ]

test_that("a formula without groups gives one fit", {
  expect_same_fit(ukde(~amount, data = claims), ukde(claims$amount))
  expect_same_fit(ukde(amount ~ 1, data = claims), ukde(claims$amount))
  expect_same_fit(ukde(~ amount / 10, data = claims), ukde(claims$amount / 10))
  expect_same_fit(ukde(~precip), ukde(precip))
  expect_same_fit(ukde(~ amount + expense, data = claims), ukde(claims[1:2]))
  expect_same_fit(ukde(~., data = as.matrix(faithful)), ukde(faithful))
  expect_output(print(ukde(~ log(amount), data = claims)), "of log\\(amount\\)")
})

test_that("each group gets the fit of its rows, for any settings", {
  cases <- list(
    list(), list(g = sum, m = 3), list(g = function(a, b) abs(a - b)),
    list(g = max, m = 2, bw = "plugin"), list(bw = hsel(auto$amount, sum, 2)),
    list(m = define_count("poisson", 3)), list(bw = 0), list(bounds = c(0, 50))
  )
  for (settings in cases) {
    fits <- do.call(ukde, c(list(amount ~ line, data = claims), settings))
    expect_named(fits, c("auto", "home"))
    expect_same_fit(fits$auto, do.call(ukde, c(list(auto$amount), settings)))
  }
  fits <- ukde(cbind(amount, expense) ~ line, data = claims)
  expect_same_fit(fits$auto, ukde(auto[1:2]))
  distances <- ukde(
    cbind(amount, expense) ~ line, dist, 2, "plugin", data = claims
  )
  expect_same_fit(distances$auto, ukde(auto[1:2], dist, 2, "plugin"))
})

test_that("groups can be combinations or expressions, in their own order", {
  fits <- ukde(amount ~ line + year, data = claims)
  expect_named(
    fits, paste(rep(c("auto", "home"), each = 3), 2021:2023, sep = ".")
  )
  expect_same_fit(fits$auto.2022, ukde(auto$amount[auto$year == 2022]))
  expect_identical(summary(fits)$year, rep(2021:2023, 2))
  expect_named(
    ukde(amount ~ ., data = claims[c(1, 3, 6)], counts = k), c("auto", "home")
  )
  expect_named(ukde(amount ~ year > 2021, data = claims), c("FALSE", "TRUE"))
  reordered <- amount ~ factor(line, c("unused", "home", "auto"))
  expect_named(expect_silent(ukde(reordered, data = claims)), c("home", "auto"))
})

test_that("weights and counts are columns, or values from any frame", {
  expected <- ukde(auto$amount, weights = auto$w, counts = auto$k)
  fits <- ukde(amount ~ line, data = claims, weights = w, counts = k)
  expect_same_fit(fits$auto, expected)
  fit_each <- function(formulas, mass) {
    lapply(formulas, ukde, data = claims, weights = mass, counts = k)
  }
  expect_same_fit(fit_each(list(amount ~ line), claims$w)[[1]]$auto, expected)
})

test_that("variables keep their classes and their names", {
  data <- data.frame(
    "start date" = as.Date("2020-01-01") + 1:120 * 3, claims,
    check.names = FALSE
  )
  fits <- ukde(`start date` ~ line, data = data)
  expect_s3_class(summary(fits)$mean, "Date")
  expect_output(print(fits), "of start date, by line")
  expect_s3_class(median(fits), "Date")
  times <- ukde(as.POSIXct(`start date`) ~ line, data = data)
  expect_output(print(times), "2020-0")
  draws <- simulate(ukde(cbind(day = `start date`, amount) ~ line, data = data))
  expect_named(draws, c("line", "day", "amount"))
  expect_s3_class(draws$day, "Date")
})

test_that("a censored response can have groups", {
  skip_if_not_installed("survival")
  fits <- ukde(survival::Surv(time, status) ~ sex, data = survival::lung)
  women <- survival::lung[survival::lung$sex == 2, ]
  expect_same_fit(fits[["2"]], ukde(survival::Surv(women$time, women$status)))
  skip_if_not_installed("generics")
  expected <- pukde(women$time, fits[["2"]])
  expect_equal(generics::augment(fits, women)$.cdf, expected)
})

test_that("tiny, constant and empty groups do not stop the others", {
  data <- data.frame(
    x = c(precip, 3, 0, 0, NA),
    kind = rep(c("full", "single", "constant", "empty"), c(70, 1, 2, 1))
  )
  expect_warning(
    fits <- ukde(x ~ kind, data = data, na.rm = TRUE), "empty: .*no values",
    class = "ukde_warning"
  )
  expect_same_fit(fits$full, ukde(precip))
  expect_equal(fits$constant$atoms$mass, 1)
  expect_output(print(fits), "Not fitted")
  expect_warning(
    kernel_fits <- ukde(x ~ kind, data = data, bw = "plugin", na.rm = TRUE),
    "3 groups"
  )
  expect_named(kernel_fits, "full")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  for (log in c("", "x", "y")) {
    expect_silent(plot(fits, log = log, interval = "confidence"))
  }
})

test_that("all groups together decide whether a variable is discrete", {
  for (m in 1:2) {
    fits <- ukde(Petal.Width ~ Species, sum, m, data = iris)
    expect_equal(vapply(fits, \(fit) nrow(fit$atoms), 0L), 0L * lengths(fits))
  }
  data <- data.frame(x = c(mtcars$gear, 3:5), kind = rep(1:2, c(32, 3)))
  expect_equal(dukde(3:5, ukde(x ~ kind, data = data)[[2]]), rep(1 / 3, 3))
  zoning <- ukde(zn ~ chas, data = MASS::Boston)
  expect_equal(zoning[["1"]]$atoms, data.frame(value = 0, mass = 0.8))
})

test_that("missing values follow `na.rm` in every column", {
  for (name in c("amount", "line", "w")) {
    data <- claims
    data[2, name] <- NA
    fit <- function(...) ukde(amount ~ line, data = data, weights = w, ...)
    expect_ukde_error(fit(), "1 missing value")
    expect_same_fit(
      fit(na.rm = TRUE)$auto, ukde(auto$amount[-1], weights = auto$w[-1])
    )
  }
})

test_that("groups are summarised, stacked, simulated and subset", {
  fits <- ukde(amount ~ line, data = claims)
  expect_equal(
    summary(fits)$mean, as.vector(tapply(claims$amount, claims$line, mean))
  )
  expect_equal(summary(fits)$`95%`[[1]], qukde(0.95, fits$auto))
  expect_equal(mean(fits), c(auto = mean(fits$auto), home = mean(fits$home)))
  expect_equal(quantile(fits, 0.95), summary(fits)[c("line", "95%")])
  expect_ukde_error(risk(fits), "Select one")
  rows <- as.data.frame(fits)
  expect_equal(rows[rows$line == "auto", -1], as.data.frame(fits$auto))
  draws <- simulate(fits, 2000, seed = 1)
  expect_identical(draws, simulate(fits, 2000, seed = 1))
  expect_near(mean(draws$x[draws$line == "home"] < median(fits$home)), 0.5, 0.1)
  expect_equal(summary(fits["home"]), summary(fits)[2, ], ignore_attr = TRUE)
  expect_named(
    as.data.frame(ukde(amount ~ x, data = cbind(claims, x = 1)))[1:2],
    c("x.1", "x")
  )
  expect_named(
    summary(ukde(cbind(amount, expense) ~ line, data = claims)),
    c("line", "n", "mode_amount", "mode_expense")
  )
  expect_ukde_error(fits["boat"], "auto")
})

test_that("the plot's axes cover every group", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  fits <- ukde(Petal.Length ~ Species, data = iris)
  plot(fits)
  limits <- graphics::par("usr")
  expect_true(limits[[1]] < 1.1 && limits[[2]] > 6.9)
  expect_gt(limits[[4]], max(fits$setosa$y))
  for (type in c("cdf", "survival")) {
    expect_silent(plot(fits, type, legend = NULL))
  }
  plot(ukde(cbind(Petal.Length, Sepal.Width) ~ Species, data = iris))
  expect_true(all(findInterval(c(1.4, 6), graphics::par("usr")[1:2]) == 1))
  expect_ukde_error(plot(fits, legend = "outside"), "`legend`")
  expect_ukde_error(
    plot(ukde(cbind(wt, hp, mpg) ~ am, data = mtcars)), "3 variables"
  )
})

test_that("bad formulas and data are refused by name", {
  expect_ukde_error(ukde(cost ~ line, data = claims), "`cost`")
  expect_ukde_error(ukde(line ~ year, data = claims), "\"line\".*character")
  expect_ukde_error(
    ukde(cbind(amount, factor(line)) ~ 1, data = claims), "factor"
  )
  expect_ukde_error(
    ukde(amount ~ precip, data = claims), "`precip` has 70 values"
  )
  expect_ukde_error(ukde(amount ~ df, data = claims), "`df` must be a column")
  expect_ukde_error(ukde(amount ~ line, data = claims[0, ]), "no complete rows")
  expect_ukde_error(ukde(amount ~ line, data = "claims"), "`data`")
  expect_ukde_error(ukde(amount ~ line, claims), "data = ")
  expect_ukde_error(ukde(precip, data = claims), "formula")
  expect_ukde_error(ukde(amount ~ line, data = claims, bounds = 1), "`bounds`")
  many <- data.frame(x = 1:10001)
  expect_ukde_error(ukde(x ~ x, data = many), "10,001 groups", "ukde_limit")
})
