#' Plot a univariate fit
#'
#' Draws the density, the distribution function or the survival function.
#'
#' When long tails would compress the bulk of the estimate, the plot shows the
#' bulk and states the mass that it omits. Point masses are stems, on a scale
#' from 0 to 100% at the right. A discrete fit is drawn as its probability mass
#' function. A survival plot marks the value at risk, and has return periods at
#' the right: the mean number of draws until one exceeds the value.
#'
#' @param x A univariate fit from [ukde()], [boost_kde()], [bag_kde()] or
#'   [stack_kde()].
#' @param interval String: `"confidence"` adds the band of [predict.ukde()] to a
#'   density.
#' @param level Number between 0 and 1: the band's confidence level.
#' @param main,xlab,ylab Strings: the title and the axis labels.
#' @param xlim,ylim Vectors of two values: the limits of the axes.
#' @param col A colour: a string, or an index into the palette.
#' @param type String: `"density"`, `"cdf"` or `"survival"`. A single letter
#'   draws the density, with that `type` of [graphics::plot.default()].
#' @param ... Passed on to [graphics::plot.default()] or [graphics::lines()].
#' @param log String: the logarithmic axes, `""`, `"x"`, `"y"` or `"xy"`. On a
#'   logarithmic x axis the density is that of `log(x)`, so that area is still
#'   probability, and `lines()` follows suit. By default a survival plot has a
#'   logarithmic y axis. The x axis is logarithmic by default if the fit is
#'   adaptive and non-negative, its 99% quantile is over 12 times its median or
#'   100 times its first decile, and no limits are given.
#' @param rug Logical: whether to mark the observations on the axis. An adaptive
#'   fit to over 5,000 rows marks the points that summarise them. For a function
#'   of the observations, give a numeric vector of values instead.
#' @param p Numeric vector of levels at which a survival plot marks the value at
#'   risk, or `NULL` for none.
#' @return `x`, invisibly.
#' @examples
#' plot(ukde(precip), rug = TRUE, interval = "confidence")
#' lines(ukde(precip, bw = "sj"), col = "firebrick")
#'
#' # The areas of land masses span three orders of magnitude.
#' plot(ukde(islands))
#'
#' plot(ukde(insurance, sum, 12), type = "survival")
#'
#' # Half of these claims are zero, and some reach a limit of 5.
#' claims <- pmin(c(rep(0, 60), rep(insurance, 4) + 1:56 / 100), 5)
#' plot(ukde(claims))
#' plot(ukde(claims), type = "cdf")
#' @export
plot.ukde <- function(x, interval = "none", level = 0.95, main = NULL,
                      xlab = NULL, ylab = NULL, xlim = NULL, ylim = NULL,
                      col = graphics::par("col"),
                      type = c("density", "cdf", "survival"), ..., log = NULL,
                      rug = FALSE, p = c(0.95, 0.99, 0.995)) {
  x <- check_univariate_fit(x, "plot", "x")
  type <- resolve_plot_type(if (missing(type)) "density" else type)
  if (!is.null(p)) p <- sort(check_probabilities(p, "p", 1:10))
  if (!is.null(ylim)) ylim <- check_limits(ylim, "ylim", NULL)
  # A given `ylim` is for the density of x, or may include zero.
  is_linear <- !is.null(ylim) && (type$view == "density" || min(ylim) <= 0)
  if (is.null(log) && is_linear) log <- ""
  rug <- resolve_rug(rug, x)
  view <- build_univariate_view(
    x, type$view, log, xlim, interval, level,
    min_probability = min(1e-3, (1 - p) / 5, ylim[ylim > 0])
  )
  labels <- list(title = main, xlab = xlab, ylab = ylab, ylim = ylim)
  view <- utils::modifyList(view, Filter(Negate(is.null), labels))
  draw_frame(view, x$spec$unit, type = type$line, col = col, ...)
  draw_band(view, col)
  draw_stems(view, col, labels = TRUE)
  if (length(rug) > 0) draw_rug(rug, col)
  if (view$type == "survival") draw_risk_marks(x, p, col)
  invisible(x)
}

