# A fit of every kind, and every answer that a fit gives.

# Calls on `x`, which has a point mass at zero, and `xy`, with three columns.
fit_calls <- alist(
  adaptive = ukde(x),
  adaptive_sum = ukde(x, sum, 3),
  adaptive_own = ukde(x, function(a, b) a - b / 2, subsets = 2000),
  exact = ukde(round(x), sum, 2, bw = 0),
  compound = ukde(apply_layer(ukde(x), 1, 2), sum, define_count("poisson", 3)),
  plain = ukde(x, bw = "plugin", atoms = FALSE),
  bounded = ukde(x, kernel = "epanechnikov", bounds = c(0, Inf)),
  weighted = ukde(x, bw = "contrast", weights = 1 + seq_along(x) %% 3),
  dates = ukde(.Date(18000 + 30 * x), mean, 2, "plugin"),
  sum = ukde(x, sum, 3, "plugin"),
  replaced = ukde(x, sum, 12, "plugin", replace = TRUE),
  max = ukde(x, max, 3, "plugin"),
  listed = ukde(x, sd, 2, "plugin"),
  own = ukde(x, function(a, b) a - b / 2, bw = "plugin"),
  sampled = ukde(x, var, 6, "plugin", subsets = 20 * length(x)),
  layer = ukde(apply_layer(ukde(x), 1, 2), sum, define_count(c(2, 9, 4))),
  pareto = ukde(x, max, 3, pareto_threshold = 1),
  exact = ukde(x, function(a, b) a - b / 2, bw = 0),
  tuples = ukde(x, sd, 3, subsets = 1000),
  boost = boost_kde(x),
  bag = bag_kde(x, 3),
  stack = stack_kde(x),
  two_columns = ukde(xy[, 1:2], bw = "plugin", n = 8),
  three_columns = ukde(xy, bw = "plugin"),
  adaptive_two = ukde(xy[, 1:2], n = 8),
  full_two = ukde(xy[, 1:2], bw = hsel(xy[, 1:2], full = TRUE), n = 8),
  distances = ukde(xy, dist, 2, subsets = 2000),
  boost_two = boost_kde(xy[, 1:2], n = 8),
  boost_three = boost_kde(xy, steps = 2, bw = 1),
  bag_two = bag_kde(xy[, 1:2], 3, n = 8),
  stack_two = stack_kde(xy[, 1:2], n = 8)
)

make_fit <- function(call, n) {
  set.seed(1)
  eval(call, list(
    x = sample(c(rep(0, n / 2), rgamma(n / 2, 2))),
    xy = cbind(a = rnorm(n), b = rgamma(n, 2), c = runif(n))
  ))
}

# `at` is a vector or matrix of points; `draws` is how many values to draw.
run_queries <- function(fit, at, draws = 0) {
  answers <- list(density = dukde(at, fit), log = dukde(at, fit, log = TRUE))
  if (!inherits(fit, c("ukde_boost", "ukde_bag", "ukde_stack"))) {
    answers$se <- predict(fit, head(at, 200), interval = "confidence")$se
  }
  if (!is.matrix(at)) {
    answers$tail <- pukde(at, fit, lower.tail = FALSE)
    answers$quantile <- qukde(ppoints(length(at)), fit)
    if (!inherits(fit, "ukde_model")) {
      answers$risk <- as.list(risk(fit, 0.2, FALSE))[c("VaR", "TVaR")]
    }
    answers$smoothed <- as.list(risk(fit, 0.2, TRUE))[c("VaR", "TVaR")]
  }
  if (draws > 0) {
    set.seed(1)
    answers$draws <- rukde(draws, fit)
  }
  answers
}

draw_query_points <- function(fit, count) {
  set.seed(1)
  rukde(count, fit)
}
