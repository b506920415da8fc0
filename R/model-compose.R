#' Layers, sums and linear maps of fits
#'
#' `apply_layer()` gives the fit of `min(max(X - attachment, 0), limit)`, with
#' its point masses at 0 and at `limit`. `X` may be one claim or a total.
#' `fit1 + fit2` and `fit1 - fit2` are the sum and the difference of
#' *independent* variables, so `fit + fit` is not `2 * fit`. A fit and a number
#' give a linear map.
#'
#' The result is a fit, so it can be the `x` of [ukde()], and its [mean()] is a
#' stop-loss premium or a limited expected value. Nothing is sampled.
#' Confidence intervals carry through, unless a part is a kernel or ensemble
#' fit. Parts that come from the same data share their estimation error.
#'
#' @param fit A univariate fit.
#' @param attachment Finite number: the deductible, or the start of the layer.
#' @param limit Positive number, or `Inf`: the width of the layer.
#' @param e1,e2 Univariate fits or finite numbers. The operators are `+`, `-`,
#'   and, with a number, `*` and `/`. For a fit of times, a number is in the
#'   unit of the data: days for dates, and seconds for date-times.
#' @return A fit of class `ukde`.
#' @seealso [ukde-claims], [define_count()], [risk()].
#' @examples
#' claim <- ukde(rivers)
#' mean(apply_layer(claim, limit = 1000)) # the limited expected value
#'
#' # A layer of 1,000 in excess of 500 on each claim, then an aggregate
#' # deductible of 2,000.
#' yearly <- define_count("poisson", mean = 10)
#' ceded <- ukde(apply_layer(claim, 500, 1000), sum, yearly)
#' mean(apply_layer(ceded, attachment = 2000))
#'
#' # Two independent portfolios, after 5% inflation.
#' quantile(1.05 * (ceded + ukde(claim, sum, 3)), c(0.5, 0.99))
#' @export
apply_layer <- function(fit, attachment = 0, limit = Inf) {
  fit <- check_univariate_fit(fit, "apply_layer")
  unit <- get_duration_unit(fit$spec$unit)
  attachment <- check_grid_limit(attachment, fit$spec$unit, "attachment")
  width <- convert_to_unit(limit, unit, "limit")
  if (!is_number(width) || width <= 0) {
    abort(
      "`limit` must be one positive number or Inf, not ",
      describe_value(limit), "."
    )
  }
  ends <- format_values(attachment + c(0, width), fit$spec$unit, 7)
  title <- if (is.finite(width)) {
    paste("the layer from", ends[[1]], "to", ends[[2]])
  } else {
    paste("the excess over", ends[[1]])
  }
  step <- list(layer = list(attachment = attachment, limit = width))
  compose_fits(list(fit), step, paste(title, "of", format_source(fit)), unit)
}

#' @rdname apply_layer
#' @export
Ops.ukde <- function(e1, e2) {
  operator <- .Generic # nolint: object_usage_linter.
  if (!operator %in% c("+", "-", "*", "/")) {
    abort(
      "`", operator, "` is not defined for fits. Use `+`, `-`, `*` or `/`; ",
      "for a probability, use `pukde()`."
    )
  }
  if (missing(e2)) {
    return(multiply_fit(e1, if (operator == "-") -1 else 1, "*"))
  }
  is_fit <- c(inherits(e1, "ukde"), inherits(e2, "ukde"))
  if (operator %in% c("+", "-")) {
    add <- if (all(is_fit)) add_fits else shift_fit
    return(add(e1, e2, operator))
  }
  if (all(is_fit) || operator == "/" && is_fit[[2]]) {
    abort(
      "`", operator, "` needs a number", if (operator == "/") " on its right",
      ". For a function of draws, use `ukde(fit, g, m)`."
    )
  }
  if (is_fit[[1]]) {
    multiply_fit(e1, e2, operator)
  } else {
    multiply_fit(e2, e1, operator)
  }
}

multiply_fit <- function(fit, factor, operator) {
  fit <- check_univariate_fit(fit, operator)
  factor <- check_operand(factor, operator)
  if (operator == "/" && factor == 0) abort("A fit cannot be divided by 0.")
  if (is_time_point(fit$spec$unit)) abort_time_operator(operator, fit)
  slope <- if (operator == "/") 1 / factor else factor
  title <- paste(format_operand(fit), operator, format_number(factor, 7))
  map_linear(fit, slope, 0, title, fit$spec$unit)
}

shift_fit <- function(e1, e2, operator) {
  is_left <- inherits(e1, "ukde")
  fit <- check_univariate_fit(if (is_left) e1 else e2, operator)
  unit <- get_duration_unit(fit$spec$unit)
  shift <- check_operand(if (is_left) e2 else e1, operator)
  sign <- if (operator == "-") -1 else 1
  slope <- if (is_left) 1 else sign
  if (slope < 0 && is_time_point(fit$spec$unit)) abort_time_operator("-", fit)
  terms <- c(format_operand(fit), format_values(shift, unit, 7))
  if (!is_left) terms <- rev(terms)
  title <- paste(terms[[1]], operator, terms[[2]])
  map_linear(fit, slope, shift * sign * slope, title, fit$spec$unit)
}