#' @rdname plot.ukde
#' @importFrom graphics lines
#' @export
lines.ukde <- function(x, col = graphics::par("col"), ...,
                       type = c("density", "cdf", "survival")) {
  x <- check_univariate_fit(x, "lines", "x")
  type <- resolve_plot_type(if (missing(type)) "density" else type)
  axes <- c("x", "y")[c(graphics::par("xlog"), graphics::par("ylog"))]
  view <- build_univariate_view(
    x, type$view, paste(axes, collapse = ""), graphics::grconvertX(0:1, "npc")
  )
  y <- pmax(view$curve$y, view$floor)
  graphics::lines(view$curve$x, y, type = type$line, col = col, ...)
  draw_stems(view, col, labels = FALSE)
  invisible(x)
}

resolve_plot_type <- function(type) {
  line_types <- c("l", "p", "b", "c", "o", "h", "s", "S", "n")
  if (is_string(type) && type %in% line_types) {
    list(view = "density", line = type)
  } else {
    list(view = check_choice(type, "type", names(plot_types)), line = "l")
  }
}

# The values to mark.
resolve_rug <- function(rug, fit) {
  if (!is.logical(rug)) {
    return(if (!is.null(rug)) convert_to_unit(rug, fit$spec$unit, "rug"))
  }
  if (!check_flag(rug, "rug")) {
    return(NULL)
  }
  if (!is_identity(get_metadata(fit$spec))) {
    abort(
      "`rug = TRUE` marks the observations, but this fit is of a function of ",
      "them. Pass the values to mark as `rug`."
    )
  }
  if (!is.null(fit$spec$data[["x"]])) {
    return(fit$spec$data$x)
  }
  summary <- fit$spec$steps[[1]]$leaf$summary
  c(summary$atom_values, summary$continuous$points$value)
}

# The curve with its axes and titles. `...` has graphical parameters.
draw_frame <- function(view, unit, ..., xaxt = graphics::par("xaxt"),
                       yaxt = graphics::par("yaxt"), axes = TRUE,
                       ann = graphics::par("ann")) {
  xlim <- view$xlim
  has_zero <- view$log_x && any(view$atoms$value == 0)
  if (has_zero) xlim[[1]] <- get_zero_position(view)
  curve <- if (view$is_pmf) list(x = xlim, y = c(NA, NA)) else view$curve
  graphics::plot(
    set_unit(curve$x, unit), pmax(curve$y, view$floor),
    xlim = xlim, ylim = view$ylim, xlab = view$xlab, ylab = view$ylab,
    log = paste(c("x", "y")[c(view$log_x, view$log_y)], collapse = ""),
    xaxt = if (is.null(unit)) "n" else xaxt, yaxt = "n", axes = axes,
    ann = ann, ...
  )
  style <- select_parameters(axis_parameters, ...)
  if (axes && is.null(unit)) {
    ticks <- list_x_ticks(view, has_zero)
    draw_axis(1, ticks$at, ticks$values, c(style, xaxt = xaxt))
  }
  if (axes) draw_axis(2, list_ticks(2), style = c(style, yaxt = yaxt))
  if (ann) {
    style <- select_parameters(title_parameters, ...)
    draw_titles(view$title, view$subtitle, style)
  }
}

# Where a logarithmic axis shows a point mass at zero.
get_zero_position <- function(view) {
  exp(log(view$xlim[[1]]) - 0.12 * diff(log(view$xlim)))
}

list_x_ticks <- function(view, has_zero) {
  at <- list_ticks(1)
  if (has_zero) {
    at <- at[at >= view$xlim[[1]]]
    return(list(at = c(get_zero_position(view), at), values = c(0, at)))
  }
  value <- view$atoms$value
  if (view$is_pmf && all(value == round(value)) && any(at == round(at))) {
    at <- at[at == round(at)]
  }
  list(at = at, values = at)
}

