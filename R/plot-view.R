# What a plot of a univariate fit shows, in base graphics or in ggplot2.

plot_types <- c(
  density = "Density", cdf = "Distribution function",
  survival = "Survival function"
)

# The mass beyond each end of a default logarithmic axis.
log_tail <- 0.002

# Returns a list of
# * `type`, `log_x`, `log_y`, `xlim`, `ylim`, and `floor`, the lowest `y`;
# * `curve`: a data frame of `x` and `y`, which is empty for a mass function;
# * `band`: NULL, or a data frame of `x`, `lwr` and `upr`;
# * `atoms`: the `value` and `mass` of each stem to draw;
# * `is_pmf`: whether the `y` axis is that of the stems;
# * `title`, `subtitle`, `xlab`, `ylab`.
# `log` is NULL to choose the axes. `min_probability` is the lowest probability
# on a logarithmic axis.
build_univariate_view <- function(fit, type = "density", log = NULL,
                                  xlim = NULL, interval = "none", level = 0.95,
                                  min_probability = 1e-3) {
  view <- list(type = check_choice(type, "type", names(plot_types)))
  view$is_pmf <- view$type == "density" && is_discrete(fit)
  if (!is.null(xlim)) xlim <- check_limits(xlim, "xlim", fit$spec$unit)
  view <- c(view, resolve_log_axes(fit, view$type, log, xlim))
  view$xlim <- if (is.null(xlim)) {
    compute_view_xlim(fit, view, min_probability)
  } else {
    xlim
  }
  view$curve <- evaluate_curve(fit, view$xlim, view$type, view$log_x)
  if (view$type == "density") view$atoms <- select_stems(fit, view)
  if (is_interval_requested(interval)) {
    view$band <- evaluate_band(fit, view, level)
  }
  if (view$type == "density" && !view$is_pmf) {
    view$curve <- close_curve(view$curve, fit)
  }
  view$ylim <- compute_ylim(view, min_probability)
  view$floor <- if (view$log_y) view$ylim[[1]] / 1e6 else 0
  c(view, format_labels(fit, view))
}

resolve_log_axes <- function(fit, type, log, xlim) {
  if (is.null(log)) {
    return(list(
      log_x = is.null(xlim) && needs_log_axis(fit), log_y = type == "survival"
    ))
  }
  log <- check_choice(log, "log", c("", "x", "y", "xy", "yx"))
  log_x <- grepl("x", log, fixed = TRUE)
  has_positive_mass <- ffi_query_density(fit, "tail", 0, upper = TRUE) > 1e-6
  if (log_x && (!has_positive_mass || any(xlim <= 0))) {
    abort("`log = \"x\"` requires positive values in the fit and in `xlim`.")
  }
  list(log_x = log_x, log_y = grepl("y", log, fixed = TRUE))
}

# Quantiles of the fit, conditional on a positive value.
compute_positive_quantiles <- function(fit, p) {
  mass <- ffi_query_density(fit, "tail", 0, upper = TRUE)
  ffi_query_density(fit, "quantile", mass * (1 - p), upper = TRUE)
}

# Whether the fit is non-negative, and a linear axis would compress half of its
# positive mass into 1/12 of the width, or a tenth into 1/100. An exponential
# has 1/7 and 1/44. Kernels of a fixed width would be spikes on a log axis.
needs_log_axis <- function(fit) {
  is_excluded <- c(
    fit$spec$estimator == "kernel", fit$even, !is.null(fit$spec$unit),
    is_discrete(fit), ffi_query_density(fit, "quantile", 0) < 0
  )
  if (any(is_excluded) || has_smoothed_zero(fit)) {
    return(FALSE)
  }
  quantiles <- compute_positive_quantiles(fit, c(0.1, 0.5, 0.99))
  quantiles[[1]] > 0 && any(quantiles[[3]] > c(100, 12) * quantiles[1:2])
}

# An observed zero that is not a point mass has no position on a log axis.
has_smoothed_zero <- function(fit) {
  is_identity(get_metadata(fit$spec)) && any(fit$spec$data[["x"]] == 0) &&
    !0 %in% fit$atoms$value
}

