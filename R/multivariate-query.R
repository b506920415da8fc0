# Queries of a fit of several variables.

# nolint start: object_name_linter, object_length_linter. Internal S3 methods.

#' @export
evaluate_density.ukde_columns <- function(fit, x, log = FALSE) {
  evaluate_at_points(fit$spec$data, x, if (log) -Inf else 0, function(points) {
    query <- if (log) list(log_density = points) else list(density = points)
    ffi_query_estimate(fit, query)
  })
}

#' @export
compute_se.ukde_columns <- function(fit, x) {
  data <- fit$spec$data
  if (data$n < 2) abort("An interval needs a fit to at least 2 observations.")
  evaluate_at_points(data, x, 0, function(points) {
    if (fit$spec$estimator == "kernel") {
      return(ffi_query_estimate(fit, list(standard_errors = points)))
    }
    query <- c(fit[c("smoothing", "dispersion")], list(points = points))
    ffi_query_multivariate(data, list(adaptive_errors = query))
  })
}

#' @export
draw_samples.ukde_columns <- function(fit, n) {
  data <- fit$spec$data
  draws <- ffi_draw_rows(fit, n, draw_seed())
  if (any(lengths(data$units) > 0)) {
    return(build_data_frame(draws, data))
  }
  colnames(draws) <- data$names
  draws
}

#' @export
list_modes.ukde_columns <- function(fit) {
  modes <- ffi_query_estimate(fit, "modes")
  points <- matrix(modes$points, length(modes$density))
  build_density_frame(points, modes$density, fit$spec$data)
}

#' @export
list_hdr.ukde_columns <- function(fit, level) {
  thresholds <- ffi_query_estimate(fit, list(thresholds = level))
  list2DF(list(level = level, density = thresholds))
}

# nolint end

#' @rdname plot.ukde_columns
#' @export
as.data.frame.ukde_columns <- function(x, ...) {
  x <- check_fit(x, "x")
  data <- x$spec$data
  if (ncol(data$x) > 2) {
    density <- ffi_query_estimate(x, list(density = data$x))
    return(build_density_frame(data$x, density, data))
  }
  points <- cbind(rep(x$x, length(x$y)), rep(x$y, each = length(x$x)))
  build_density_frame(points, as.vector(x$z), data)
}

build_density_frame <- function(points, density, data) {
  list2DF(c(build_data_frame(points, data), list(density = density)))
}

# `evaluate` at the rows of `x` that are finite, `at_infinity` at those that are
# infinite, and NA at the rest.
evaluate_at_points <- function(data, x, at_infinity, evaluate) {
  points <- check_points(x, data)
  if (ffi_scan_values(points)$finite) {
    return(evaluate(points))
  }
  is_finite <- rowSums(!is.finite(points)) == 0
  values <- ifelse(stats::complete.cases(points), at_infinity, NA_real_)
  values[is_finite] <- evaluate(points[is_finite, , drop = FALSE])
  unname(values)
}