add_fits <- function(e1, e2, operator) {
  fits <- lapply(list(e1, e2), check_univariate_fit, operator)
  title <- paste(format_operand(fits[[1]]), operator, format_operand(fits[[2]]))
  if (operator == "+" && is_time_point(fits[[2]]$spec$unit)) fits <- rev(fits)
  unit <- get_sum_unit(fits, operator)
  other <- get_duration_unit(fits[[2]]$spec$unit)
  slope <- set_unit(if (operator == "-") -1 else 1, other)
  slope <- convert_to_unit(slope, get_duration_unit(unit), operator)
  if (slope != 1) fits[[2]] <- map_linear(fits[[2]], slope, 0, "", unit)
  compose_fits(fits, list(add = list()), title, unit)
}

get_sum_unit <- function(fits, operator) {
  unit <- fits[[1]]$spec$unit
  other <- fits[[2]]$spec$unit
  if (!is_time_point(other) && is.null(other) == is.null(unit)) {
    return(unit)
  }
  if (operator == "+" || !identical(other$class, unit$class)) {
    abort_time_operator(operator, fits[[if (is.null(other)) 1 else 2]])
  }
  get_duration_unit(unit)
}

map_linear <- function(fit, slope, intercept, title, unit) {
  step <- list(linear = list(slope = slope, intercept = intercept))
  compose_fits(list(fit), step, title, unit)
}

check_operand <- function(value, operator) {
  if (!is_number(value) || !is.finite(value)) {
    abort(
      "The other operand of `", operator, "` must be one finite number, not ",
      describe_value(value), "."
    )
  }
  as.double(value)
}

is_time_point <- function(unit) {
  !is.null(unit) && !identical(unit$class, "difftime")
}

abort_time_operator <- function(operator, fit) {
  abort(
    "`", operator, "` has no meaning for these operands, of which one is a ",
    "fit of class ", fit$spec$unit$class[[1]], "."
  )
}

#' @export
fit_input.ukde <- function(x, settings) { # nolint: object_name_linter.
  x <- check_univariate_fit(x, "ukde", "x")
  is_given <- c(
    bw = settings$estimator == "kernel", adjust = settings$adjust != 1,
    atoms = !isTRUE(settings$atoms),
    lengths(settings[c("weights", "counts", "pareto_threshold")]) > 0
  )
  if (any(is_given)) {
    abort(
      "`", names(which(is_given))[[1]], "` does not apply when `x` is a fit. ",
      "Give it in the call that makes `x`."
    )
  }
  spec <- merge_specs(list(x), format_source(x), x$spec$unit)
  spec[c("g", "label", "m")] <- settings[c("g_name", "label", "m")]
  if (spec$g == "function" || !identical(spec$m, 1)) {
    draws <- if (is.list(spec$m)) "N draws" else format_count(spec$m, "draw")
    spec$title <- paste(format_g(spec), "of", draws, "of", format_source(x))
  }
  apply_statistic(x, spec$steps, spec, settings)
}

max_step_count <- 1e4

compose_fits <- function(fits, step, title, unit) {
  spec <- merge_specs(fits, title, unit)
  if (length(spec$steps) >= max_step_count) {
    abort(
      "A fit can be composed of at most 10,000 operations. For the sum of ",
      "many copies, use `ukde(fit, sum, m)`.",
      kind = "limit"
    )
  }
  if (!is.null(spec$steps)) spec$steps <- c(spec$steps, list(step))
  run_steps(fits, list(step), spec)
}

# The spec of a function of `fits`. It has no `steps` if one of them has none.
merge_specs <- function(fits, title, unit) {
  specs <- lapply(fits, `[[`, "spec")
  steps <- lapply(specs, `[[`, "steps")
  data <- specs[[1]]$data
  data$weighted <- get_metadata(specs[[1]])$weighted
  kept <- c("units", if (length(fits) == 1) c("n", "weighted", "censoring"))
  estimators <- unique(vapply(specs, `[[`, "", "estimator"))
  has_steps <- all(lengths(steps) > 0)
  is_uniform <- has_steps && length(estimators) == 1
  spec <- list(
    data = data[names(data) %in% kept], g = "sum", label = "sum", m = 1,
    estimator = if (is_uniform) estimators else "composite", replace = TRUE,
    counts = unique(do.call(c, lapply(specs, `[[`, "counts"))),
    unit = unit, steps = if (has_steps) do.call(c, steps),
    title = if (nchar(title) <= 200) title else "a function of several fits"
  )
  class(spec) <- "model_spec"
  spec
}

# What a fit is the distribution of, as a noun phrase.
format_source <- function(fit) {
  metadata <- get_metadata(fit$spec)
  is_unnamed <- is_identity(metadata) && is.null(metadata$variable)
  if (is_unnamed) "x" else format_statistic(metadata)
}

format_operand <- function(fit) {
  text <- format_source(fit)
  if (grepl(" ", text, fixed = TRUE)) paste0("(", text, ")") else text
}
