#' Plot the densities of groups
#'
#' Overlays the groups, with a legend. Univariate fits are drawn as by
#' [plot.ukde()], on common axes, and bivariate fits as probability contours.
#'
#' @param x A result of [ukde()] for a formula with groups. See [ukde_groups].
#' @param col,lty,lwd Vectors of colours, line types and line widths, recycled
#'   over the groups.
#' @param legend String: a position for [graphics::legend()], or `"auto"` for
#'   the corner that the curves leave emptiest. `NULL` omits the legend.
#' @inheritParams plot.ukde
#' @param main,xlab,ylab,xlim,ylim As in [graphics::plot.default()].
#' @param type String, for one variable: `"density"`, `"cdf"` or `"survival"`.
#' @param mass Numeric vector, for two variables: the probabilities that the
#'   contours enclose.
#' @param ... Passed on to [graphics::plot.default()].
#' @return `x`, invisibly.
#' @examples
#' plot(ukde(Sepal.Length ~ Species, data = iris), interval = "confidence")
#' plot(ukde(count ~ spray, sum, 4, data = InsectSprays), type = "cdf")
#' plot(ukde(cbind(Sepal.Length, Sepal.Width) ~ Species, data = iris))
#' @export
plot.ukde_groups <- function(x, type = "density", ..., col = NULL, lty = 1,
                             lwd = 2, legend = "auto", interval = "none",
                             level = 0.95, mass = c(0.5, 0.9), log = NULL,
                             main = NULL, xlab = NULL, ylab = NULL, xlim = NULL,
                             ylim = NULL) {
  fits <- check_plotted_groups(x, "x")
  if (!is.null(legend)) {
    legend <- check_choice(legend, "legend", legend_positions)
  }
  if (is.null(col)) col <- grDevices::hcl.colors(length(fits), "Dark 3")
  style <- lapply(list(col = col, lty = lty, lwd = lwd), rep_len, length(fits))
  labels <- list(title = main, xlab = xlab, ylab = ylab)
  labels <- Filter(Negate(is.null), labels)
  points <- if (is_multivariate(fits[[1]])) {
    draw_group_contours(fits, mass, xlim, ylim, labels, style, ...)
  } else {
    if (!is.null(ylim)) labels$ylim <- check_limits(ylim, "ylim", NULL)
    views <- build_group_views(fits, type, log, xlim, interval, level)
    views <- lapply(views, utils::modifyList, labels)
    draw_group_curves(views, fits[[1]]$spec$unit, style, ...)
  }
  if (!is.null(legend)) draw_group_legend(x, legend, style, points)
  invisible(x)
}

legend_positions <- c(
  "auto", "topright", "topleft", "bottomright", "bottomleft", "top", "bottom",
  "left", "right", "center"
)

check_plotted_groups <- function(groups, name) {
  if (length(groups) == 0) abort("`", name, "` has no groups.")
  fits <- lapply(groups, check_fit, name)
  dimension <- count_variables(fits[[1]]$spec$data)
  if (is_multivariate(fits[[1]]) && dimension > 2) {
    abort(
      "`", name, "` has ", dimension, " variables, but groups are overlaid ",
      "only for 1 or 2. Plot one group, as in `plot(", name, "[[1]])`."
    )
  }
  fits
}

# The result of `build_univariate_view()` for each fit, with common axes and
# labels.
build_group_views <- function(fits, type, log, xlim, interval, level) {
  type <- check_choice(type, "type", names(plot_types))
  has_pmf <- vapply(fits, is_discrete, NA)
  # Point masses among densities are added once the axes are known.
  is_deferred <- has_pmf & !all(has_pmf) & type == "density"
  if (is.null(log) && is.null(xlim)) log <- select_group_log_axes(fits, type)
  build_views <- function(...) {
    lapply(fits[!is_deferred], build_univariate_view, type, log, ...)
  }
  if (is.null(xlim)) {
    views <- build_views()
    atoms <- unlist(lapply(fits[is_deferred], compute_xlim))
    if (views[[1]]$log_x) atoms <- atoms[atoms > 0]
    xlim <- range(lapply(views, `[[`, "xlim"), atoms)
  }
  views <- vector("list", length(fits))
  views[!is_deferred] <- build_views(xlim, interval, level)
  common <- views[!is_deferred][[1]]
  common$ylim <- range(lapply(views, `[[`, "ylim"))
  common$subtitle <- format_group_subtitle(fits, fits[!is_deferred][[1]])
  Map(function(fit, view) {
    if (is.null(view)) {
      view <- list(curve = common$curve[0, ], atoms = select_stems(fit, common))
    }
    common[c("curve", "band", "atoms")] <- view[c("curve", "band", "atoms")]
    common
  }, fits, views)
}

select_group_log_axes <- function(fits, type) {
  lowest <- vapply(fits, ffi_query_density, 0, "quantile", 0)
  positive <- vapply(fits, ffi_query_density, 0, "tail", 0, upper = TRUE)
  is_drawn <- type != "density" | !vapply(fits, is_discrete, NA)
  log_x <- all(lowest >= 0) && all(positive[is_drawn] > 1e-6) &&
    isTRUE(mean(vapply(fits[is_drawn], needs_log_axis, NA)) >= 0.5)
  paste0(if (log_x) "x", if (type == "survival") "y", "")
}

