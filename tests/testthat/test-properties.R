# What must hold for any data. The core sorts up to 2048 values and bins more,
# so each property is tried on both sides.

populations <- list(
  skewed = function(n) rgamma(n, 2),
  bimodal = function(n) rnorm(n, sample(c(-2, 2), n, TRUE)),
  heavy = function(n) rt(n, 2),
  rounded = function(n) round(rnorm(n, 0, 8)),
  inflated = function(n) rlnorm(n) * (runif(n) > 0.4)
)

# nolint start: object_usage_linter.
# `members` is how many times a shift of the data shifts g.
expect_properties <- function(f, x, members = 1, reflected = f) {
  force(x)
  shuffled <- sample(x)
  fit <- f(x)
  expect_valid_fit(fit)
  expect_equivariant(f(shuffled), fit)
  expect_equivariant(f(x + 1024), fit, shift = 1024 * members)
  for (scale in c(1e-200, 1e200)) expect_equivariant(f(scale * x), fit, scale)
  expect_equivariant(reflected(-x), fit, -1)
}

test_properties <- function(title, f, ..., sizes = c(60, 2500),
                            kinds = names(populations)) {
  for (n in sizes) {
    description <- paste(title, "at n =", n)
    test_each(description, populations[kinds], function(draw, name) {
      expect_properties(f, draw(n), ...)
    })
  }
}
# nolint end

for (method in names(method_titles)) {
  test_properties(method, wrap_with_seed(ukde, bw = method))
}

# Cross-validation has no minimum where most of g's values are tied.
list_statistics <- function(method) {
  names(populations)[if (method %in% c("lscv", "ucv")) 1:3 else TRUE]
}

for (method in c("plugin", "lscv", "ucv", "contrast", "amise", "normal")) {
  test_properties(
    paste(method, "for sums"),
    wrap_with_seed(ukde, g = sum, m = 3, bw = method),
    members = 3, kinds = list_statistics(method)
  )
}

for (method in c("plugin", "contrast", "amise")) {
  test_properties(
    paste(method, "for maxima"),
    wrap_with_seed(ukde, g = max, m = 3, bw = method),
    reflected = wrap_with_seed(ukde, g = min, m = 3, bw = method)
  )
}

for (method in c("plugin", "lscv", "ucv", "contrast", "amise")) {
  test_properties(
    paste(method, "for a listed g"),
    wrap_with_seed(ukde, g = median, m = 2, bw = method),
    sizes = 60, kinds = list_statistics(method)
  )
}

test_properties(
  "a compact kernel", wrap_with_seed(ukde, kernel = "epanechnikov")
)
test_properties("boosting", estimators$boost)
test_properties("stacking", estimators$stack, kinds = c("heavy", "inflated"))

for (n in c(60, 2500)) {
  methods <- setNames(nm = c("plugin", "lscv", "amise", "normal"))
  test_each(paste("columns at n =", n), methods, function(method, name) {
    x <- cbind(rgamma(n, 2), rt(n, 3), rnorm(n))[, seq_len(2 + (n < 100))]
    select <- function(x) as.double(hsel(x, method = method))
    bw <- select(x)
    expect_near(select(x[sample(n), ]) / bw, 1, 1e-6)
    expect_near(select(x + 1024) / bw, 1, 1e-6)
    for (scale in c(1e-200, 1e200, -1)) {
      expect_near(select(scale * x) / abs(scale) / bw, 1, 1e-6)
    }
  })
}
