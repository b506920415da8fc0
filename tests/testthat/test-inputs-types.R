# Units, containers, types, and data or settings that must be refused.

test_each("fits follow a change of units", data_functions, function(f, name) {
  x <- rgamma(60, 3)
  expected <- f(x)
  for (scale in c(1e-200, 1e200)) expect_equivariant(
    f(scale * x), expected, scale
  )
  if (name == "max") expected <- fit_kde(x, min, 2)
  # Bagging draws ranks, so a reflection gives other resamples. The adaptive
  # estimator does not treat the two signs alike.
  if (!name %in% c("bag", "adaptive")) expect_equivariant(f(-x), expected, -1)
})

test_each("a large offset changes nothing", data_functions, function(f, name) {
  x <- 1.7e9 + rnorm(200)
  shift <- if (name == "sum") 3.4e9 else 1.7e9
  expect_equivariant(f(x), f(x - 1.7e9), shift = shift)
})

test_each("each column keeps its units", multivariate_functions, \(f, name) {
  x <- cbind(rnorm(60), rgamma(60, 3))
  scale <- c(1e3, 1e-3)
  expected <- f(x)
  actual <- f(x %*% diag(scale))
  ratio <- matrix(get_bandwidths(actual) / get_bandwidths(expected), ncol = 2)
  expect_near(t(ratio) / scale, 1, 1e-6)
  if (name != "hsel") {
    expect_near(dukde(x %*% diag(scale), actual), dukde(x, expected), 1e-5)
  }
})

any_g <- c(
  data_functions,
  difference = wrap_with_seed(fit_kde, g = `-`),
  sampled = wrap_with_seed(
    fit_kde, g = function(v) v[[1]] - max(v), m = 4, subsets = 500
  )
)

test_each("row order does not matter", any_g, function(f, name) {
  x <- rgamma(60, 3)
  expect_equivariant(f(rev(x)), f(x))
})

test_each("nor does it for columns", multivariate_functions, function(f, name) {
  x <- cbind(rnorm(60), rgamma(60, 3))
  expect_near(get_bandwidths(f(x[60:1, ])), get_bandwidths(f(x)), 1e-6)
})

test_each("containers are plain vectors", data_functions, function(f, name) {
  x <- sample(1000L, 30)
  containers <- list(
    x, ts(x), array(x), matrix(x), data.frame(x), setNames(x, x), I(x)
  )
  if (requireNamespace("tibble", quietly = TRUE)) {
    containers <- c(containers, list(tibble::tibble(x)))
  }
  values <- function(result) {
    c(get_bandwidths(result), if (is.list(result)) c(result$x, result$y))
  }
  expected <- values(f(as.double(x)))
  for (container in containers) expect_identical(values(f(container)), expected)
})

test_each("times keep their class", estimators, function(f, name) {
  x <- 18000 + rgamma(40, 3, 0.1)
  plain <- f(x)
  times <- list(
    .Date(x), .POSIXct(x, "Asia/Tokyo"), .difftime(x, "mins")
  )
  for (time in times) {
    if (name == "sum" && !inherits(time, "difftime")) {
      expect_ukde_error(f(time), "`g = sum` has no meaning")
      next
    }
    fit <- f(time)
    expect_identical(fit$y, plain$y)
    for (values in list(fit$x, qukde(0.5, fit), rukde(2, fit))) {
      expect_mapequal(attributes(values), attributes(time))
    }
    expect_identical(pukde(time, fit), pukde(x, plain))
  }
})

test_each("times work as columns", multivariate_functions, function(f, name) {
  x <- data.frame(day = 18000 + rgamma(40, 3, 0.1), size = rnorm(40))
  result <- f(transform(x, day = .Date(day)))
  expect_identical(get_bandwidths(result), get_bandwidths(f(x)))
  if (name != "hsel") expect_s3_class(rukde(2, result)$day, "Date")
})

test_each("other types are named and refused", data_functions, \(f, name) {
  others <- list(
    factor = factor(1:3), logical = c(TRUE, FALSE, TRUE), list = list(1, 2, 3),
    character = c("1,200", "950", "87"), complex = 1:3 * 1i
  )
  for (type in names(others)) {
    expect_ukde_error(f(others[[type]]), paste0("`x`.*", type))
    frame <- list2DF(list(size = 1:3, cost = others[[type]]))
    expect_ukde_error(f(frame), paste0("\"cost\".*", type))
    expect_ukde_error(f(frame["cost"]), paste0("\"cost\".*", type))
  }
})

test_each("missing values are counted", data_functions, function(f, name) {
  x <- rnorm(30)
  counts <- rep(1:3, 10)
  expect_ukde_error(f(c(NA, x, NaN)), "2 missing values.*na.rm")
  expect_ukde_error(f(c(rep(x, 1e4), NA)), "1 missing value.*na.rm")
  expect_ukde_error(f(cbind(c(NA, x), 0:30)), "1 missing value.*na.rm")
  expect_ukde_error(f(c(NA_real_, NA), na.rm = TRUE), "no values left")
  expect_equivariant(
    f(c(NA, x, NaN), counts = c(9, counts, 9), na.rm = TRUE),
    f(x, counts = counts)
  )
})

