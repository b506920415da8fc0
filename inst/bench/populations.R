# Populations with known densities, and the errors of estimates against them.

# `edges` are the finite ends of the support, where the density may jump.
define_population <- function(family, ..., edges = double()) {
  list(
    draw = function(n) match.fun(paste0("r", family))(n, ...),
    density = function(x) match.fun(paste0("d", family))(x, ...),
    edges = edges
  )
}

define_by_inversion <- function(quantile, density, edges = double()) {
  list(draw = function(n) quantile(runif(n)), density = density, edges = edges)
}

mix_populations <- function(weights, components) {
  weights <- weights / sum(weights)
  list(
    draw = function(n) {
      counts <- rmultinom(1, n, weights)
      sample(unlist(Map(function(p, k) p$draw(k), components, counts)))
    },
    density = function(x) {
      Reduce(`+`, Map(function(p, w) w * p$density(x), components, weights))
    },
    edges = unique(unlist(lapply(components, `[[`, "edges")))
  )
}

mix_normals <- function(weights, mean, sd) {
  components <- Map(define_population, "norm", mean, sd, USE.NAMES = FALSE)
  mix_populations(rep_len(weights, length(components)), components)
}

define_pareto <- function(shape, minimum) {
  define_by_inversion(
    function(p) p^(-1 / shape) - 1 + minimum,
    function(x) (x >= minimum) * shape / (abs(x - minimum) + 1)^(shape + 1),
    minimum
  )
}

# The constants of the adaptive estimator were chosen on these. The first ten
# are Marron and Wand's (1992).
tuning_populations <- list(
  "normal" = mix_normals(1, 0, 1),
  "skewed" = mix_normals(c(1, 1, 3) / 5, c(0, 6, 13) / 12, c(9, 6, 5) / 9),
  "strongly skewed" = mix_normals(1, 3 * ((2 / 3)^(0:7) - 1), (2 / 3)^(0:7)),
  "kurtotic" = mix_normals(c(2, 1) / 3, 0, c(1, 0.1)),
  "outlier" = mix_normals(c(0.1, 0.9), 0, c(1, 0.1)),
  "bimodal" = mix_normals(0.5, c(-1, 1), 2 / 3),
  "separated bimodal" = mix_normals(0.5, c(-1.5, 1.5), 0.5),
  "skewed bimodal" = mix_normals(c(3, 1) / 4, c(0, 1.5), c(1, 1 / 3)),
  "trimodal" = mix_normals(c(9, 9, 2), c(-1.2, 1.2, 0), c(0.6, 0.6, 0.25)),
  "claw" = mix_normals(
    c(0.5, rep(0.1, 5)), c(0, 0:4 / 2 - 1), c(1, rep(0.1, 5))
  ),
  "exponential" = define_population("exp", edges = 0),
  "gamma(2)" = define_population("gamma", 2, edges = 0),
  "lognormal(0, 1)" = define_population("lnorm", edges = 0),
  "lognormal(0, 2)" = define_population("lnorm", 0, 2, edges = 0),
  "Weibull(1.5)" = define_population("weibull", 1.5, edges = 0),
  "Pareto(1.5)" = define_pareto(1.5, 1),
  "Lomax(2)" = define_pareto(2, 0),
  "two lognormals" = mix_populations(c(0.7, 0.3), list(
    define_population("lnorm", 0, 0.5, edges = 0),
    define_population("lnorm", 2.2, 0.6)
  )),
  "uniform" = define_population("unif", edges = 0:1),
  "beta(2, 5)" = define_population("beta", 2, 5, edges = 0:1),
  "triangular" = define_by_inversion(
    function(p) sign(p - 0.5) * (1 - sqrt(2 * pmin(p, 1 - p))),
    function(x) pmax(1 - abs(x), 0), c(-1, 1)
  ),
  "Laplace" = define_by_inversion(
    function(p) sign(0.5 - p) * log(2 * pmin(p, 1 - p)),
    function(x) exp(-abs(x)) / 2
  ),
  "t(3)" = define_population("t", 3),
  "Cauchy" = define_population("cauchy")
)

# These were added after the constants were fixed.
held_out_populations <- list(
  "logistic" = define_population("logis"),
  "Gumbel" = define_by_inversion(
    function(p) -log(-log(p)), function(x) exp(-x - exp(-x))
  ),
  "t(6)" = define_population("t", 6),
  "half-normal" = define_by_inversion(
    function(p) qnorm(0.5 + p / 2), function(x) 2 * (x >= 0) * dnorm(x), 0
  ),
  "gamma(5)" = define_population("gamma", 5, edges = 0),
  "Weibull(0.8)" = define_population("weibull", 0.8, edges = 0),
  "F(5, 10)" = define_population("f", 5, 10, edges = 0),
  "lognormal truncated at 3" = define_by_inversion(
    function(p) qlnorm(p * plnorm(3)),
    function(x) (x <= 3) * dlnorm(x) / plnorm(3), c(0, 3)
  ),
  "beta(2, 2)" = define_population("beta", 2, 2, edges = 0:1),
  "beta(5, 1)" = define_population("beta", 5, 1, edges = 0:1),
  "exponential and normal" = mix_populations(c(0.6, 0.4), list(
    define_population("exp", edges = 0), define_population("norm", 6)
  )),
  "three unequal clusters" = mix_normals(
    c(0.5, 0.3, 0.2), c(0, 5, 8), c(1, 0.4, 0.8)
  ),
  "asymmetric claw" = mix_normals(
    c(0.5, 2^(3:-1) / 31), c(0, -2:2 + 0.5), c(1, 2^(2:-2) / 10)
  )
)

# Nodes that resolve the population's bulk, tails and edges.
build_error_grid <- function(population) {
  quantiles <- quantile(population$draw(2e4), 0:600 / 600, names = FALSE)
  spread <- quantiles[[451]] - quantiles[[151]]
  offsets <- spread * 10^seq(-7, 0, length.out = 100)
  sort(unique(c(
    quantiles, quantiles[[301]] + spread * sinh(seq(-10, 10, 0.0125)) / 2,
    outer(c(-offsets, offsets), population$edges, `+`)
  )))
}

# The integrated squared and absolute errors of the density function `estimate`.
integrate_errors <- function(estimate, population, grid) {
  error <- estimate(grid) - population$density(grid)
  weights <- (c(diff(grid), 0) + c(0, diff(grid))) / 2
  c(ise = sum(weights * error^2), l1 = sum(weights * abs(error)))
}
