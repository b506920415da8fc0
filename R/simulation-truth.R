# The true density of the value of g, and the error measures that depend on it.

# Quadrature nodes `x`, the density `y` at them, its `scale` and its
# `roughness`. NULL if the density is unknown.
tabulate_truth <- function(population, g, m) {
  if (is.null(population$density)) {
    return(NULL)
  }
  # A pilot fit gives the location and scale. The nodes are spaced by sinh() out
  # to 10,000 times the scale.
  sample <- draw_sample(population$sampler, max(200, 2 * m))
  pilot <- ukde(sample, g, m, "plugin", subsets = 2000)
  quartiles <- qukde(1:3 / 4, pilot)
  scale <- max((quartiles[[3]] - quartiles[[1]]) / 2, pilot$bw)
  x <- quartiles[[2]] + scale * sinh(seq(-10, 10, length.out = 2^17))
  y <- evaluate_true_density(population$density, x)
  mass <- integrate_trapezoid(x, y) + sum(pilot$atoms$mass)
  if (abs(mass - 1) > 0.1) {
    warn(
      "The density of `population` has mass ", signif(mass, 3), " over the ",
      "range of `g`, not 1."
    )
  }
  # If the density or its derivative is discontinuous, the roughness diverges as
  # the nodes are refined.
  roughness <- vapply(c(1, 4, 16), function(stride) {
    index <- seq(1, length(x), by = stride)
    compute_roughness((x[index] - quartiles[[2]]) / scale, y[index] * scale)
  }, 0)
  has_converged <- min(roughness) > 1e-9 &&
    max(roughness) < 1.2 * min(roughness)
  index <- seq(1, length(x), by = 64)
  list(
    x = x[index], y = y[index], scale = scale,
    roughness = if (has_converged) roughness[[1]] else NA_real_
  )
}

integrate_trapezoid <- function(x, y) {
  sum(diff(x) * (y[-1] + y[-length(y)])) / 2
}

# The integral of the squared second derivative, where y is positive.
compute_roughness <- function(x, y) {
  slopes <- diff(replace(y, y == 0, NA)) / diff(x)
  sum(diff(slopes)^2 / (diff(x, lag = 2) / 2), na.rm = TRUE)
}

# Mugdadi and Ahmad's (1.3), or NA without a density or a kernel. The roughness
# is in units of `truth$scale`, whose fifth power could overflow.
compute_amise_bandwidth <- function(truth, kernel, log_subset_count) {
  if (is.null(truth) || is.null(kernel)) {
    return(rep(NA_real_, length(log_subset_count)))
  }
  # The estimate from one value is the kernel itself.
  kernel_fit <- ukde(0, bw = 1, kernel = kernel, n = 2^15)
  kernel_roughness <- integrate_trapezoid(kernel_fit$x, kernel_fit$y^2)
  ratio <- kernel_roughness / compute_kernel_sd(kernel)^4 / truth$roughness
  truth$scale * exp((log(ratio) - log_subset_count) / 5)
}

# Integrates on the union of both grids, which resolves both densities.
compute_ise <- function(fit, truth, density) {
  x <- c(fit$x, truth$x)
  error <- c(
    fit$y - evaluate_true_density(density, fit$x), dukde(truth$x, fit) - truth$y
  )
  index <- order(x)
  scale <- truth$scale
  integrate_trapezoid(x[index] / scale, (error[index] * scale)^2) / scale
}
