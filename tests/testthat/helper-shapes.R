# Generators of samples of size `n` that are skewed, heavy-tailed, clustered,
# rounded or heaped.

heap_values <- function(x, step, fraction) {
  is_heaped <- runif(length(x)) < fraction
  x[is_heaped] <- step * round(x[is_heaped] / step)
  x
}

draw_normal_mixture <- function(n, means, sds, weights = NULL) {
  component <- sample(length(means), n, TRUE, weights)
  rnorm(n, means[component], sds[component])
}

shape_generators <- list(
  normal = function(n) rnorm(n),
  uniform = function(n) runif(n),
  beta = function(n) rbeta(n, 2, 5),
  exponential = function(n) rexp(n),
  gamma_pole = function(n) rgamma(n, 0.5),
  lognormal = function(n) rlnorm(n),
  wide_lognormal = function(n) rlnorm(n, 5, 2),
  pareto = function(n) runif(n)^(-1 / 1.5),
  student = function(n) rt(n, 3),
  cauchy = function(n) rcauchy(n, 100),
  bimodal = function(n) draw_normal_mixture(n, c(0, 4), c(1, 1)),
  peaked = function(n) draw_normal_mixture(n, c(0, 0), c(1, 0.1), 2:1),
  far_clusters = function(n) draw_normal_mixture(n, c(0, 1e3), c(1, 1)),
  three_clusters = function(n) {
    draw_normal_mixture(n, c(0, 30, 100), c(1, 2, 1))
  },
  outlier = function(n) c(rnorm(n - 1), 1e4),
  integers = function(n) round(rnorm(n, 40, 12)),
  tenths = function(n) round(rgamma(n, 3), 1),
  cents = function(n) round(rlnorm(n, 7, 1), 2),
  two_digits = function(n) signif(rlnorm(n, 1, 0.7), 2),
  log_counts = function(n) log(1 + rnbinom(n, 4, mu = 40)),
  heaped = function(n) heap_values(rnorm(n, 75, 12), 5, 1 / 3),
  heaped_integers = function(n) heap_values(round(rnorm(n, 40, 12)), 5, 0.4),
  repeated = function(n) rep(rnorm(n), 1 + rgeom(n, 0.44))[seq_len(n)]
)

to_float32 <- function(x) {
  readBin(writeBin(x, raw(), size = 4), "double", length(x), size = 4)
}

# Changes to a sample `x` with bandwidth `h` that carry almost no information.
perturbations <- list(
  drop = function(x, h) x[-sample(length(x), 1)],
  jitter = function(x, h) x + runif(length(x), -1e-9, 1e-9),
  float32 = function(x, h) to_float32(x),
  round = function(x, h) round(x, 2 - floor(log10(h) + 0.5)),
  duplicate = function(x, h) c(x, sample(x, length(x) / 5))
)
