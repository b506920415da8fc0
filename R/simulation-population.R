# A population has a `name`, a `sampler` of X, and the true `density` of the
# value of g, which is NULL if it is unknown.

list_distributions <- function() {
  list(
    normal = list(
      sampler = stats::rnorm, density = stats::dnorm, cdf = stats::pnorm,
      sum_density = function(t, m) stats::dnorm(t, sd = sqrt(m))
    ),
    exponential = list(
      sampler = stats::rexp, density = stats::dexp, cdf = stats::pexp,
      sum_density = function(t, m) stats::dgamma(t, shape = m)
    ),
    cauchy = list(
      sampler = stats::rcauchy, density = stats::dcauchy, cdf = stats::pcauchy,
      sum_density = function(t, m) stats::dcauchy(t, scale = m)
    )
  )
}

check_population <- function(population, metadata) {
  if (is.character(population)) {
    name <- check_choice(population, "population", names(list_distributions()))
    distribution <- list_distributions()[[name]]
    return(list(
      name = name, sampler = distribution$sampler,
      density = get_statistic_density(distribution, metadata$g, metadata$m)
    ))
  }
  fields <- if (is.function(population)) list(population) else population
  fields <- if (is.list(fields) && length(fields) %in% 1:2) {
    match_population_fields(fields)
  }
  is_density_valid <- is.null(fields$density) || is.function(fields$density)
  if (!is_density_valid || !is.function(fields$sampler)) {
    abort(
      "`population` must be a name, a function that draws a sample, or a list ",
      "of the functions `sampler` and `density`; not ",
      describe_value(population), "."
    )
  }
  c(list(name = "user-defined"), fields)
}

# Matches by name and then by position, as for arguments. NULL if that fails.
match_population_fields <- function(fields) {
  name_fields <- function(sampler = NULL, density = NULL) {
    list(sampler = sampler, density = density)
  }
  tryCatch(do.call(name_fields, fields, quote = TRUE), error = function(e) NULL)
}

get_statistic_density <- function(distribution, g, m) {
  if (m == 1 && g != "function") {
    return(distribution$density)
  }
  get_order_density <- function(rank) {
    function(t) {
      stats::dbeta(distribution$cdf(t), rank, m - rank + 1) *
        distribution$density(t)
    }
  }
  switch(g,
    sum = function(t) distribution$sum_density(t, m),
    mean = function(t) m * distribution$sum_density(m * t, m),
    max = get_order_density(m),
    min = get_order_density(1),
    median = if (m %% 2 == 1) get_order_density((m + 1) / 2)
  )
}

draw_sample <- function(sampler, n) {
  call_population(sampler, n, "sampler", n, "finite", is.finite)
}

evaluate_true_density <- function(density, points) {
  y <- call_population(
    density, points, "density", length(points),
    "non-negative", function(y) !is.na(y) & y >= 0
  )
  # A pole at a quadrature node has measure zero.
  replace(y, y == Inf, 0)
}

# `f(argument)`, which must be `count` numbers that satisfy `is_valid`.
call_population <- function(f, argument, field, count, expected, is_valid) {
  prefix <- paste0("The ", field, " of `population`")
  values <- tryCatch(f(argument), error = function(e) {
    rethrow_timeout(e)
    abort(prefix, " failed: ", conditionMessage(e))
  })
  if (!is.numeric(values) || length(values) != count) {
    abort(
      prefix, " must return ", format_count(count, "number"), ", not ",
      describe_value(values), "."
    )
  }
  invalid <- values[!is_valid(values)]
  if (length(invalid) > 0) {
    abort(
      prefix, " must return ", expected, " numbers, not ", invalid[[1]], "."
    )
  }
  as.double(values)
}
