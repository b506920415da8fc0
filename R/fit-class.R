# The object that every estimator returns, and the operations that differ
# between its kinds.

# `fields` has the grid, `bw` and `density`, and may have `atoms` and `error`.
new_ukde <- function(fields, spec, class = NULL) {
  atoms <- fields[["atoms"]]
  if (is.null(atoms)) atoms <- list(value = double(), mass = double())
  if (!is.null(spec$unit) && !"ukde_columns" %in% class) {
    fields$x <- set_unit(fields$x, spec$unit)
    atoms$value <- set_unit(atoms$value, spec$unit)
  }
  attributes(atoms) <- list(
    names = c("value", "mass"), class = "data.frame",
    row.names = .set_row_names(length(atoms$mass))
  )
  fields$atoms <- atoms
  if (is.null(fields[["error"]])) fields$error <- 0
  fields$spec <- spec
  fields$format <- fit_format
  class(fields) <- c(class, "ukde")
  fields
}

# Returns the fit in the current format. Callers must use the result.
check_fit <- function(fit, name = "fit") {
  if (missing(fit)) abort("`", name, "` is missing.")
  if (inherits(fit, "ukde_groups")) {
    abort(
      "`", name, "` has a fit for each group. Select one, as in `", name,
      "[[1]]`, or use `lapply()`."
    )
  }
  if (!inherits(fit, "ukde") || !is.list(fit) || !is_number(fit$format)) {
    abort(
      "`", name, "` must be a fit from `ukde()`, `boost_kde()`, `bag_kde()` ",
      "or `stack_kde()`, not ", describe_value(fit), "."
    )
  }
  if (fit$format == fit_format) fit else migrate_fit(fit, name)
}

# `object` is a fit or a spec.
is_multivariate <- function(object) {
  inherits(object, c("ukde_columns", "multivariate_spec"))
}

check_univariate_fit <- function(fit, caller, name = "fit") {
  fit <- check_fit(fit, name)
  if (is_multivariate(fit)) {
    abort(
      "`", caller, "()` needs `", name, "` to have one column, not ",
      count_variables(fit$spec$data), "."
    )
  }
  fit
}

# `f` of the values that are not missing, in the shape that they came in.
apply_elementwise <- function(given, values, f) {
  if (anyNA(values)) {
    known <- !is.na(values)
    values[known] <- f(values[known])
  } else {
    values <- f(values)
  }
  if (!is.null(attributes(given)) && !is.list(given)) {
    dim(values) <- dim(given)
    dimnames(values) <- dimnames(given)
    names(values) <- names(given)
  }
  values
}

# Points at which to evaluate a univariate fit, as numbers.
check_evaluation_points <- function(x, fit, name) {
  if (is.data.frame(x)) {
    expected <- fit$spec$data$names
    if (length(x) > 1 && !isTRUE(expected %in% names(x))) {
      abort("`", name, "` has ", length(x), " columns, but the fit has one.")
    }
    x <- if (length(x) > 1) x[[expected]] else if (length(x) == 1) x[[1]]
  }
  convert_to_unit(x, fit$spec$unit, name)
}

evaluate_density <- function(fit, x, log) UseMethod("evaluate_density")

#' @export
evaluate_density.ukde <- function(fit, x, log) {
  apply_elementwise(x, check_evaluation_points(x, fit, "x"), function(points) {
    if (!is_discrete(fit)) {
      return(query_on_scale(fit, "density", points, log))
    }
    mass <- ffi_query_density(fit, "mass", points)
    if (log) log(mass) else mass
  })
}

# Whether a univariate fit has only point masses.
is_discrete <- function(fit) identical(names(fit$density), "atoms")

draw_samples <- function(fit, n) UseMethod("draw_samples")

#' @export
draw_samples.ukde <- function(fit, n) {
  query <- list(draw = list(count = n, seed = draw_seed()))
  set_unit(ffi_query_density(fit, query), fit$spec$unit)
}

compute_se <- function(fit, x) UseMethod("compute_se")

#' @export
compute_se.ukde <- function(fit, x) {
  spec <- fit$spec
  if (spec$data$n < 2 || !spec$replace && spec$m >= spec$data$n) {
    abort("An `interval` needs more observations than `m`.")
  }
  at <- check_evaluation_points(x, fit, "newdata")
  apply_elementwise(NULL, at, function(at) {
    query <- list(standard_errors = list(bw = fit$bw, points = at))
    ffi_query_kernel(spec, query)
  })
}
