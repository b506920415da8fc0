#' Plot an estimate of several variables
#'
#' For two variables, `plot()` draws the contours of highest-density regions, as
#' lines or filled, an image, or a perspective view, and `lines()` adds the
#' contours to a plot. For more, `plot()` draws a matrix of panels: each
#' variable's marginal density and the contours of each pair's.
#'
#' The contour for probability p bounds the region that [find_hdr()] gives. By
#' default the axes leave out tails that would hide the bulk, and a note gives
#' the probability left out.
#'
#' @param x A fit of two to six variables.
#' @param type String: `"contour"`, `"filled"`, `"image"` or `"persp"`. The last
#'   is for two variables only.
#' @param mass Numeric: the probabilities that the contours enclose, each
#'   between 0 and 1.
#' @param points Logical: draw the data too? At most 5000 rows are drawn.
#' @param xlim,ylim Two values each: the limits of the axes, for two variables.
#' @param xlab,ylab,main Character: titles.
#' @param ... Passed to [graphics::contour()], [graphics::image()] or
#'   [graphics::persp()]. `levels` draws contours at those densities instead.
#'   Filled contours take only `col`, a colour for each region from the largest.
#' @return `plot()` and `lines()` return `x`, invisibly. `as.data.frame()`
#'   returns the points of the grid, or for three or more variables the rows of
#'   the data, with a column `density`.
#' @examples
#' fit <- ukde(faithful)
#' plot(fit, mass = c(0.5, 0.9))
#' plot(fit, type = "filled")
#' plot(fit, type = "image")
#' lines(fit, mass = 0.5)
#' plot(fit, type = "persp")
#' head(as.data.frame(fit))
#'
#' plot(ukde(iris[1:4]))
#' @export
plot.ukde_columns <- function(x, type = "contour",
                              mass = c(0.25, 0.5, 0.75, 0.95),
                              points = type == "contour", xlim = NULL,
                              ylim = NULL, xlab = NULL, ylab = NULL,
                              main = NULL, ...) {
  x <- check_fit(x, "x")
  type <- check_choice(type, "type", c("contour", "filled", "image", "persp"))
  mass <- check_probabilities(mass, "mass")
  points <- check_flag(points, "points")
  data <- x$spec$data
  view <- new_view(x)
  if (count_variables(data) > 2) {
    if (type == "persp") abort("`type = \"persp\"` needs a fit of 2 variables.")
    draw_pairs(view, type, mass, points, main, ...)
    return(invisible(x))
  }
  limits <- compute_view_limits(view, list(xlim = xlim, ylim = ylim))
  labels <- get_variable_labels(data)
  if (!is.null(xlab)) labels <- list(xlab, labels[[2]])
  if (!is.null(ylab)) labels <- list(labels[[1]], ylab)
  if (type == "persp") {
    draw_perspective(evaluate_view_grid(view, limits, 51, FALSE), labels, ...)
  } else {
    draw_bivariate(view, limits, type, mass, points, ...)
    for (k in 1:2) draw_variable_axis(data, k, side = k)
    graphics::title(xlab = labels[[1]], ylab = labels[[2]])
    if (type == "filled") draw_region_legend(mass, list(...)[["col"]], 1)
  }
  graphics::title(
    main = main, sub = format_omitted_mass(view, limits), cex.sub = 0.8
  )
  invisible(x)
}

#' @rdname plot.ukde_columns
#' @export
lines.ukde_columns <- function(x, mass = c(0.25, 0.5, 0.75, 0.95), ...) {
  x <- check_fit(x, "x")
  if (count_variables(x$spec$data) > 2) {
    abort("`lines()` needs a fit of at most 2 variables.")
  }
  limits <- list(
    graphics::grconvertX(0:1, "npc"), graphics::grconvertY(0:1, "npc")
  )
  draw_contours(new_view(x), limits, check_probabilities(mass, "mass"), ...)
  invisible(x)
}

draw_bivariate <- function(view, limits, type, mass, points, ...) {
  graphics::plot.new()
  graphics::plot.window(limits[[1]], limits[[2]], xaxs = "i", yaxs = "i")
  if (type == "filled") draw_regions(view, limits, mass, ...)
  if (type == "image") {
    call_with_defaults(
      graphics::image, evaluate_view_grid(view, limits, 151, FALSE), list(...),
      col = grDevices::hcl.colors(64, "Blues 3", rev = TRUE), add = TRUE
    )
  }
  if (points) {
    rows <- view$spec$data$x
    graphics::points(
      rows[select_plot_rows(nrow(rows)), , drop = FALSE],
      pch = 16, cex = if (nrow(rows) > 999) 0.35 else 0.7,
      col = if (type == "contour") "grey70" else "grey20"
    )
  }
  if (type == "contour") draw_contours(view, limits, mass, ...)
  graphics::box()
}

select_plot_rows <- function(row_count) {
  round(seq(1, row_count, length.out = min(row_count, 5000)))
}

