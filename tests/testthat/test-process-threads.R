# Threads, forks and clusters must not change a single bit.

# R CMD check allows two cores.
is_limited <- nzchar(Sys.getenv("_R_CHECK_LIMIT_CORES_"))
thread_counts <- if (is_limited) 2 else c(2, 3, 7)

# nolint start: object_usage_linter.
expect_same_on_threads <- function(f) {
  expected <- with_threads(1, f())
  for (threads in thread_counts) {
    expect_true(identical(with_threads(threads, f()), expected))
  }
}
# nolint end

test_each("threads do not change a fit", fit_calls, function(call, name) {
  # Enough rows for each kind to run in parallel.
  n <- if (grepl("three|own|listed|sampled|stack|_two", name)) 400 else 1e5
  expect_same_on_threads(function() {
    fit <- make_fit(call, n)
    list(fit, run_queries(fit, draw_query_points(fit, 2000), draws = 5000))
  })
})

test_that("threads do not change a selector", {
  set.seed(1)
  x <- rt(2e5, 5)
  xy <- matrix(x, ncol = 2)
  expect_same_on_threads(function() {
    c(
      lapply(names(method_titles), function(name) hsel(x, method = name)),
      lapply(c("lscv", "ucv"), function(name) hsel(x[1:2500], sum, 4, name)),
      list(hsel(xy), hsel(xy[1:1500, ], method = "lscv"), ukde(xy)$z)
    )
  })
})

test_that("forked children work after the parent has used threads", {
  actual <- run_in_subprocess({
    set.seed(1)
    x <- rnorm(1e6)
    work <- function(m) ukde(x, sum, m)$y
    before <- lapply(1:2, work)
    list(before, parallel::mclapply(1:2, work, mc.cores = 2), work(1))
  })$value
  expect_identical(actual[[2]], actual[[1]])
  expect_identical(actual[[3]], actual[[1]][[1]])
})

test_that("fits are sent to and from a socket cluster", {
  skip_on_cran()
  fits <- lapply(fit_calls, make_fit, 40)
  cluster <- parallel::makePSOCKcluster(2, master = "localhost")
  on.exit(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, eval, bquote({
    .libPaths(.(.libPaths()))
    library(ukde)
    options(ukde.threads = 1)
  }))
  helpers <- export_helpers("make_fit", "draw_query_points")
  remote <- parallel::parLapply(cluster, fit_calls, helpers$make_fit, 40)
  expect_identical(remote, fits)
  expect_identical(
    parallel::parLapply(cluster, fits, helpers$draw_query_points, 5),
    lapply(fits, draw_query_points, 5)
  )
})

test_that("a bad number of threads is refused", {
  for (threads in list(0, 1.5, "2", NA, 1e6)) {
    expect_ukde_error(with_threads(threads, ukde(1:5)), "ukde.threads")
  }
})

test_that("future's workers use one thread each by default", {
  skip_on_cran()
  skip_if_not_installed("future")
  limit <- run_in_subprocess({
    future::plan(future::multisession, workers = 2)
    options <- future::value(future::future(
      asNamespace("ukde")$get_runtime_options()
    ))
    future::plan(future::sequential)
    options$max_threads
  })$value
  expect_equal(limit, 1)
})

test_that("R CMD check limits the default to two threads", {
  skip_if_not(dir.exists("/proc/self/task"))
  count <- run_in_subprocess({
    Sys.setenv("_R_CHECK_PACKAGE_NAME_" = "ukde")
    options(ukde.threads = NULL)
    before <- length(dir("/proc/self/task"))
    ukde(rnorm(2e6))
    length(dir("/proc/self/task")) - before
  })$value
  expect_lte(count, 2)
})

test_that("a result that R cannot allocate is an error, and does not leak", {
  skip_on_cran()
  skip_if_not(file.exists("/proc/self/status"))
  result <- run_in_subprocess({
    read_megabytes <- function() {
      line <- grep("VmRSS", readLines("/proc/self/status"), value = TRUE)
      as.double(gsub("\\D", "", line)) / 1024
    }
    fit <- ukde(precip, bw = 1)
    mem.maxVSize(100)
    is_refused <- function() inherits(try(rukde(1.5e7, fit)), "try-error")
    # The allocator keeps some memory from the first call for reuse.
    is_refused()
    before <- read_megabytes()
    failed <- replicate(2, is_refused())
    list(failed = failed, growth = read_megabytes() - before)
  })$value
  expect_true(all(result$failed))
  expect_lt(result$growth, 50)
})
