# Long work can be stopped, and shows its progress.

# Each of these takes minutes or hours, so one that cannot be stopped hangs.
slow_calls <- alist(
  log_density = dukde(wide, fit, log = TRUE),
  band = predict(fit, wide, interval = "confidence"),
  columns = dukde(six, ukde(six, bw = 1)),
  boost = boost_kde(six[1:5e4, ], steps = 500, bw = 1),
  bag = bag_kde(x, 10000, "scv"),
  own_g = fit_kde(x, function(v) sum(sort(x * v[[1]])), 2),
  own_g_on_columns = fit_kde(x, \(a, b) while (length(a) > 0) a <- a + b),
  study = hsel_study("normal", 1000, reps = 1e5)
)

large_data <- quote({
  set.seed(1)
  x <- rnorm(5e5)
  six <- matrix(rnorm(12e5), ncol = 6)
  wide <- runif(2e6, -3, 3) * 1.5
  fit <- ukde(x, max, 2, bw = 0.5)
  is_usable <- function() identical(ukde(x, max, 2, bw = 0.5), fit)
})

test_that("Ctrl-C stops long work and leaves the package usable", {
  skip_on_cran()
  helpers <- export_helpers("slow_calls", "large_data")
  actual <- run_in_subprocess(values = helpers, {
    eval(large_data)
    signal <- paste("(sleep 0.3; kill -INT", Sys.getpid(), ")")
    run_until_stopped <- function(work) {
      system(signal, wait = FALSE)
      eval(work)
    }
    vapply(slow_calls, function(work) {
      isTRUE(tryCatch(run_until_stopped(work), interrupt = \(i) is_usable()))
    }, NA)
  })$value
  expect_equal(names(which(actual)), names(slow_calls))
})

test_that("setTimeLimit() stops long work with its own error", {
  skip_on_cran()
  helpers <- export_helpers("slow_calls", "large_data")
  actual <- run_in_subprocess(values = helpers, {
    eval(large_data)
    Sys.setLanguage("en")
    # R's JIT compiler discards a timeout that occurs while it runs.
    compiler::enableJIT(0)
    run_until_stopped <- function(work) {
      setTimeLimit(elapsed = 0.2, transient = TRUE)
      eval(work)
    }
    vapply(slow_calls[c("band", "own_g", "own_g_on_columns")], function(work) {
      error <- tryCatch(run_until_stopped(work), error = identity)
      paste(conditionMessage(error), is_usable())
    }, "")
  })$value
  expect_equal(unique(actual), "reached elapsed time limit TRUE")
})

test_that("progress shows in an interactive session", {
  skip_on_cran()
  shown <- run_in_subprocess(interactive = TRUE, {
    six <- matrix(rnorm(12e5), ncol = 6)
    fit <- ukde(six, bw = 1)
    fit_kde(1:7, function(v) c(Sys.sleep(0.04), sum(v)), 2, replace = TRUE)
    setTimeLimit(elapsed = 2.5, transient = TRUE)
    try(dukde(six, fit), silent = TRUE)
  })$output
  expect_match(shown, "ukde: evaluating g, [0-9]+%", all = FALSE)
  expect_match(shown, "ukde: working for", all = FALSE)
})