draw_contours <- function(view, limits, mass, ..., levels = NULL) {
  grid <- evaluate_view_grid(view, limits, 151)
  labels <- if (is.null(levels)) format_percent(mass) else format(levels)
  if (is.null(levels)) levels <- list_hdr(view, mass)$density
  peak <- max(grid$z)
  if (peak > min(grid$z)) {
    # contour() multiplies heights, so they must not overflow or underflow.
    grid$z <- grid$z / peak
    call_with_defaults(
      graphics::contour, grid, list(...),
      levels = pmin(levels / peak, 2), labels = labels, col = "#1B4F8A",
      labcex = 0.65, vfont = NULL, add = TRUE
    )
  }
}

# Fills nested regions with colours `col`, from the outermost.
draw_regions <- function(view, limits, mass, ..., col = NULL) {
  grid <- evaluate_view_grid(view, limits, 151)
  levels <- list_hdr(view, sort(mass, decreasing = TRUE))$density
  unit <- max(grid$z, levels)
  graphics::.filled.contour(
    grid$x, grid$y, grid$z / unit, c(levels / unit, 2),
    get_region_colors(mass, col)
  )
}

get_region_colors <- function(mass, col) {
  count <- length(mass)
  if (is.null(col)) {
    col <- grDevices::hcl.colors(count + 2, "Blues 3", rev = TRUE)[-1]
  }
  rep_len(col, count)
}

# A legend in one row above the panel.
draw_region_legend <- function(mass, col, cex) {
  graphics::legend(
    "bottomright", format_percent(sort(mass)),
    fill = rev(get_region_colors(mass, col)), border = NA, bty = "n",
    horiz = TRUE, inset = c(0, 1), xpd = NA, cex = 0.8 * cex
  )
}

draw_perspective <- function(grid, labels, ...) {
  z <- grid$z
  facets <- (z[-1, -1] + z[-nrow(z), -ncol(z)]) / (2 * max(z))
  call_with_defaults(
    graphics::persp, grid, list(...),
    xlab = labels[[1]], ylab = labels[[2]], zlab = "Density",
    col = grDevices::hcl.colors(80, "Blues 3", rev = TRUE)[1 + 63 * facets],
    border = "grey35", lwd = 0.3, theta = -30, phi = 25, expand = 0.6
  )
}

draw_pairs <- function(view, type, mass, points, main, ...) {
  data <- view$spec$data
  dimension <- count_variables(data)
  previous <- graphics::par(
    mfrow = c(dimension, dimension), mar = rep(0.3, 4),
    oma = c(3, 3, if (is.null(main)) 1 else 3.5, 1)
  )
  on.exit(graphics::par(previous))
  limits <- compute_view_limits(view)
  for (row in seq_len(dimension)) {
    for (column in seq_len(row)) {
      variables <- unique(c(column, row))
      marginal <- select_view_variables(view, variables)
      if (row == column) {
        draw_marginal(marginal, limits[[row]], get_variable_labels(data)[[row]])
      } else {
        draw_bivariate(marginal, limits[variables], type, mass, points, ...)
        if (column == 1) draw_variable_axis(data, row, side = 2)
      }
      if (row == dimension) draw_variable_axis(data, column, side = 1)
    }
    for (column in seq_len(dimension - row)) graphics::plot.new()
  }
  if (type == "filled") draw_region_legend(mass, list(...)[["col"]], 1.1)
  graphics::title(main = main, outer = TRUE, cex.main = 1.6)
  note <- format_omitted_mass(view, limits)
  graphics::mtext(toString(note), line = -1.5, outer = TRUE, adj = 1, cex = 0.7)
}

draw_marginal <- function(view, limits, label) {
  uniform <- seq(limits[[1]], limits[[2]], length.out = 301)
  x <- sort(c(uniform, view$draws[1:300]))
  y <- ffi_query_estimate(view, list(density = x))
  top <- max(y[is.finite(y)])
  graphics::plot.new()
  graphics::plot.window(limits, c(0, 1.3 * top), xaxs = "i")
  graphics::lines(x, y, col = "#1B4F8A")
  graphics::text(mean(limits), 1.2 * top, label, cex = 1.2)
  graphics::box()
}

draw_variable_axis <- function(data, k, side) {
  ends <- graphics::par("usr")[2 * side - 1:0]
  if (any(c("Date", "POSIXct") %in% data$units[[k]]$class)) {
    ticks <- pretty(set_unit(sort(ends), data$units[[k]]))
    graphics::axis(side, as.double(ticks), attr(ticks, "labels"))
  } else {
    graphics::axis(side)
  }
}

# `draw` on a grid, with the user's arguments in place of the defaults in `...`.
call_with_defaults <- function(draw, grid, given, ...) {
  defaults <- list(...)
  defaults <- defaults[setdiff(names(defaults), names(given))]
  do.call(draw, c(grid, given, defaults), quote = TRUE)
}
