# A function g of independent draws from a fit, or from an expression.

# The fit of `settings$g` of draws from `source`, whose expression is `steps`.
# One of the two may be NULL.
apply_statistic <- function(source, steps, spec, settings) {
  g <- settings$g_name
  if (is.list(settings$m)) spec$counts <- c(spec$counts, list(settings$m))
  if (g != "function" && identical(settings$m, 1)) {
    if (g %in% c("var", "sd")) {
      abort("`m` must be at least 2 for `g = ", g, "`.")
    }
    # One draw is its own sum, and needs a step only to check `bounds`.
    settings$g_name <- g <- "sum"
    if (is.null(source)) {
      spec$steps <- steps
      spec$bounds <- check_bounds(settings$bounds, spec$unit)
      return(run_steps(list(), steps, spec, settings$grid))
    }
  }
  if (g %in% direct_builtins || !can_restrict_support(steps)) {
    return(fit_statistic(source, steps, spec, settings))
  }
  fit_within_domain(source, steps, spec, settings)
}

fit_statistic <- function(source, steps, spec, settings) {
  statistic <- list(
    g = settings$g_name, count = encode_count(settings$m),
    period_count = if (is.list(settings$m)) settings$m$period_count,
    max_tuple_count = settings$subsets, keeps_atoms = !isFALSE(settings$atoms)
  )
  if (statistic$g == "function") {
    if (is.null(source)) source <- evaluate_steps(steps)
    query <- list(source = encode_source(source), statistic = statistic)
    tuples <- ffi_query_model(list(tuples = query))
    result <- evaluate_tuples(settings, spec$unit, tuples)
    statistic$values <- result$values
    spec["unit"] <- list(result$unit)
  } else if (!is.null(spec$unit) && !identical(settings$m, 1)) {
    spec$unit <- get_builtin_unit(statistic$g, spec$unit)
  }
  spec$bounds <- check_bounds(settings$bounds, spec$unit)
  if (!is.null(settings$bounds)) statistic$bounds <- spec$bounds
  step <- list(list(statistic = statistic))
  spec$steps <- if (!is.null(steps)) c(steps, step)
  if (is.null(source)) {
    run_steps(list(), spec$steps, spec, settings$grid)
  } else {
    run_steps(list(source), step, spec, settings$grid)
  }
}

encode_count <- function(m) {
  if (is.numeric(m)) {
    return(list(fixed = m))
  }
  switch(m$family,
    poisson = list(poisson = m["mean"]),
    negbin = list(negative_binomial = m[c("mean", "variance")]),
    binomial = list(binomial = list(size = m$size, probability = m$prob))
  )
}

# The `values` of a user's g on `tuples`, and their `unit`.
evaluate_tuples <- function(settings, unit, tuples) {
  m <- settings$m
  if (is.numeric(m)) {
    arguments <- matrix(tuples$arguments, m)
    caller <- add_result_unit(wrap_g(settings$g, m, unit), arguments)
    values <- evaluate_g(caller, arguments)
    return(list(values = values, unit = caller$result_unit))
  }
  if (count_required_arguments(settings$g) > 1) {
    abort("`g` must take one vector when `m` is a random count.")
  }
  sizes <- tuples$sizes
  offsets <- cumsum(sizes) - sizes
  values <- double(length(sizes))
  caller <- NULL
  for (indices in split(seq_along(sizes), as.integer(sizes))) {
    size <- sizes[[indices[[1]]]]
    arguments <- rep(offsets[indices], each = size) + seq_len(size)
    arguments <- matrix(tuples$arguments[arguments], size)
    if (is.null(caller)) {
      caller <- list(scalar = settings$g, unit = unit)
      caller <- add_result_unit(caller, arguments)
    }
    values[indices] <- evaluate_g(caller, arguments)
  }
  list(values = values, unit = caller$result_unit)
}

# Smoothing adds values that the data do not have. If g fails on those, or
# leaves `bounds`, X is restricted to the range of the data, and then to the
# observed values.
fit_within_domain <- function(source, steps, spec, settings) {
  try_fit <- function(source, steps) {
    warnings <- list()
    record_warning <- function(condition) {
      if (length(warnings) == 0) warnings <<- list(condition)
      tryInvokeRestart("muffleWarning")
    }
    fit <- tryCatch(
      withCallingHandlers(
        fit_statistic(source, steps, spec, settings),
        warning = record_warning
      ),
      ukde_bad_g = function(error) NULL, ukde_bad_input = function(error) NULL
    )
    if (!is.null(fit)) lapply(warnings, warning)
    fit
  }
  fit <- try_fit(source, steps)
  if (is.null(fit)) {
    spec$domain <- "the range of the data, since `g` is invalid beyond it"
    fit <- try_fit(NULL, map_leaves(steps, restrict_to_range))
  }
  if (is.null(fit)) {
    spec$domain <- "the observed values, since `g` is invalid between them"
    spec$estimator <- "exact"
    steps <- map_leaves(steps, remove_smoothing)
    fit <- fit_statistic(NULL, steps, spec, settings)
  }
  fit
}

can_restrict_support <- function(steps) {
  has_tail <- function(step) !is.null(step$leaf$tail)
  has_smoothing(steps) && !has_user_g(steps) &&
    !any(vapply(steps, has_tail, NA))
}

has_smoothing <- function(steps) {
  is_smoothed <- function(step) {
    !is.null(step$leaf$summary[["continuous"]]) || !is.null(step$leaf$tail)
  }
  any(vapply(steps, is_smoothed, NA))
}

# The values of a user's g hold only for the steps that came before it.
has_user_g <- function(steps) {
  any(vapply(steps, function(step) !is.null(step$statistic$values), NA))
}

map_leaves <- function(steps, transform) {
  lapply(steps, function(step) {
    if (is.null(step$leaf)) step else list(leaf = transform(step$leaf))
  })
}

restrict_to_range <- function(leaf) {
  sample <- leaf$summary[["continuous"]]
  if (!is.null(sample)) leaf$bounds <- c(sample$low, sample$high)
  leaf
}

# The leaf of `bw = 0`: from the rows, or else from their summary.
remove_smoothing <- function(leaf) {
  rows <- attr(leaf, "rows")
  if (!is.null(rows)) {
    return(build_leaf(rows, list(is_smoothed = FALSE, adjust = 1)))
  }
  leaf$tail <- NULL
  summary <- leaf$summary
  sample <- summary[["continuous"]]
  if (!is.null(sample)) {
    points <- sample$points
    values <- pmin(pmax(points$value, sample$low), sample$high)
    values <- c(summary$atom_values, values)
    masses <- points$weight / sum(points$weight) * summary$continuous_fraction
    order <- order(values)
    leaf$summary <- list(
      atom_values = values[order],
      atom_probabilities = c(summary$atom_probabilities, masses)[order],
      atom_counts = c(summary$atom_counts, points$weight)[order],
      continuous_fraction = 0, effective_size = summary$effective_size
    )
  }
  leaf
}
