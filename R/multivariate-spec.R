# The methods of a spec of several variables.

# nolint start: object_name_linter, object_length_linter. Internal S3 methods.

#' @export
complete_spec.multivariate_spec <- function(spec, settings) {
  if (!is.null(spec$method)) check_preconditions(spec)
  if (spec$estimator == "exact") {
    abort("`bw = 0` needs one variable, or a `g` that returns one number.")
  }
  if (!is.null(settings$pareto_threshold)) {
    abort("`pareto_threshold` needs `x` to have one column.")
  }
  bounds <- check_variable_bounds(settings$bounds, spec$data)
  if (spec$estimator == "kernel" && any(is.finite(bounds))) {
    abort(
      "`bounds` for several variables needs the default, `bw = \"adaptive\"`."
    )
  }
  check_no_atoms(settings$atoms)
  spec
}

#' @export
select_bandwidth.multivariate_spec <- function(spec, curve = TRUE) {
  check_variation(spec$data)
  query <- list(kernel = spec$kernel, method = spec$method, curve = curve)
  selection <- ffi_query_multivariate(spec$data, list(bandwidth = query))
  names(selection$bw) <- spec$data$names
  selection
}

#' @export
fit_spec.multivariate_spec <- function(spec, settings) {
  bw <- settings$bw
  fields <- if (spec$estimator == "adaptive") {
    fit_joint_adaptive(spec$data, settings)
  } else if (is.matrix(bw) && min(dim(bw)) > 1) {
    bw <- check_bandwidth_matrix(bw, spec) * settings$adjust^2
    list(bw = bw, estimate = list(full = bw))
  } else {
    bw <- if (is.null(spec$method)) {
      check_bw(bw, spec)
    } else {
      select_bandwidth(spec, curve = FALSE)$bw
    }
    component <- new_component(spec$kernel, bw * settings$adjust)
    list(bw = component$bw, estimate = list(kernels = list(component)))
  }
  new_multivariate_fit(fields, spec, settings$grid)
}

#' @export
find_failed_precondition.multivariate_spec <- function(spec) {
  if (!spec$method %in% c("lscv", "amise", "normal")) "`x` to have one column"
}

# nolint end

fit_joint_adaptive <- function(data, settings) {
  check_variation(data)
  smoothing <- list(
    bounds = check_variable_bounds(settings$bounds, data),
    adjust = settings$adjust
  )
  result <- ffi_query_multivariate(data, list(adaptive = smoothing))
  list(
    bw = result$bw, estimate = result["adaptive"], smoothing = smoothing,
    dispersion = result$dispersion
  )
}

select_matrix <- function(spec) {
  if (!is_multivariate(spec)) {
    abort("`full = TRUE` needs `x` to have several columns, and no `g`.")
  }
  if (spec$method != "plugin" || !is_standard_gaussian(spec$kernel)) {
    abort("`full = TRUE` needs the default `method` and `kernel`.")
  }
  data <- spec$data
  check_variation(data)
  selection <- ffi_query_multivariate(data, "bandwidth_matrix")
  dim(selection$bw) <- rep(ncol(data$x), 2)
  if (!is.null(data$names)) dimnames(selection$bw) <- rep(list(data$names), 2)
  selection
}
