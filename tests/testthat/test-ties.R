# Ties, point masses and discrete data, and the stability that they must keep.

fit_adaptive <- function(...) ukde(..., bw = "adaptive")
select_plugin <- function(...) as.double(hsel(...))

tie_estimators <- c(
  estimators[c("plain", "boost", "bag", "stack", "sum", "max")],
  adaptive = fit_adaptive
)

count_prominent_modes <- function(fit) {
  heights <- find_modes(fit)$density
  sum(heights > 0.1 * max(heights))
}

tabulate_values <- function(x) {
  values <- unique(x)
  list(x = values, counts = tabulate(match(x, values)))
}

# The L1 distance between two fits, on the quantile intervals of the sample `x`.
measure_distance <- function(a, b, x) {
  breaks <- quantile(x, 1:39 / 40, names = FALSE)
  sum(abs(diff(c(0, pukde(breaks, a) - pukde(breaks, b), 0))))
}

test_that("amounts in cents get the bandwidth of unrounded amounts", {
  for (seed in 1:3) {
    set.seed(seed)
    amounts <- rlnorm(1e5, 7, 1)
    cents <- round(amounts, 2)
    expect_near(select_plugin(cents), select_plugin(amounts), 0.01)
    expect_near(
      select_plugin(cents, sum, 2), select_plugin(amounts, sum, 2), 0.01
    )
  }
})

test_each("repeated draws give one mode", tie_estimators, function(f, name) {
  set.seed(9)
  repeats <- 1 + rgeom(1000, 0.44)
  expect_equal(count_prominent_modes(f(rep(rnorm(1000), repeats))), 1)
  expect_equal(count_prominent_modes(f(rep(rnorm(300), 8))), 1)
})

test_that("repeated draws widen the band by the root of their multiplicity", {
  set.seed(9)
  x <- rnorm(1000)
  repeats <- 1 + rgeom(1000, 0.44)
  get_se <- function(x) {
    mean(predict(fit_adaptive(x), -1:1, interval = "confidence")$se)
  }
  size <- sum(repeats)^2 / sum(repeats^2)
  expect_near(get_se(rep(x, repeats)), get_se(rnorm(size)), 0.3)
})

test_each("near ties are ties", data_functions, function(f, name) {
  skip_if(name == "bag", "Distinct rows are resampled differently.")
  # With more distinct values than this, subsets would be sampled.
  n <- if (name == "listed") 200 else 1000
  for (x in list(round(rnorm(n, 40, 12)), round(rgamma(n, 4), 1))) {
    jittered <- x + runif(length(x), -1e-9, 1e-9)
    expect_near(get_bandwidths(f(jittered)), get_bandwidths(f(x)), 0.05)
  }
})

test_that("petal widths are two groups", {
  x <- iris$Petal.Width
  for (f in tie_estimators[c("plain", "boost", "stack", "adaptive")]) {
    fit <- f(x)
    # No flower lies in this interval, where a bandwidth of 0.32 puts 7.5%.
    expect_lt(diff(pukde(c(0.65, 0.95), fit)), 0.075 / 2)
    expect_lt(dukde(0.8, fit), 0.25 * min(dukde(c(0.2, 1.4), fit)))
  }
  expect_equal(pukde(0, fit_adaptive(x)), 0)
})

test_each("row order is immaterial", multivariate_functions, function(f, name) {
  x <- round(rnorm(5000), 3)
  order <- sample(5000)
  expect_equivariant(f(x[order]), f(x))
  rows <- cbind(x, round(rexp(5000), 3))[1:3000, ]
  expect_near(get_bandwidths(f(rows[3000:1, ])), get_bandwidths(f(rows)), 1e-6)
})

test_that("ties in several variables keep the bandwidths", {
  set.seed(1)
  rows <- cbind(rnorm(600, 40, 12), rnorm(600))
  expected <- select_plugin(rows)
  jitter <- runif(1200, -1e-9, 1e-9)
  rounded <- cbind(round(rows[, 1]), rows[, 2])
  repeated <- rows[rep(1:600, 1 + rgeom(600, 0.44)), ]
  for (tied in list(rounded, rounded + jitter, repeated)) {
    expect_lt(max(abs(log(select_plugin(tied) / expected))), log(1.3))
  }
})

test_that("heaps give one mode, and keep the skewness", {
  for (n in c(500, 5e4)) {
    set.seed(n)
    x <- heap_values(rgamma(n, 9, 1 / 4), 5, 0.4)
    fit <- fit_adaptive(x)
    expect_equal(c(count_prominent_modes(fit), nrow(fit$atoms)), c(1, 0))
    points <- 5:70
    error <- max(abs(pukde(points, fit) - pgamma(points, 9, 1 / 4)))
    expect_lt(error, 0.005 + 1 / sqrt(n))
  }
})

test_that("a probability table gives its exact sums", {
  values <- c(0, 1000, 5000, 20000)
  weights <- c(0.9, 0.06, 0.03, 0.01)
  fit <- fit_adaptive(values, sum, 20, weights = weights)
  pmf <- replace(numeric(21), values / 1000 + 1, weights)
  total <- Reduce(
    function(a, b) convolve(a, rev(b), type = "open"), rep(list(pmf), 20)
  )
  expect_equal(pukde(c(-1e-9, 0), fit), c(0, 0.9^20))
  expect_equal(pukde(30000, fit), sum(total[1:31]))
  dice <- fit_adaptive(1:6, sum, 2, weights = rep(1 / 6, 6))
  expect_equal(dice$atoms$mass, c(1:6, 5:1) / 36)
})

