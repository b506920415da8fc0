# Classed inputs are converted to the numbers that they mean, or refused.

test_each("a table is values with counts", data_functions, function(f, name) {
  x <- round(rgamma(300, 9), 1)
  values <- sort(unique(x))
  counts <- tabulate(match(x, values))
  expected <- f(values, counts = counts)
  expect_equivariant(f(table(x)), expected)
  expect_equivariant(f(xtabs(counts ~ values)), expected)
  expect_equivariant(f(table(x, useNA = "always")), expected)
  with_missing <- table(c(x, NA), useNA = "ifany")
  expect_equivariant(f(with_missing, na.rm = TRUE), expected)
  expect_ukde_error(f(with_missing), "1 missing value")
  expect_ukde_error(f(table(x), counts = counts), "table.*`counts`")
  expect_ukde_error(f(table(iris$Species)), "table.*as.vector")
})

test_each("a two-way table is bivariate", multivariate_functions, \(f, name) {
  rows <- data.frame(a = rpois(200, 20), b = rpois(200, 9))
  cells <- aggregate(list(count = rep(1, 200)), rows, sum)
  expect_equal(
    get_bandwidths(f(table(rows))),
    get_bandwidths(f(cells[1:2], counts = cells$count))
  )
})

test_that("a table of proportions is values with weights", {
  frequencies <- table(round(precip))
  values <- as.double(names(frequencies))
  expect_equivariant(
    ukde(proportions(frequencies)), ukde(values, weights = c(frequencies))
  )
})

test_each("unknown classes are refused", data_functions, function(f, name) {
  x <- rgamma(30, 3)
  angles <- structure(x, class = c("circular", "numeric"))
  expect_ukde_error(f(angles), "`x` has class \"circular\"")
  expect_ukde_error(f(I(angles)), "`x` has class \"circular\"")
  expect_ukde_error(f(list2DF(list(a = x, b = angles))), "\"b\".*\"circular\"")
  expect_ukde_error(f(x, counts = round(angles)), "`counts` has class")
  skip_if_not_installed("units")
  lengths <- units::set_units(x, "km", mode = "standard")
  expect_ukde_error(f(lengths), "`x` has class \"units\"")
  if (name != "hsel") {
    expect_ukde_error(f(x, bw = lengths[1]), "`bw` has class \"units\"")
    expect_ukde_error(pukde(lengths, f(x)), "`q` has class \"units\"")
  }
})

test_that("censored data are never taken as two variables", {
  skip_if_not_installed("survival")
  times <- with(survival::lung, survival::Surv(time, status))
  for (f in list(hsel, boost_kde, bag_kde, stack_kde)) {
    expect_ukde_error(f(times), "Surv.*censored")
  }
  expect_ukde_error(ukde(data.frame(times, 1)), "Surv.*censored")
})

test_each("lubridate durations are converted", estimators, function(f, name) {
  skip_if_not_installed("lubridate")
  minutes <- rgamma(40, 3, 0.01)
  fit <- f(as.difftime(minutes, units = "mins"))
  for (time in list(lubridate::dminutes(300), lubridate::hours(5))) {
    expect_identical(pukde(time, fit), pukde(300, fit))
    expect_ukde_error(pukde(time, f(minutes)), "`q` must be plain numbers")
  }
  seconds <- f(lubridate::dminutes(minutes))
  expect_near(pukde(lubridate::hours(5), seconds), pukde(300, fit), 1e-5)
  expect_s3_class(qukde(0.5, seconds), "difftime")
  if (!name %in% c("sum", "stack")) {
    days <- .Date(18000 + minutes)
    expect_identical(f(days, bw = lubridate::days(7))$y, f(days, bw = 7)$y)
  }
})

test_that("a duration as the bandwidth is converted for each variable", {
  times <- data.frame(day = .Date(precip), second = .POSIXct(rev(precip)))
  fit <- ukde(times, bw = as.difftime(1, units = "weeks"), n = 8)
  expect_equal(fit$bw, c(7, 7 * 86400))
})

