# Plots and printouts of univariate fits, read back from the device.

# What `code` draws: the plot's limits, its text, and its graphics calls.
record_plot <- function(code) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  grDevices::dev.control("enable")
  testthat::expect_no_warning(code)
  steps <- lapply(grDevices::recordPlot()[[1]], function(step) step[[2]])
  list(
    limits = graphics::par("usr"),
    calls = vapply(steps, function(step) step[[1]]$name, ""),
    curves = lapply(
      Filter(function(step) step[[1]]$name == "C_plotXY", steps), `[[`, 2
    ),
    text = unlist(lapply(steps, function(step) {
      Filter(is.character, as.list(step)[-1])
    }))
  )
}

univariate_calls <- fit_calls[!grepl("two|three", names(fit_calls))]

test_each("a fit plots and prints", univariate_calls, function(call, name) {
  fit <- make_fit(call, 60)
  recorded <- record_plot({
    plot(fit, log = "")
    lines(fit, col = "red")
  })
  central <- as.double(qukde(c(0.05, 0.95), fit))
  expect_equal(findInterval(central, recorded$limits[1:2]), c(1, 1))
  expect_gte(recorded$limits[[4]], max(fit$y))
  subtitle <- "n = 60, (bandwidth|adaptive|unsmoothed)"
  expect_match(recorded$text, subtitle, all = FALSE)
  expect_output(print(fit), "60 observations")
  expect_output(print(summary(fit)), "99%.*Mean.*Mode")
  expect_output(print(risk(fit, 0.5)), "VaR +TVaR")
  if (!inherits(fit, "ukde_ensemble") && name != "exact") {
    calls <- record_plot(plot(fit, interval = "conf"))$calls
    expect_true("C_polygon" %in% calls)
  }
})

test_that("point masses are drawn and printed with their probability", {
  set.seed(1)
  fit <- ukde(c(rep(0, 80), rlnorm(20)))
  expect_true("80%" %in% record_plot(plot(fit))$text)
  expect_output(print(fit), "Point masses: +80% at 0")
})

test_that("times label axes and printouts", {
  set.seed(1)
  days <- as.Date("2020-06-01") + round(rnorm(100, 0, 700))
  for (times in list(days, as.POSIXct(days))) {
    fit <- ukde(times)
    expect_true("2020" %in% record_plot(plot(fit, interval = "conf"))$text)
    expect_output(print(summary(fit)), "2020-")
    xlim <- range(times)
    limits <- record_plot(plot(fit, xlim = xlim, xaxs = "i"))$limits
    expect_equal(limits[1:2], as.double(xlim))
  }
  expect_output(print(hsel(days)), "Bandwidth: +[0-9.]+ days")
  waits <- ukde(as.difftime(rexp(50), units = "mins"), sum, 2)
  expect_true("Sum (mins)" %in% record_plot(plot(waits))$text)
})

test_that("the plot shows the bulk, and states what it omits", {
  set.seed(1)
  recorded <- record_plot(plot(ukde(c(rnorm(999), 1e4))))
  expect_lt(diff(recorded$limits[1:2]), 20)
  expect_match(recorded$text, "0.1% outside the axis", all = FALSE)
})

test_that("log axes work, with point masses and bands", {
  set.seed(1)
  x <- rlnorm(300)
  for (fit in list(ukde(x), ukde(c(x, rep(0, 99)), bounds = c(0, Inf)))) {
    for (log in c("x", "y", "xy")) {
      recorded <- record_plot({
        plot(fit, log = log, interval = "confidence")
        lines(fit)
      })
      limits <- matrix(recorded$limits, 2, dimnames = list(NULL, c("x", "y")))
      logged <- strsplit(log, "")[[1]]
      limits[, logged] <- 10^limits[, logged]
      expect_equal(findInterval(1, limits[, "x"]), 1)
      expect_equal(findInterval(dukde(1, fit), limits[, "y"]), 1)
      # An axis that runs down to underflow would flatten the curve.
      expect_gt(min(limits[1, logged]), 1e-12)
    }
  }
})

test_that("every selector plots its criterion around the choice", {
  set.seed(1)
  x <- rnorm(80)
  for (method in names(method_titles)) {
    h <- hsel(x, method = method)
    recorded <- record_plot(plot(h))
    expect_equal(findInterval(log10(h), recorded$limits[1:2]), 1)
    expect_true(paste("bw =", format(h, digits = 4)) %in% recorded$text)
    expect_output(print(h), method_titles[[method]], fixed = TRUE)
  }
  expect_output(print(kernel_mix()), "2 kernels, with standard deviation 1.581")
})