format_group_subtitle <- function(fits, fit) {
  sizes <- unique(range(lapply(fits, function(fit) fit$spec$data$n)))
  if (fit$spec$estimator == "kernel") fit$bw <- unlist(lapply(fits, `[[`, "bw"))
  paste0(
    "n = ", paste(format_values(sizes), collapse = " to "), " per group",
    if (!is_multivariate(fit)) paste0(", ", format_estimator(fit))
  )
}

# Returns the points that the legend should avoid.
draw_group_curves <- function(views, unit, style, ...) {
  frame <- views[[1]]
  frame$atoms <- do.call(rbind, lapply(views, `[[`, "atoms"))
  frame$curve <- list(
    x = spread_evenly(frame$xlim), y = spread_evenly(frame$ylim)
  )
  draw_frame(frame, unit, type = "n", ...)
  for (index in seq_along(views)) {
    view <- views[[index]]
    col <- style$col[[index]]
    draw_band(view, col)
    graphics::lines(
      view$curve$x, pmax(view$curve$y, view$floor),
      col = col, lty = style$lty[[index]], lwd = style$lwd[[index]]
    )
    view$atoms$value <- dodge_stems(
      view, frame$atoms$value, index, length(views)
    )
    draw_stems(view, col, labels = FALSE)
  }
  if (!frame$is_pmf && NROW(frame$atoms) > 0) draw_mass_axis(frame)
  stems <- data.frame(x = frame$atoms$value, y = frame$atoms$mass)
  if (!frame$is_pmf) stems$y <- stems$y * frame$ylim[[2]]
  do.call(rbind, c(list(stems), lapply(views, `[[`, "curve")))
}

# A date axis takes its ticks from the plotted values, so two are too few.
spread_evenly <- function(values, n = 100) {
  seq(min(values), max(values), length.out = n)
}

# The positions of a view's stems, side by side where groups share a value.
dodge_stems <- function(view, all_values, index, group_count) {
  value <- as.double(view$atoms$value)
  is_shared <- value %in% all_values[duplicated(all_values)]
  if (view$log_x) value[value == 0] <- get_zero_position(view)
  position <- graphics::grconvertX(value, "user", "npc")
  step <- min(0.01, 0.7 * diff(sort(position)) / group_count)
  offset <- is_shared * step * (index - (group_count + 1) / 2)
  graphics::grconvertX(position + offset, "npc")
}

draw_group_contours <- function(fits, mass, xlim, ylim, labels, style, ...) {
  mass <- check_probabilities(mass, "mass")
  contours <- lapply(fits, trace_contours, mass)
  points <- do.call(rbind, contours)
  data <- fits[[1]]$spec$data
  labels <- utils::modifyList(format_contour_labels(fits, mass), labels)
  if (!is.null(xlim)) xlim <- check_limits(xlim, "xlim", data$units[[1]])
  if (!is.null(ylim)) ylim <- check_limits(ylim, "ylim", data$units[[2]])
  graphics::plot(
    set_unit(spread_evenly(points$x), data$units[[1]]),
    set_unit(spread_evenly(points$y), data$units[[2]]),
    type = "n", xlim = xlim, ylim = ylim, xlab = labels$xlab,
    ylab = labels$ylab, ...
  )
  draw_titles(labels$title, labels$subtitle, list())
  for (index in seq_along(fits)) {
    for (piece in split(contours[[index]], contours[[index]]$piece)) {
      do.call(
        graphics::lines, c(piece[c("x", "y")], lapply(style, `[[`, index))
      )
    }
  }
  points
}

format_contour_labels <- function(fits, mass) {
  variables <- get_variable_labels(fits[[1]]$spec$data)
  list(
    xlab = variables[[1]], ylab = variables[[2]],
    title = paste("Density of", variables[[1]], "and", variables[[2]]),
    subtitle = paste0(
      format_group_subtitle(fits, fits[[1]]), "; contours enclose ",
      toString(format_percent(sort(mass)))
    )
  )
}

draw_group_legend <- function(groups, position, style, points) {
  draw_legend <- function(position, cex = size, ...) {
    graphics::legend(
      position,
      legend = names(groups), title = toString(names(get_group_keys(groups))),
      col = style$col, lty = style$lty, lwd = style$lwd, bty = "n", cex = cex,
      ncol = ceiling(length(groups) / 12), inset = 0.01, ...
    )
  }
  # Many groups shrink the text, so that the legend stays within the plot.
  box <- draw_legend("top", cex = 1, plot = FALSE)$rect
  plot_size <- diff(graphics::par("usr"))[c(1, 3)]
  size <- min(0.85, 0.9 * abs(plot_size / c(box$w, box$h)))
  if (position == "auto") {
    # `legend()` measures its box in the logarithms on a logarithmic axis.
    x <- if (graphics::par("xlog")) log10(pmax(points$x, 0)) else points$x
    y <- if (graphics::par("ylog")) log10(pmax(points$y, 0)) else points$y
    overlaps <- vapply(legend_positions[2:5], function(corner) {
      box <- draw_legend(corner, plot = FALSE)$rect
      is_in_column <- x > box$left & x < box$left + box$w
      sum(is_in_column & y < box$top & y > box$top - box$h)
    }, 0)
    position <- names(which.min(overlaps))
  }
  draw_legend(position)
}
