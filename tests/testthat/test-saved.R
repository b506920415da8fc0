# Fits outlive the process, and the release, that made them.

test_that("every kind of fit gives the same answers in a new process", {
  fits <- lapply(fit_calls, make_fit, 40)
  values <- c(
    export_helpers("run_queries", "draw_query_points"), list(fits = fits)
  )
  query <- quote(lapply(fits, function(fit) {
    list(
      run_queries(fit, draw_query_points(fit, 6), 5), utils::capture.output(fit)
    )
  }))
  actual <- run_in_subprocess(eval(query), c(values, query = query))$value
  expect_identical(actual, eval(query))
})

test_that("a bandwidth keeps its g in a new process", {
  h <- hsel(insurance, function(a, b) abs(a - b), kernel = "biweight")
  environment(attr(h, "selection")$given$g) <- baseenv()
  actual <- run_in_subprocess(ukde(insurance, bw = h), list(h = h))$value
  expect_identical(actual, ukde(insurance, bw = h))
})

test_that("a bandwidth in the layout of 0.1.0 keeps its g and m", {
  h <- old <- hsel(insurance, max, 3)
  selection <- attr(h, "selection")
  attr(old, "selection") <- list(
    given = selection$given, about = selection$metadata, curve = selection$curve
  )
  expect_identical(ukde(insurance, bw = old), ukde(insurance, bw = h))
  expect_identical(capture.output(old), capture.output(h))
})

test_that("a fit does not retain the environment of its g", {
  size <- function(payload) {
    force(payload)
    length(serialize(ukde(insurance, function(a, b) a + b), NULL))
  }
  expect_equal(size(double(1e5)), size(0))
})

# tools/fixtures.R writes these. They must never be written again.
fixtures <- dir(test_path("fixtures"), "rds$", recursive = TRUE)

test_that("the current format has a fixture of every kind", {
  expected <- paste0("format-", fit_format, "/", names(fit_calls), ".rds")
  expect_equal(setdiff(expected, fixtures), character())
})

test_each("a saved fit opens", setNames(nm = fixtures), function(file, name) {
  saved <- readRDS(test_path("fixtures", file))
  expect_equal(
    run_queries(saved$fit, saved$at), saved$answers, tolerance = 1e-6
  )
  expect_equal(NROW(rukde(3, saved$fit)), 3)
  expect_output(print(summary(saved$fit)), "24 observations")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_no_error(plot(saved$fit))
})

test_that("a fit from a later release, or no fit at all, is refused", {
  fit <- ukde(insurance)
  expect_ukde_error(dukde(1, replace(fit, "format", 99)), "later version")
  expect_ukde_error(dukde(1, density(insurance)), "must be a fit")
})