test_that("plots and printouts name the variable", {
  text <- record_plot(plot(ukde(precip)))$text
  expect_true(all(c("precip", "Density of precip") %in% text))
  expect_output(print(ukde(faithful["waiting"])), "estimate of waiting\n")
  expect_output(print(ukde(precip, log)), "of log\\(precip\\)")
  expect_output(print(hsel(precip, max, 3)), "3 observations of precip")
  # Values that `do.call()` inlines are not a name.
  expect_output(print(do.call(ukde, list(precip))), "estimate\n")
  rows <- setNames(faithful[1], "50% of x[1] %s")
  expect_true(names(rows) %in% record_plot(plot(ukde(rows)))$text)
})

test_that("a logarithmic axis shows the density of the logarithm", {
  fit <- fit_kde(rivers, bounds = c(0, Inf))
  curves <- record_plot({
    plot(fit, log = "x")
    lines(fit)
  })$curves
  expect_length(curves, 2)
  for (curve in curves) {
    rows <- curve$y > 0
    expect_equal(curve$y[rows], (curve$x * dukde(curve$x, fit))[rows])
  }
  expect_ukde_error(plot(fit, log = "x", xlim = 0:1), "positive values")
})

test_each("tail plots follow pukde()", univariate_calls, function(call, name) {
  fit <- make_fit(call, 60)
  for (type in c("cdf", "survival")) {
    curve <- record_plot(plot.ukde(fit, type = type, log = ""))$curves[[1]]
    # The first of two rows at a point mass is the limit from the left.
    rows <- !duplicated(curve$x, fromLast = TRUE)
    expected <- pukde(curve$x[rows], fit, lower.tail = type == "cdf")
    expect_equal(curve$y[rows], expected)
    expect_false(is.unsorted(round(curve$y, 9) * if (type == "cdf") 1 else -1))
  }
})

test_that("a survival plot marks amounts and return periods", {
  fit <- ukde(1000 * rivers, sum, 3)
  text <- record_plot(plot(fit, type = "survival", p = 0.995))$text
  amount <- format(round(qukde(0.995, fit)), big.mark = ",")
  expected <- c("Return period", "200", paste("VaR 99.5%:", amount))
  expect_true(all(c(expected, "2,000,000") %in% text))
  expect_no_match(text, "e\\+0")
  expect_ukde_error(plot(fit, type = "cdf", interval = "conf"), "`interval`")
})

test_that("a rug marks the data, or the values that are given", {
  count_axes <- function(...) sum(record_plot(plot(...))$calls == "C_axis")
  fit <- ukde(precip)
  expect_equal(count_axes(fit, rug = TRUE), count_axes(fit) + 1)
  large <- ukde(qnorm(ppoints(6000)))
  expect_equal(count_axes(large, rug = TRUE), count_axes(large) + 1)
  total <- ukde(precip, sum, 2)
  expect_equal(count_axes(total, rug = 2 * precip), count_axes(total) + 1)
  expect_ukde_error(plot(total, rug = TRUE), "`rug")
})

test_that("graphical parameters and line types still apply", {
  fit <- ukde(precip)
  recorded <- record_plot(
    plot(fit, type = "h", panel.first = grid(), las = 1, main = "Rain")
  )
  expect_true(all(c("h", "Rain") %in% recorded$text))
  expect_false("C_axis" %in% record_plot(plot(fit, axes = FALSE))$calls)
  narrow <- record_plot({
    par(mar = c(2, 2, 1.5, 1))
    plot(fit)
  })
  expect_no_match(narrow$text, "n = 70")
})

test_each("summaries agree with quantiles", univariate_calls, \(call, name) {
  fit <- make_fit(call, 60)
  values <- as.double(qukde(ppoints(4000), fit))
  result <- summary(fit)
  expect_identical(result$mean, mean(fit))
  expect_identical(median(fit), qukde(0.5, fit))
  expect_lt(abs(as.double(mean(fit)) - mean(values)), 0.005 * sd(values))
  expect_near(as.double(result$sd), sd(values), 0.02)
  rows <- as.data.frame(fit)
  expect_identical(rows$cdf, pukde(rows$x, fit))
})

test_that("the mode does not depend on the grid, and may be a point mass", {
  x <- faithful$eruptions
  expect_equal(summary(ukde(x, from = 0, to = 1))$mode, summary(ukde(x))$mode)
  expect_equal(summary(ukde(c(rep(0, 200), precip)))$mode, 0)
})

test_each("simulate() restores the seed", fit_calls, function(call, name) {
  fit <- make_fit(call, 40)
  state <- .Random.seed
  draws <- simulate(fit, 5, seed = 2)
  expect_identical(.Random.seed, state)
  set.seed(2)
  expect_equal(draws, data.frame(rukde(5, fit)), ignore_attr = TRUE)
})

test_that("several variables have a mean and a median each", {
  fit <- ukde(faithful, bw = c(0.1, 1))
  expect_equal(mean(fit), colMeans(faithful), tolerance = 1e-6)
  expect_equal(median(fit)[["waiting"]], median(ukde(faithful$waiting, bw = 1)))
})