test_that("few frequent values are a probability mass function", {
  set.seed(1)
  samples <- list(
    rep(c(0, 1000), c(980, 20)), c(rep(0, 99), 3), sample(5, 200, TRUE),
    rpois(1e4, 1) / 10, rep(c(-1e200, 1e-200, pi), 3)
  )
  for (x in samples) {
    fit <- fit_adaptive(x)
    expect_equal(fit$atoms$value, sort(unique(x)))
    expect_equal(fit$atoms$mass, as.vector(table(x)) / length(x))
    # A named bandwidth still smooths.
    expect_lt(sum(fit_kde(x)$atoms$mass), 1)
    expect_equal(nrow(fit_adaptive(x, atoms = FALSE)$atoms), 0)
  }
})

test_that("a product of few values is exact", {
  values <- c(1, 2, 3, 5, 8)
  counts <- c(40, 25, 20, 10, 5)
  fit <- fit_adaptive(values, prod, 3, counts = counts)
  products <- c(outer(outer(values, values), values))
  masses <- c(outer(outer(counts, counts), counts)) / 1e6
  expect_equal(fit$atoms$mass, as.vector(tapply(masses, products, sum)))
  expect_near(risk(fit, 0.99)$TVaR, 164.7, 1e-3)
})

test_that("ties at an extreme are point masses, whatever their fraction", {
  for (f in list(fit_adaptive, fit_kde)) {
    for (n in c(200, 2167, 1e5)) {
      set.seed(n)
      x <- rlnorm(n)
      cap <- sort(x, TRUE)[[7]]
      fit <- f(c(numeric(5), pmin(x, cap)))
      expect_equal(fit$atoms$value, c(0, cap))
      expect_equal(fit$atoms$mass, c(5, 7) / (n + 5))
    }
    expect_equal(f(c(numeric(42), insurance))$atoms$mass, 0.75)
    fit <- f(c(0, rlnorm(200, 8)), weights = c(800, rep(1, 200)))
    expect_equal(as.list(fit$atoms), list(value = 0, mass = 0.8))
  }
})

test_that("real data show their point masses", {
  skip_if_not_installed("MASS")
  skip_if_not_installed("fitdistrplus")
  expect_equal(sum(fit_adaptive(MASS::birthwt$ftv)$atoms$mass), 1)
  for (zones in split(MASS::Boston$zn, MASS::Boston$chas)) {
    expected <- c(0, mean(zones == 0))
    expect_equal(pukde(c(-1e-9, 0), fit_adaptive(zones)), expected)
  }
  expect_equal(summary(fit_adaptive(MASS::Boston$zn))$mode, 0)
  danish <- new.env()
  utils::data("danishuni", package = "fitdistrplus", envir = danish)
  fit <- fit_adaptive(pmin(danish$danishuni$Loss, 50))
  expect_equal(as.list(fit$atoms), list(value = 50, mass = 7 / 2167))
  expect_equal(pukde(50, fit, lower.tail = FALSE), 0)
})

test_that("order and counts change nothing, for any shape and size", {
  set.seed(1)
  for (name in names(shape_generators)) {
    for (n in c(10, 300, 5000, 1e5)) {
      x <- shape_generators[[name]](n)
      points <- quantile(x, 1:9 / 10, names = FALSE)
      summarize <- function(x, ...) {
        list(select_plugin(x, ...), pukde(points, fit_adaptive(x, ...)))
      }
      expected <- summarize(x)
      label <- paste(name, n)
      expect_equal(summarize(rev(x)), expected, tolerance = 1e-6, label = label)
      actual <- do.call(summarize, tabulate_values(x))
      expect_equal(actual, expected, tolerance = 1e-6, label = label)
    }
  }
})

test_that("small changes to a sample move its estimates little", {
  set.seed(1)
  log_ratios <- NULL
  for (name in names(shape_generators)) {
    for (n in c(100, 2000, 1e5)) {
      x <- shape_generators[[name]](n)
      h <- select_plugin(x)
      fit <- fit_adaptive(x)
      redraw <- function() fit_adaptive(shape_generators[[name]](n))
      # Two independent fits are sqrt(2) sampling errors apart.
      distances <- replicate(
        if (n < 1e5) 8 else 3, measure_distance(fit, redraw(), x)
      )
      for (change in names(perturbations)) {
        # Duplicates are random, and move a fit by 0.4 errors on average.
        draw_count <- if (change == "duplicate") 3 else 1
        changed <- replicate(draw_count, perturbations[[change]](x, h), FALSE)
        bandwidths <- vapply(changed, select_plugin, 0)
        log_ratios <- c(log_ratios, abs(log(bandwidths / h)))
        fits <- lapply(changed, fit_adaptive)
        expect_lt(
          mean(vapply(fits, measure_distance, 0, fit, x)),
          mean(distances) / sqrt(2),
          label = paste(name, n, change)
        )
      }
    }
  }
  expect_lt(max(log_ratios), log(2))
  expect_lt(mean(log_ratios > log(1.3)), 0.02)
})
