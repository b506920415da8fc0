# Multivariate populations. Each has `draw(n)`, which returns a matrix, and
# `density(x)`, the true density at the rows of a matrix.

define_normal <- function(mean, covariance) {
  factor <- chol(covariance)
  list(
    draw = function(n) {
      t(mean + crossprod(factor, matrix(rnorm(n * length(mean)), ncol = n)))
    },
    density = function(x) {
      scores <- backsolve(factor, t(x) - mean, transpose = TRUE)
      exp(colSums(dnorm(scores, log = TRUE))) / prod(diag(factor))
    }
  )
}

build_covariance <- function(correlation, sd = c(1, 1)) {
  (correlation + diag(1 - correlation, length(sd))) * outer(sd, sd)
}

define_mixture <- function(weights, ...) {
  components <- list(...)
  list(
    draw = function(n) {
      counts <- rmultinom(1, n, weights)
      do.call(rbind, Map(function(p, k) p$draw(k), components, counts))
    },
    density = function(x) {
      Reduce(`+`, Map(function(p, w) w * p$density(x), components, weights))
    }
  )
}

# A Gaussian copula. Each marginal is a distribution's name and its parameters.
define_copula <- function(correlation, ...) {
  marginals <- list(...)
  sd <- rep(1, length(marginals))
  normal <- define_normal(0 * sd, build_covariance(correlation, sd))
  apply_marginals <- function(prefix, x) {
    vapply(seq_along(marginals), function(k) {
      name <- paste0(prefix, marginals[[k]][[1]])
      do.call(name, c(list(x[, k]), marginals[[k]][-1]))
    }, x[, 1])
  }
  list(
    draw = function(n) apply_marginals("q", pnorm(normal$draw(n))),
    density = function(x) {
      probabilities <- pmin(pmax(apply_marginals("p", x), 1e-300), 1 - 1e-16)
      scores <- qnorm(probabilities)
      ratios <- apply_marginals("d", x) / dnorm(scores)
      normal$density(scores) * apply(ratios, 1, prod)
    }
  )
}

# The first variable is standard normal. Given it, each other one is normal.
define_regression <- function(mean, sd, dimension = 2) {
  list(
    draw = function(n) {
      x <- rnorm(n)
      others <- replicate(dimension - 1, rnorm(n, mean(x), sd(x)))
      cbind(x, others, deparse.level = 0)
    },
    density = function(x) {
      others <- dnorm(x[, -1, drop = FALSE], mean(x[, 1]), sd(x[, 1]))
      dnorm(x[, 1]) * apply(others, 1, prod)
    }
  )
}

# The estimator's constants were chosen on these.
tuning_populations <- list(
  "Independent normal" = define_normal(c(0, 0), diag(2)),
  "Normal, correlation 0.99" = define_normal(c(0, 0), build_covariance(0.99)),
  "Lognormal, correlation 0.7" = define_copula(0.7, "lnorm", "lnorm"),
  "Unit square" = define_copula(0, "unif", "unif"),
  "Exponential and normal" = define_copula(0.5, "exp", "norm"),
  "Two clusters" = define_mixture(
    c(0.6, 0.4), define_normal(c(-1.5, -1), build_covariance(0.3, c(0.6, 0.7))),
    define_normal(c(1.5, 1), build_covariance(-0.4, c(0.5, 0.8)))
  ),
  Cross = define_mixture(
    c(0.5, 0.5), define_normal(c(0, 0), build_covariance(0.9)),
    define_normal(c(0, 0), build_covariance(-0.9))
  ),
  "Three clusters" = define_mixture(
    c(3, 3, 1) / 7, define_normal(c(-1, 0), build_covariance(0.6, c(0.6, 0.7))),
    define_normal(c(1, 1.15), build_covariance(0, c(0.6, 0.7))),
    define_normal(c(1, -1.15), build_covariance(0, c(0.6, 0.7)))
  ),
  Parabola = define_regression(function(x) x^2, function(x) 0.5)
)

# These were added after the constants were fixed.
held_out_populations <- list(
  Ring = list(
    draw = function(n) {
      angle <- runif(n, 0, 2 * pi)
      rnorm(n, 2, 0.3) * cbind(cos(angle), sin(angle))
    },
    density = function(x) {
      radius <- sqrt(rowSums(x^2))
      dnorm(radius, 2, 0.3) / (2 * pi * radius)
    }
  ),
  "Student's t, 3 degrees of freedom" = list(
    draw = function(n) matrix(rnorm(2 * n), n) / sqrt(rchisq(n, 3) / 3),
    density = function(x) (1 + rowSums(x^2) / 3)^-2.5 / (2 * pi)
  ),
  Funnel = define_regression(function(x) 0, function(x) exp(x / 2)),
  "Uniform triangle" = list(
    draw = function(n) t(apply(matrix(runif(2 * n), n), 1, sort)),
    density = function(x) rep(2, nrow(x))
  ),
  "Gamma and beta, with a cluster" = define_mixture(
    c(0.75, 0.25), define_copula(-0.5, list("gamma", 2), list("beta", 2, 4)),
    define_copula(0.4, list("gamma", 40, 8), list("beta", 20, 8))
  )
)

list_higher_populations <- function(dimension) {
  ones <- rep(1, dimension)
  list(
    "Normal, correlation 0.6" = define_normal(
      0 * ones, build_covariance(0.6, ones)
    ),
    "Lognormal, correlation 0.5" = do.call(
      define_copula, c(0.5, as.list(rep("lnorm", dimension)))
    ),
    "Two clusters" = define_mixture(
      c(0.6, 0.4), define_normal(-ones, build_covariance(0.4, 0.7 * ones)),
      define_normal(ones, build_covariance(-0.1, 0.5 * ones))
    ),
    Parabola = define_regression(function(x) x^2, function(x) 0.5, dimension)
  )
}

# The mean L1 error of the default fit and of the kernel estimate with
# `hsel(full = TRUE)`, each over that of the kernel estimate with `ks::Hpi()`.
compare_l1_errors <- function(population, n, sample_count) {
  errors <- replicate(sample_count, {
    x <- population$draw(n)
    points <- population$draw(4000)
    true <- population$density(points)
    peer <- ks::Hpi(x, binned = FALSE)
    bandwidths <- list("adaptive", hsel(x, full = TRUE), peer)
    vapply(bandwidths, function(bw) {
      estimate_l1_error(dukde(points, ukde(x, bw = bw)), true)
    }, 0)
  })
  rowMeans(errors)[1:2] / mean(errors[3, ])
}

# Prints the ratios for each population, and their geometric means.
print_l1_table <- function(title, populations, n, sample_count) {
  print_table_header(
    paste0(title, ", n = ", n, ": L1 error relative to ks with Hpi"),
    "Population", "Default", "`hsel(full = TRUE)`"
  )
  ratios <- vapply(populations, compare_l1_errors, c(0, 0), n, sample_count)
  ratios <- cbind(ratios, "Geometric mean" = exp(rowMeans(log(ratios))))
  for (name in colnames(ratios)) {
    print_table_row(name, sprintf("%.2f", ratios[, name]))
  }
}

# The L1 distance between two densities is twice the mass by which one exceeds
# the other, so draws from the true density estimate it in any dimension.
estimate_l1_error <- function(estimated, true) {
  2 * mean(pmax(0, 1 - estimated / true))
}
