# Literal formulas for several columns and for aggregation.

# The product kernel between each row of `at` and each row of `x`.
compute_kernel_matrix <- function(at, x, bw, kernel = "gaussian") {
  at <- unname(as.matrix(at))
  x <- unname(as.matrix(x))
  along <- function(k) {
    offsets <- outer(at[, k], x[, k], `-`)
    matrix(compute_reference_kernel(offsets, bw[[k]], kernel), nrow(at))
  }
  Reduce(`*`, lapply(seq_len(ncol(x)), along))
}

# Siloko et al. (4).
compute_reference_multivariate <- function(at, x, bw, kernel = "gaussian",
                                           weights = 1) {
  weights <- rep_len(weights, NROW(x))
  drop(compute_kernel_matrix(at, x, bw, kernel) %*% weights) / sum(weights)
}

# Siloko et al. (7) to (9): a column of weights for each factor.
compute_reference_weights <- function(x, bw, steps, cap = 1) {
  n <- NROW(x)
  all <- others <- compute_kernel_matrix(x, x, bw)
  diag(others) <- 0
  weights <- matrix(1 / n, n, steps + 1)
  for (s in seq_len(steps)) {
    ratio <- all %*% weights[, s] / (others %*% weights[, s] * n / (n - 1))
    weights[, s + 1] <- weights[, s] + pmin(log(ratio), cap)
  }
  weights
}

# The product of the factors at `at`, before it is normalised.
compute_reference_product <- function(at, x, bw, weights) {
  apply(compute_kernel_matrix(at, x, bw) %*% weights, 1, prod)
}

# An even grid that reaches six bandwidths past the data, and its cell's volume.
build_covering_grid <- function(x, bw, step = 0.4) {
  x <- as.matrix(x)
  axes <- lapply(seq_len(ncol(x)), function(k) {
    seq(min(x[, k]) - 6 * bw[[k]], max(x[, k]) + 6 * bw[[k]], step * bw[[k]])
  })
  list(at = unname(as.matrix(expand.grid(axes))), cell = prod(step * bw))
}

compute_total_mass <- function(fit, x, bw, step = 0.4) {
  grid <- build_covering_grid(x, bw, step)
  sum(dukde(drop(grid$at), fit)) * grid$cell
}

draw_normal_matrix <- function(n, width) matrix(rnorm(n * width), n)

# Every bandwidth is at a local minimum of `criterion`.
expect_local_minimum <- function(bw, criterion, tolerance = 1e-4) {
  bw <- as.vector(bw)
  for (k in seq_along(bw)) {
    along <- function(shift) criterion(replace(bw, k, bw[[k]] * exp(shift)))
    shift <- optimize(along, c(-0.1, 0.1), tol = 1e-7)$minimum
    testthat::expect_lt(abs(shift), tolerance)
  }
}

with_threads <- function(threads, code) {
  old <- options(ukde.threads = threads)
  on.exit(options(old))
  code
}

expect_silent_plot <- function(code) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  testthat::expect_silent(code)
  testthat::expect_identical(graphics::par("mfrow"), c(1L, 1L))
}

# The integral of `fit$z` by the trapezium rule.
integrate_bivariate <- function(fit) {
  widths <- function(lines) (c(diff(lines), 0) + c(0, diff(lines))) / 2
  drop(widths(fit$x) %*% fit$z %*% widths(fit$y))
}
