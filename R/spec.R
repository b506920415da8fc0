# A spec is the data and the settings of an estimator, checked and as plain
# data. Rust computes from it, and a fit keeps it for later queries. Its class
# selects the methods for one variable or for several.

# The spec of an ordinary kernel estimate. `atoms` is NULL to detect point
# masses, or their values.
new_spec <- function(data, kernel = new_kernel("gaussian"), method = NULL,
                     estimator = "kernel", g = "sum", label = g, m = 1,
                     replace = FALSE) {
  spec <- list(
    data = data, estimator = estimator, kernel = kernel, method = method, g = g,
    label = label, m = m, replace = replace, unit = data$units[[1]],
    bounds = c(-Inf, Inf), atoms = double(), enumeration = NULL, values = NULL
  )
  class(spec) <- get_spec_class(data)
  spec
}

get_spec_class <- function(data) {
  if (count_variables(data) > 1) "multivariate_spec" else "univariate_spec"
}

count_variables <- function(data) length(data$units)

# `data` is from `check_data()`, and `settings` from `resolve_spec()`.
build_spec <- function(data, settings) {
  spec <- new_spec(
    data, check_kernel(settings$kernel), settings$method, settings$estimator,
    settings$g_name, settings$label, settings$m, settings$replace
  )
  if (!settings$replace && settings$m > 1) check_subset_size(spec, settings)
  complete_spec(spec, settings)
}

check_subset_size <- function(spec, settings) {
  if (spec$m > spec$data$n) {
    abort(
      "`m` is ", describe_value(spec$m), ", but `x` has only ",
      format_count(spec$data$n, "observation"),
      ". Use a smaller `m`, or `replace = TRUE`."
    )
  }
  if (!is.null(settings$weights) || !is.null(spec$data$weights)) {
    abort(
      "`weights` with `m` above 1 need `replace = TRUE`. If they are ",
      "frequencies, pass them as `counts`."
    )
  }
}

# Checks and adds the settings that depend on the number of variables.
complete_spec <- function(spec, settings) UseMethod("complete_spec")

# Runs `spec$method`, and returns `bw` and, if requested, its criterion `curve`.
select_bandwidth <- function(spec, curve = TRUE) UseMethod("select_bandwidth")

# The fit of `spec`, with the `bw`, `adjust` and `grid` of `settings`.
fit_spec <- function(spec, settings) UseMethod("fit_spec")

# The requirement of `spec$method` that `spec` does not meet, or NULL.
find_failed_precondition <- function(spec) UseMethod("find_failed_precondition")

check_bw <- function(bw, spec, name = "bw") {
  dimension <- count_variables(spec$data)
  if (is.object(bw) && length(bw) %in% c(1, dimension)) {
    units <- if (dimension == 1) list(spec$unit) else spec$data$units
    bw <- vapply(seq_len(dimension), function(index) {
      unit <- get_duration_unit(units[[index]])
      rep_len(convert_to_unit(bw, unit, name), dimension)[[index]]
    }, 0)
  }
  rep_len(check_positive(bw, name, c(1, dimension)), dimension)
}

check_bounds <- function(bounds, unit) {
  if (is.null(bounds)) {
    return(c(-Inf, Inf))
  }
  ends <- convert_to_unit(bounds, unit, "bounds")
  if (length(ends) != 2 || anyNA(ends) || ends[[1]] >= ends[[2]]) {
    abort(
      "`bounds` must be a lower and a higher limit, such as c(0, Inf), not ",
      if (length(ends) == 2) toString(ends) else describe_value(bounds), "."
    )
  }
  ends[abs(ends) > 1e305] <- ends[abs(ends) > 1e305] * Inf
  ends
}

check_atoms <- function(atoms, unit) {
  if (is.logical(atoms)) {
    return(if (!check_flag(atoms, "atoms")) double())
  }
  values <- convert_to_unit(atoms, unit, "atoms")
  if (length(values) > 100 || !all(is.finite(values))) {
    abort("`atoms` must be TRUE, FALSE, or at most 100 finite values.")
  }
  values
}

# The effective number of observations.
compute_effective_size <- function(data) {
  if (is.null(data$weights)) {
    return(data$n)
  }
  mass <- data$weights * if (is.null(data$counts)) 1 else data$counts
  sum(mass)^2 / sum(mass * data$weights)
}

check_grid <- function(grid, unit) {
  if (is.null(grid$n) && is.null(grid$from) && is.null(grid$to)) {
    return(list())
  }
  list(
    n = if (is.null(grid$n)) 512 else check_integer(grid$n, "n", high = 1e7),
    from = if (!is.null(grid$from)) check_grid_limit(grid$from, unit, "from"),
    to = if (!is.null(grid$to)) check_grid_limit(grid$to, unit, "to")
  )
}

check_grid_limit <- function(end, unit, name) {
  value <- convert_to_unit(end, unit, name)
  if (length(value) != 1 || !is.finite(value)) {
    abort(
      "`", name, "` must be one finite value, not ", describe_value(end), "."
    )
  }
  value
}
