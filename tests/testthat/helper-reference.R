# Slow, literal versions of the formulas, against which the package is tested.

kernels <- c(
  "gaussian", "epanechnikov", "rectangular", "triangular", "biweight",
  "cosine", "optcosine", "triweight"
)

half_width <- c(
  gaussian = 12, epanechnikov = sqrt(5), rectangular = sqrt(3),
  triangular = sqrt(6), biweight = sqrt(7), cosine = 1 / sqrt(1 / 3 - 2 / pi^2),
  optcosine = 1 / sqrt(1 - 8 / pi^2), triweight = 3
)

# The kernel with standard deviation `bw`, at `z`.
compute_reference_kernel <- function(z, bw, kernel = "gaussian") {
  if (inherits(kernel, "kernel_mix")) {
    part <- function(name, scale, share) {
      share * compute_reference_kernel(z, scale * bw, name)
    }
    return(Reduce(`+`, Map(part, kernel$kernel, kernel$scale, kernel$share)))
  }
  if (kernel == "gaussian") {
    return(dnorm(z, sd = bw))
  }
  a <- bw * half_width[[kernel]]
  u <- pmin(abs(z) / a, 1)
  height <- switch(kernel,
    epanechnikov = 3 / 4 * (1 - u^2),
    rectangular = 1 / 2,
    triangular = 1 - u,
    biweight = 15 / 16 * (1 - u^2)^2,
    triweight = 35 / 32 * (1 - u^2)^3,
    cosine = (1 + cos(pi * u)) / 2,
    optcosine = pi / 4 * cos(pi * u / 2)
  )
  height * (u < 1) / a
}

# Mugdadi and Ahmad (1.2), from g's values.
compute_reference_density <- function(at, values, bw, kernel = "gaussian",
                                      weights = 1) {
  weights <- rep_len(weights, length(values))
  one <- function(t) {
    sum(weights * compute_reference_kernel(t - values, bw, kernel))
  }
  vapply(at, one, 0) / sum(weights)
}

compute_reference_cdf <- function(at, values, bw) {
  vapply(at, function(t) mean(pnorm(t, values, bw)), 0)
}

# A column for each subset or tuple of 1:n.
enumerate_tuples <- function(n, m, replace = FALSE) {
  if (!replace) {
    return(combn(n, m))
  }
  unname(t(as.matrix(expand.grid(rep(list(seq_len(n)), m)))))
}

enumerate_values <- function(x, g, m, replace = FALSE) {
  apply(enumerate_tuples(length(x), m, replace), 2, function(i) g(x[i]))
}

compute_pair_sums <- function(x) {
  sums <- outer(x, x, `+`)
  sums[upper.tri(sums)]
}

# Points where an estimate matters: on and beside some values, and between.
select_test_points <- function(values, bw, size = 40) {
  ranks <- round(seq(1, length(values), length.out = size))
  some <- sort(values)[ranks]
  between <- quantile(values, 1:19 / 20, names = FALSE)
  c(some + bw * 2 * sin(seq_len(size)), between)
}

# The largest difference, as a fraction of the largest expected value.
expect_near <- function(actual, expected, tolerance) {
  error <- max(abs(as.double(actual) - expected)) / max(abs(expected))
  testthat::expect_lt(error, tolerance)
}

# The documented tolerance, for a fit whose g has these values.
expect_within_tolerance <- function(fit, values, kernel = "gaussian",
                                    weights = 1) {
  at <- select_test_points(values, fit$bw)
  names <- if (is.character(kernel)) kernel else kernel$kernel
  expect_near(
    dukde(at, fit),
    compute_reference_density(at, values, fit$bw, kernel, weights),
    if (all(names == "gaussian")) 1e-6 else 1e-4
  )
}

expect_ukde_error <- function(code, pattern, class = "ukde_error") {
  testthat::expect_error(code, pattern, class = class)
}

integrate_grid <- function(fit) {
  sum(diff(as.double(fit$x)) * (head(fit$y, -1) + fit$y[-1]) / 2)
}

# Local maxima that stand out from their surroundings.
count_modes <- function(fit) {
  y <- fit$y[fit$y > 0.03 * max(fit$y)]
  sum(diff(sign(diff(y))) < 0)
}

compute_reference_risk <- function(values, p) {
  at_risk <- quantile(values, p, type = 1, names = FALSE)
  excess <- vapply(at_risk, function(v) mean(pmax(values - v, 0)), 0)
  list(VaR = at_risk, TVaR = at_risk + excess / (1 - p))
}

load_danish <- function() {
  testthat::skip_if_not_installed("fitdistrplus")
  data <- new.env()
  utils::data("danishuni", package = "fitdistrplus", envir = data)
  data$danishuni$Loss
}