test_each("declared missing codes are missing", data_functions, \(f, name) {
  skip_if_not_installed("haven")
  x <- rgamma(30, 3)
  coded <- haven::labelled_spss(c(x, -9, 99), na_values = -9, na_range = 98:99)
  expect_equivariant(f(coded, na.rm = TRUE), f(x))
  expect_ukde_error(f(coded), "2 missing values")
  expect_equivariant(f(haven::labelled(x, c(none = 0))), f(x))
})

test_that("64-bit integers are converted, as data and as values of g", {
  skip_if_not_installed("bit64")
  as_integer64 <- bit64::as.integer64
  x <- as.double(rivers[1:30])
  for (f in list(wrap_with_seed(ukde), wrap_with_seed(hsel))) {
    expect_equivariant(f(as_integer64(x)), f(x))
    expect_equivariant(
      f(x, function(v) as_integer64(sum(v)), 2), f(x, \(v) trunc(sum(v)), 2)
    )
    expect_equivariant(
      f(x, function(a, b) as_integer64(a + b)), f(x, \(a, b) trunc(a + b))
    )
  }
})

test_that("bandwidths by group form a numeric column", {
  groups <- split(iris$Sepal.Length, iris$Species)
  expected <- unname(vapply(groups, hsel, 0))
  skip_if_not_installed("vctrs")
  bandwidths <- unname(lapply(groups, hsel))
  expect_identical(do.call(vctrs::vec_c, bandwidths), expected)
  expect_identical(vctrs::vec_c(1, bandwidths[[1]], 2), c(1, expected[[1]], 2))
  skip_if_not_installed("data.table")
  column <- local(envir = new.env(parent = globalenv()), {
    rows <- data.table::as.data.table(datasets::iris)
    rows[, list(h = ukde::hsel(Sepal.Length)), by = "Species"]$h
  })
  expect_identical(capture.output(column), capture.output(expected))
  expect_identical(summary(column), summary(expected))
  expect_identical(2 * column, 2 * expected)
})

test_that("scaling and rounding a bandwidth keep its g and m", {
  h <- hsel(insurance, sum, 2, kernel = "biweight")
  for (bw in list(2 * h, h * 2, h / 2, round(h, 2), signif(3 * h, 1))) {
    fit <- ukde(insurance, bw = bw)
    expected <- ukde(insurance, sum, 2, as.double(bw), kernel = "biweight")
    expect_identical(fit, expected)
    expect_identical(capture.output(bw), capture.output(as.double(bw)))
  }
  for (value in list(h / h, 1 / h, h^2, -h, log(h), h > 1, h * 1:3, 5 - h)) {
    expect_null(attributes(value))
  }
})

test_that("a bandwidth names its selector only for the settings it had", {
  h <- hsel(insurance, sum, 2)
  expect_output(print(ukde(insurance, bw = h)), "plugin")
  others <- list(
    ukde(insurance, max, bw = h), ukde(insurance, bw = 2 * h),
    ukde(insurance, bw = h, kernel = "biweight")
  )
  for (fit in others) expect_no_match(capture.output(fit), "plugin")
})

test_each("zero weights and counts are refused", data_functions, \(f, name) {
  expect_ukde_error(f(precip, counts = 0 * precip), "`counts`.*all zero")
  if (!name %in% c("boost", "bag", "stack")) {
    expect_ukde_error(f(precip, weights = 0 * precip), "`weights`.*all zero")
  }
})

test_that("errors suggest only plausible corrections", {
  x <- faithful$eruptions
  for (f in list(ukde, hsel)) {
    expect_ukde_error(f(x, log = TRUE), "no argument `log`.$")
    expect_ukde_error(f(x, kernal = "cosine"), "Did you mean `kernel`")
    expect_ukde_error(f(x, faithful$waiting), "cbind\\(x, y\\)")
    expect_ukde_error(f(x, max), "`m` is required")
    expect_ukde_error(f(x, m = 1e7 + 1), "to 10,000,000, not 10,000,001")
    expect_equivariant(f(x, log), f(x, log, 1))
    expect_equivariant(f(x, \(v) sqrt(v + 1)), f(x, \(v) sqrt(v + 1), 1))
  }
})
