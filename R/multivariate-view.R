# The input of plots of several variables. A view is a fit with a fixed set of
# draws from it, which give its limits whatever its tails.

new_view <- function(fit) {
  fit$draws <- draw_fixed_rows(fit)
  fit
}

select_view_variables <- function(view, variables) {
  marginal <- select_variables(view, variables, view$draws)
  marginal$draws <- view$draws[, variables, drop = FALSE]
  marginal
}

# Limits for each variable: those `given`, or else the bulk within the grid.
compute_view_limits <- function(view, given = list()) {
  data <- view$spec$data
  lapply(seq_len(ncol(view$draws)), function(k) {
    if (k <= length(given) && !is.null(given[[k]])) {
      return(check_limits(given[[k]], names(given)[[k]], data$units[[k]]))
    }
    q <- stats::quantile(view$draws[, k], c(0.001, 0.1, 0.9, 0.999))
    bulk <- intersect_limits(
      range(q, data$x[, k]), grDevices::extendrange(q[2:3], f = 2)
    )
    if (!is.null(view[["z"]])) {
      bulk <- intersect_limits(range(view[[c("x", "y")[[k]]]]), bulk)
    }
    grDevices::extendrange(bulk, f = 0.03)
  })
}

# The part of `limits` within `others`, unless there is none.
intersect_limits <- function(limits, others) {
  both <- c(max(limits[[1]], others[[1]]), min(limits[[2]], others[[2]]))
  if (both[[1]] < both[[2]]) both else limits
}

# The density on `line_count` uniform lines an axis. With `refine`, or if those
# are too coarse for the estimate, also on lines where the mass is.
evaluate_view_grid <- function(view, limits, line_count, refine = TRUE) {
  steps <- abs(vapply(limits, diff, 0)) / line_count
  is_refined <- steps > get_axis_bandwidths(view) |
    (refine && view$spec$estimator == "adaptive")
  if (any(is_refined)) default_axes <- ffi_query_estimate(view, "axes")
  axes <- lapply(1:2, function(k) {
    ends <- range(limits[[k]])
    extra <- if (is_refined[[k]]) default_axes[[k]]
    lines <- seq(ends[[1]], ends[[2]], length.out = line_count)
    sort(unique(c(lines, extra[extra > ends[[1]] & extra < ends[[2]]])))
  })
  z <- ffi_evaluate_grid(view, axes[[1]], axes[[2]])
  # A pole is drawn at the highest finite density.
  if (mean(is.finite(z)) < 0.99) {
    abort("The density overflows in these units. Rescale the data to plot it.")
  }
  list(x = axes[[1]], y = axes[[2]], z = pmin(z, max(z[is.finite(z)])))
}

format_omitted_mass <- function(view, limits) {
  outside <- FALSE
  for (k in seq_along(limits)) {
    draws <- view$draws[, k]
    outside <- outside | draws < min(limits[[k]]) | draws > max(limits[[k]])
  }
  if (mean(outside) >= 0.01) {
    paste0(round(100 * mean(outside)), "% of the mass lies outside the plot")
  }
}