test_that("na.rm drops the weights of missing values, and whole rows", {
  set.seed(1)
  x <- rnorm(30)
  w <- runif(30)
  expect_equivariant(
    fit_kde(c(NA, x), weights = c(50, w), na.rm = TRUE), fit_kde(x, weights = w)
  )
  for (f in multivariate_functions) {
    actual <- f(cbind(c(NA, x), c(9, w)), na.rm = TRUE)
    expect_identical(get_bandwidths(actual), get_bandwidths(f(cbind(x, w))))
  }
})

test_each("infinite values are counted", data_functions, function(f, name) {
  expect_ukde_error(f(log(0:2)), "1 infinite value")
  expect_ukde_error(f(c(rnorm(1e5), Inf, -Inf)), "2 infinite values")
  expect_ukde_error(
    f(cbind(log(0:2), 1 / 0:2), na.rm = TRUE), "2 infinite values"
  )
})

test_each("too little data is explained", data_functions, function(f, name) {
  expect_ukde_error(f(double()), "no values")
  if (name == "adaptive") {
    return(expect_equal(f(rep(3, 10))$atoms, data.frame(value = 3, mass = 1)))
  }
  expect_ukde_error(f(3), "1 (value|observation)")
  expect_ukde_error(f(rep(3, 10)), "equal")
  if (name %in% names(multivariate_functions)) {
    expect_ukde_error(f(cbind(1:10, b = 3)), "\"b\".*equal")
  }
})

test_that("one value is enough with a numeric bandwidth", {
  fits <- list(
    ukde(3, bw = 2), bag_kde(3, bw = 2), boost_kde(3, steps = 0, bw = 2),
    ukde(1, sum, 3, bw = 2, replace = TRUE), ukde(1:3, max, 3, bw = 2)
  )
  for (fit in fits) expect_near(dukde(0:6, fit), dnorm(0:6, 3, 2), 1e-6)
  expect_near(dukde(1:2, ukde(cbind(1, 2), bw = 1)), dnorm(0)^2, 1e-6)
  expect_ukde_error(ukde(1:3, sum, 4, bw = 2), "`m` is 4.*replace")
})

test_each("bad settings are named", data_functions, function(f, name) {
  x <- rnorm(20)
  expect_ukde_error(f(x, na.mr = TRUE), "`na.mr`.*`na.rm`")
  expect_ukde_error(f(x, counts = c(-1, 2:20)), "`counts`.*1 negative")
  expect_ukde_error(f(x, counts = 1:3), "`counts` has 3")
  if (name != "hsel") expect_ukde_error(f(x, bw = -1), "`bw`")
  if (!name %in% c("boost", "bag", "stack")) {
    expect_ukde_error(f(x, weights = c(-1, 2:20)), "`weights`.*1 negative")
    expect_ukde_error(f(x, bounds = c(0, Inf)), "`bounds`")
  }
  if (name %in% c("plain", "hsel")) expect_ukde_error(f(x, m = 2.5), "`m`")
})

g_functions <- lapply(list(hsel = hsel, kernel = fit_kde), wrap_with_seed)

test_each("g may be written in many ways", g_functions, function(f, name) {
  x <- rgamma(25, 3)
  same <- function(a, b) expect_equivariant(f(x, a, 2), f(x, b, 2))
  same(`+`, sum)
  same(function(a, b) abs(a - b), function(v) diff(range(v)))
  same(function(a, b) a + b - min(a, b), function(v) max(v))
  same(`-`, function(a, b) b - a)
  same(function(a, b) a / b, function(v) v[[2]] / v[[1]])
  sum <- function(v) 10 * (v[[1]] + v[[2]])
  expect_equivariant(f(x, sum, 2), f(x, function(a, b) a + b), 10)
})

test_that("a g that looks vectorised or is not symmetric gives true values", {
  set.seed(1)
  x <- rgamma(25, 3)
  expect_within_tolerance(
    fit_kde(x, function(a, b) a + b - min(a, b)), combn(x, 2, max)
  )
  expect_within_tolerance(fit_kde(x, `/`), outer(x, x, `/`)[diag(25) == 0])
})

g_functions$adaptive <- ukde

test_each("a failing g shows what it was given", g_functions, \(f, name) {
  failing <- list(
    "length 2" = range, "NA" = function(v) NA_real_, "Inf" = function(v) Inf,
    "100% %s %n" = function(v) stop("100% %s %n")
  )
  for (cause in names(failing)) {
    error <- expect_error(f(c(11, 12, 13), failing[[cause]], 2))
    expect_s3_class(error, "ukde_bad_g")
    expect_match(conditionMessage(error), cause, fixed = TRUE)
    expect_match(conditionMessage(error), "given 1[123], 1[123]")
  }
})