compute_view_xlim <- function(fit, view, min_probability) {
  limits <- if (view$log_x) {
    pmax(compute_positive_quantiles(fit, c(log_tail, 1 - log_tail)), 1e-300)
  } else {
    compute_xlim(fit)
  }
  if (view$type == "survival" && view$log_y && !isTRUE(fit$even)) {
    end <- ffi_query_density(fit, "quantile", min_probability, upper = TRUE)
    if (end > limits[[1]]) limits[[2]] <- end
  }
  if (diff(limits) > 0) {
    limits
  } else if (view$log_x) {
    limits * c(0.5, 2)
  } else {
    limits + c(-1, 1) * max(abs(limits) / 10, limits == 0)
  }
}

# The range in which the density is visible, less any tail that would compress
# the bulk.
compute_xlim <- function(fit) {
  if (isTRUE(fit$even)) {
    return(range(as.double(fit$x)))
  }
  atoms <- as.double(fit$atoms$value)
  if (is_discrete(fit)) {
    tail <- if (length(atoms) > 15) 5e-4 else 0
    return(ffi_query_density(fit, "quantile", c(tail, 1 - tail)))
  }
  range(compute_continuous_xlim(fit), atoms[fit$atoms$mass > 0.002])
}

compute_continuous_xlim <- function(fit) {
  x <- as.double(fit$x)
  mass <- cumsum(c(0, diff(x) * (fit$y[-1] + fit$y[-length(x)])))
  total <- mass[[length(x)]]
  if (!is.finite(log(total))) {
    return(range(x))
  }
  find_range <- function(tail) {
    x[findInterval(c(tail, 1 - tail) * total, mass) + 0:1]
  }
  quartiles <- find_range(0.25)
  widen <- function(factor) quartiles + c(-1, 1) * factor * diff(quartiles)
  is_tall <- fit$y > 0.04 * max(fit$y) & findInterval(x, widen(25)) == 1
  bulk <- range(widen(4), grDevices::extendrange(c(quartiles, x[is_tall])))
  visible <- find_range(5e-4)
  # An end of the support is shown if that takes little more width.
  is_near <- abs(range(x) - visible) < 0.05 * diff(visible)
  visible[is_near] <- range(x)[is_near]
  bulk <- c(max(bulk[[1]], visible[[1]]), min(bulk[[2]], visible[[2]]))
  if (diff(visible) < 2 * diff(bulk)) visible else bulk
}

# The plotted function on the fit's grid within `xlim`, and on enough other
# points for a smooth line. On a logarithmic axis the density is that of log x.
evaluate_curve <- function(fit, xlim, type = "density", log_x = FALSE) {
  if (type == "density" && is_discrete(fit)) {
    return(data.frame(x = double(), y = double()))
  }
  ends <- grDevices::extendrange(if (log_x) log(xlim) else xlim)
  x <- seq(ends[[1]], ends[[2]], length.out = 512)
  if (log_x) x <- exp(x)
  grid <- as.double(fit$x)
  x <- c(x, grid[grid > x[[1]] & grid < x[[512]]])
  if (type != "density") {
    return(evaluate_tail_curve(fit, x, upper = type == "survival"))
  }
  is_on_grid <- x >= grid[[1]] & x <= grid[[length(grid)]]
  x <- sort(if (any(is_on_grid)) x[is_on_grid] else x)
  y <- ffi_query_density(fit, "density", x)
  data.frame(x = x, y = if (log_x) x * y else y)[is.finite(y), ]
}

# Adds the drop to zero at each end of `curve` that is an end of the support.
close_curve <- function(curve, fit) {
  ends <- curve$x[c(1, nrow(curve))]
  support <- ffi_query_density(fit, "quantile", c(0, 1))
  is_end <- which(abs(ends - support) <= 1e-3 * diff(ends))
  rbind(
    if (1 %in% is_end) data.frame(x = ends[[1]], y = 0), curve,
    if (2 %in% is_end) data.frame(x = ends[[2]], y = 0)
  )
}

# Each point mass gives two rows, for the two ends of its jump.
evaluate_tail_curve <- function(fit, x, upper) {
  value <- as.double(fit$atoms$value)
  jumps <- which(value >= min(x) & value <= max(x))
  jumps <- utils::head(jumps[order(-fit$atoms$mass[jumps])], 5000)
  offset <- c(fit$atoms$mass[jumps], double(length(jumps) + length(x)))
  x <- c(value[jumps], value[jumps], x)
  y <- ffi_query_density(fit, "tail", x, upper) + if (upper) offset else -offset
  data.frame(x = x, y = y)[order(x), ]
}