draw_band <- function(view, col) {
  band <- view$band
  if (!is.null(band)) {
    y <- pmax(c(band$lwr, rev(band$upr)), view$floor)
    graphics::polygon(
      c(band$x, rev(band$x)), pmin(y, 100 * max(view$ylim)),
      col = grDevices::adjustcolor(col[[1]], 0.18), border = NA
    )
  }
}

draw_stems <- function(view, col, labels) {
  x <- view$atoms$value
  mass <- view$atoms$mass
  if (length(x) == 0) {
    return()
  }
  if (view$log_x) x[x == 0] <- if (labels) get_zero_position(view) else NA
  base <- if (view$log_y) graphics::grconvertY(0, "npc") else 0
  top <- if (view$is_pmf) mass else compute_stem_heights(mass, view)
  is_sparse <- length(x) <= 15 * graphics::par("pin")[[1]]
  graphics::segments(x, base, x, top, col = col, lwd = 1 + is_sparse)
  if (is_sparse) graphics::points(x, top, pch = 19, cex = 0.8, col = col)
  if (labels && !view$is_pmf) {
    draw_mass_axis(view)
    label_stems(x, top, format_percent(mass, 2))
  }
}

compute_stem_heights <- function(mass, view) {
  foot <- if (view$log_y) 0 else graphics::grconvertY(0, "user", "npc")
  graphics::grconvertY(foot + mass * (0.93 - foot), "npc")
}

draw_mass_axis <- function(view) {
  heights <- compute_stem_heights(0:2 / 2, view)
  draw_right_axis(heights, format_percent(0:2 / 2), "Point mass")
}

# Labels the stems in order, except where a label would overlap an earlier one.
label_stems <- function(x, top, text) {
  position <- graphics::grconvertX(x, "user", "inches")
  width <- graphics::strwidth("0.00%", "inches", cex = 0.8)
  is_free <- function(index) {
    !any(abs(position[seq_len(index - 1)] - position[[index]]) < width)
  }
  shown <- Filter(is_free, seq_len(min(length(x), 12)))
  # A label at the edge of the plot moves inwards.
  limits <- graphics::grconvertX(0:1, "npc", "inches")
  margin <- graphics::strwidth(text, "inches", cex = 0.8) / 2 + 0.02
  inside <- pmin(pmax(position, limits[[1]] + margin), limits[[2]] - margin)
  shown <- shown[findInterval(position[shown], limits) %in% 1]
  x <- graphics::grconvertX(inside, "inches")
  if (length(shown) > 0) {
    graphics::text(x[shown], top[shown], text[shown], pos = 3, cex = 0.8)
  }
}

draw_rug <- function(values, col) {
  limits <- range(graphics::grconvertX(0:1, "npc"))
  values <- values[which(values >= limits[[1]] & values <= limits[[2]])]
  cell <- round(2000 * graphics::grconvertX(values, "user", "npc"))
  graphics::rug(values[!duplicated(cell)], col = col[[1]], quiet = TRUE)
}

draw_risk_marks <- function(fit, p, col) {
  periods <- c(2, 10, 50, 200, 1000, 1e4, 1e5, 1e6)
  draw_right_axis(1 / periods, format_values(periods), "Return period")
  if (length(p) == 0) {
    return()
  }
  value <- ffi_query_density(fit, "quantile", p)
  bottom <- graphics::grconvertY(0, "npc")
  graphics::segments(value, bottom, value, 1 - p, col = col, lty = 3)
  symbols <- rep_len(c(1, 19, 17, 15, 2), length(p))
  graphics::points(value, 1 - p, pch = symbols, col = col)
  amounts <- format_values(value, fit$spec$unit, 4 + count_shared_digits(value))
  graphics::legend(
    "topright", paste0("VaR ", format_percent(p, 8), ": ", amounts),
    pch = symbols, col = col, bty = "n", cex = 0.8
  )
}
