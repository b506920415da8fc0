# Whatever is passed, the result is a value or an error of the package's own.

invalid_values <- alist(
  NULL, NA, NaN, Inf, -1, 0, 2.5, 1e308, 1e-320, 1:1e10, double(), c(NA, 1),
  "a", NA_character_, `Encoding<-`("\xff", "UTF-8"),
  `Encoding<-`("\xff", "bytes"),
  factor("a"), list(1), matrix(1:4, 2), sum, globalenv(), quote(a), 1i,
  as.raw(1), .Date(1), data.frame(), structure(2, class = "hsel"),
  structure(list(), class = "kernel_mix"), structure(list(), class = "ukde")
)

# `call` with each invalid value in turn for each of `arguments`.
mutate_arguments <- function(call,
                             arguments = names(formals(eval(call[[1]])))) {
  with_value <- function(argument, value) {
    as.call(replace(as.list(call), argument, list(value)))
  }
  lapply(setdiff(arguments, "..."), function(argument) {
    lapply(invalid_values, with_value, argument = argument)
  })
}

# nolint start: object_usage_linter.
# "value", "refused" or what went wrong, for each call, named by the call.
collect_outcomes <- function(calls) {
  actual <- run_in_subprocess(values = list(calls = calls), {
    grDevices::pdf(NULL)
    sink(nullfile())
    set.seed(1)
    x <- rexp(20)
    xy <- cbind(x, rnorm(20))
    fit <- ukde(x, sum, 2)
    fit_xy <- ukde(xy, n = 8)
    h <- hsel(x)
    vapply(calls, function(call) {
      tryCatch(
        {
          suppressWarnings(eval(call))
          "value"
        },
        ukde_internal = conditionMessage,
        ukde_error = function(e) "refused",
        error = conditionMessage
      )
    }, "")
  })$value
  setNames(actual, vapply(calls, deparse1, ""))
}

expect_outcomes <- function(calls, allowed) {
  actual <- collect_outcomes(calls)
  unexpected <- actual[!actual %in% allowed]
  expect_equal(paste(names(unexpected), unexpected), character())
}
# nolint end

test_that("wrong types, lengths and sizes get classed errors", {
  exports <- alist(
    hsel(x = x, g = sum, m = 2), ukde(x = x, g = sum, m = 2),
    ukde(x = x, g = sum, m = 2, bw = "plugin"),
    ukde(x = xy, bw = 1, n = 8), boost_kde(x = x, bw = "multiplier"),
    bag_kde(x = x, times = 2), stack_kde(x = x), amise(), kernel_mix(),
    dukde(x = 0, fit = fit), dukde(x = xy, fit = fit_xy),
    pukde(q = 0, fit = fit), qukde(p = 0.5, fit = fit), rukde(n = 1, fit = fit),
    risk(fit = fit, p = 0.5)
  )
  calls <- c(
    lapply(exports, mutate_arguments),
    mutate_arguments(
      quote(predict(fit, interval = "confidence")), c("newdata", "level")
    ),
    mutate_arguments(quote(predict(fit_xy)), c("newdata", "interval")),
    mutate_arguments(quote(quantile(fit)), c("probs", "names")),
    mutate_arguments(quote(plot(fit)), c("interval", "xlim")),
    mutate_arguments(quote(plot(h)), c("xlim", "ylim", "log")),
    lapply(alist(fit, h, summary(fit), risk(fit, 0.5)), function(shown) {
      mutate_arguments(call("print", shown), "digits")
    }),
    mutate_arguments(
      quote(hsel_study(
        population = "normal", n = 9, methods = "plugin", reps = 2
      )),
      c("population", "n", "g", "m", "methods", "kernel", "reps")
    )
  )
  expect_outcomes(unlist(calls), c("value", "refused"))
})

test_that("sizes past the limits are refused before they are allocated", {
  expect_outcomes(allowed = "refused", alist(
    fit_kde(1:1e10), fit_kde(x, n = 1e7 + 1), fit_kde(xy, n = 4097),
    fit_kde(x, sum, 1e7 + 1, replace = TRUE),
    fit_kde(x, sd, 3e5, replace = TRUE),
    fit_kde(x, sd, 5, subsets = 1e7 + 1), fit_kde(x, counts = rep(1e14, 20)),
    fit_kde(x, atoms = 1:101),
    fit_kde(x, sum, 19, atoms = x[-1], replace = TRUE),
    rukde(1e8 + 1, fit), rukde(1e7 + 1, fit_xy), risk(fit, ppoints(1001)),
    boost_kde(x, 1001), boost_kde(rnorm(1e5), 1000), bag_kde(x, 10001),
    stack_kde(x, bw = 1:101),
    kernel_mix(scale = 1:17), fit_kde(x * 1e-320), fit_kde(x * 1e305),
    ukde(x, bw = 1e-320), ukde(x, bw = 1e308), fit_kde(x * 1e295, prod, 2),
    ukde(x, bw = 1e12, bounds = c(0, 30))
  ))
})

test_that("extreme but legal settings give valid fits", {
  set.seed(1)
  x <- rexp(30)
  for (g in list(sum, max, median, sd)) {
    for (kernel in c("gaussian", "rectangular")) {
      for (bw in c(1e-4, 1e18, 1e290)) {
        expect_valid_fit(ukde(x, g, 2, bw = bw, kernel = kernel))
      }
    }
    expect_valid_fit(ukde(x, g, 29, bw = 0.1))
    expect_valid_fit(fit_kde(x, g, 2, bounds = c(-1e300, 1e300)))
    expect_valid_fit(ukde(x, g, 2, bounds = c(0, 30), bw = 1000))
    expect_valid_fit(fit_kde(x, g, 2, counts = rep(1e13, 30)))
  }
  expect_valid_fit(fit_kde(x, atoms = x[-(1:2)]))
  # The central limit theorem is all but exact here.
  fit <- fit_kde(x, sum, 1e7, replace = TRUE)
  spread <- sqrt(1e7 * mean((x - mean(x))^2) + fit$bw^2)
  expect_near(pukde(1e7 * mean(x) + -2:2 * spread, fit), pnorm(-2:2), 1e-3)
})

test_that("any function as g gives a fit or a classed error", {
  functions <- alist(
    `if`, `[`, `&&`, `==`, `^`, `%*%`, `~`, quote, c, list, pmax, atan2, paste,
    function() 1, function(...) ..1, function(v) NULL, function(v) matrix(v[1]),
    function(v) .Date(v[1]), function(v) stop("\xff"), function(v) hsel(c(v, 9))
  )
  calls <- lapply(functions, function(g) {
    list(
      bquote(ukde(x[1:6], .(g), 1)), bquote(fit_kde(.Date(x[1:6]), .(g), 2)),
      bquote(ukde(.Date(x[1:6]), .(g), 2, subsets = 100))
    )
  })
  expect_outcomes(unlist(calls), c("value", "refused"))
})

test_that("a modified bandwidth prints as a number", {
  difference <- diff(hsel(faithful))
  expect_output(print(difference), format(as.double(difference)))
  expect_ukde_error(plot(difference), "no criterion")
})

test_that("a damaged fit does not hang", {
  damage <- function(fit, ...) call("modifyList", fit, list(...))
  damaged <- list(
    damage(quote(fit), density = list(bounds = c(1, 0))),
    damage(quote(boost_kde(xy)), density = list(ln_constant = NaN))
  )
  calls <- c(
    lapply(damaged, function(fit) call("rukde", 1, fit)),
    call("risk", damage(quote(fit), spec = list(m = 0)))
  )
  # The child answers only if every call ends.
  expect_length(collect_outcomes(calls), 3)
})