# The point masses to draw: of those that would overlap, only the largest.
select_stems <- function(fit, view) {
  atoms <- data.frame(value = as.double(fit$atoms$value), mass = fit$atoms$mass)
  min_mass <- if (view$is_pmf) 0 else 5e-4
  atoms <- atoms[order(-atoms$mass)[seq_len(sum(atoms$mass > min_mass))], ]
  transform <- if (view$log_x) function(x) log(pmax(x, 0)) else identity
  cell <- round(2000 * transform(atoms$value) / diff(transform(view$xlim)))
  atoms[!duplicated(cell), ]
}

evaluate_band <- function(fit, view, level) {
  if (view$type != "density" || view$is_pmf) {
    abort("`interval` applies only to the plot of a continuous density.")
  }
  x <- view$curve$x[unique(round(seq(1, nrow(view$curve), length.out = 256)))]
  band <- predict(fit, x, interval = "confidence", level = level)
  cbind(x = x, band[c("lwr", "upr")] * if (view$log_x) x else 1)
}

compute_ylim <- function(view, min_probability) {
  if (view$type != "density") {
    return(c(if (view$log_y) min_probability else 0, 1))
  }
  top <- if (view$is_pmf) {
    max(view$atoms$mass)
  } else {
    band <- view$band
    max(
      compute_peak(view$curve$x, view$curve$y, view),
      if (!is.null(band)) compute_peak(band$x, band$upr, view)
    )
  }
  if (top == 0) top <- 1
  c(if (view$log_y) 1e-6 * top else 0, top)
}

# The maximum of `y`, except that a pole at an end does not set the scale.
compute_peak <- function(x, y, view) {
  margin <- abs(diff(view$xlim)) / 200
  interior <- y[x > min(x) + margin & x < max(x) - margin]
  if (view$log_x || view$log_y || !any(interior > 0)) {
    return(max(y))
  }
  min(max(y), 1.5 * max(interior))
}

format_labels <- function(fit, view) {
  metadata <- get_metadata(fit$spec)
  title <- if (view$is_pmf) "Probabilities" else plot_types[[view$type]]
  ylab <- switch(view$type,
    density = if (view$is_pmf) {
      "Probability"
    } else if (view$log_x) {
      "Density of the logarithm"
    } else {
      "Density"
    },
    cdf = "Cumulative probability",
    survival = "Probability of exceedance"
  )
  list(
    title = format_title(metadata, title), xlab = format_axis_label(metadata),
    ylab = ylab, subtitle = format_subtitle(fit, view$xlim, view$log_x)
  )
}

format_axis_label <- function(metadata) {
  is_transformed <- identical(metadata$m, 1) || metadata$g == "function"
  label <- if (!is_transformed) {
    capitalize_text(builtin_titles[[metadata$g]])
  } else if (is.null(metadata$title) && identical(metadata$m, 1) &&
    !is.null(metadata$variable)) {
    format_statistic(metadata)
  } else {
    "Value"
  }
  units <- metadata$unit$units
  if (is.null(units)) label else paste0(label, " (", units, ")")
}

format_subtitle <- function(fit, xlim, log_x = FALSE) {
  ends <- grDevices::extendrange(if (log_x) log(xlim) else xlim, f = 0.04)
  if (log_x) ends <- exp(ends)
  omitted <- ffi_query_density(fit, "tail", ends[[1]]) +
    ffi_query_density(fit, "tail", ends[[2]], upper = TRUE)
  # A point mass at zero is drawn beside a logarithmic axis.
  if (log_x) omitted <- omitted - ffi_query_density(fit, "mass", 0)
  n <- fit$spec$data$n
  paste0(
    if (!is.null(n)) paste0("n = ", format_number(n), ", "),
    format_estimator(fit),
    if (omitted >= if (log_x) 2 * log_tail else 9e-4) {
      paste0("; ", format_percent(omitted, 2), " outside the axis")
    }
  )
}

check_limits <- function(value, name, unit) {
  limits <- convert_to_unit(value, unit, name)
  if (length(limits) != 2 || !all(is.finite(limits)) || diff(limits) == 0) {
    abort("`", name, "` must be 2 different finite values.")
  }
  limits
}
