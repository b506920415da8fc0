# The ggplots of bivariate fits.

# `fits` is a list of fits to the same data, whose names, if any, become the
# column `panel`. All are drawn in the limits of the last.
build_bivariate_ggplot <- function(fits, type = "contour",
                                   mass = c(0.25, 0.5, 0.75, 0.95),
                                   points = type == "contour", xlim = NULL,
                                   ylim = NULL, ...) {
  check_no_dots(...)
  type <- check_choice(type, "type", c("contour", "filled", "image"))
  mass <- check_probabilities(mass, "mass")
  view <- new_view(fits[[length(fits)]])
  data <- view$spec$data
  if (count_variables(data) > 2) {
    abort(
      "`autoplot()` needs `object` to have 1 or 2 variables, not ",
      count_variables(data), ". `plot()` draws the pairs of more."
    )
  }
  limits <- compute_view_limits(view, list(xlim = xlim, ylim = ylim))
  build_rows <- switch(type,
    contour = trace_contours,
    filled = build_region_rows,
    image = build_image_rows
  )
  rows <- set_axis_units(
    bind_panels(lapply(fits, build_rows, mass, limits)), data
  )
  layers <- list(
    build_surface_layers(type),
    if (check_flag(points, "points")) build_point_layer(data)
  )
  labels <- get_variable_labels(data)
  window <- set_axis_units(list(x = limits[[1]], y = limits[[2]]), data)
  ggplot2::ggplot(rows, map_columns(x = "x", y = "y")) +
    (if (type == "contour") rev(layers) else layers) +
    ggplot2::coord_cartesian(window$x, window$y, expand = FALSE) +
    ggplot2::labs(
      x = labels[[1]], y = labels[[2]],
      caption = format_omitted_mass(view, limits)
    )
}

set_axis_units <- function(rows, data) {
  rows[c("x", "y")] <- Map(set_unit, rows[c("x", "y")], data$units)
  rows
}

build_group_contour_ggplot <- function(fits, legend, mass = c(0.5, 0.9), ...) {
  check_no_dots(...)
  mass <- check_probabilities(mass, "mass")
  rows <- bind_panels(lapply(fits, trace_contours, mass))
  rows$piece <- paste(as.integer(rows$panel), rows$piece)
  rows <- set_axis_units(rows, fits[[1]]$spec$data)
  labels <- format_contour_labels(fits, mass)
  ggplot2::ggplot(rows, map_columns(x = "x", y = "y")) +
    ggplot2::geom_path(map_columns(group = "piece", colour = "panel")) +
    ggplot2::labs(
      x = labels$xlab, y = labels$ylab, title = labels$title,
      subtitle = labels$subtitle, colour = legend
    )
}

build_region_rows <- function(fit, mass, limits) {
  mass <- sort(unique(mass), decreasing = TRUE)
  surface <- c(
    evaluate_view_grid(fit, limits, 151),
    list(thresholds = find_hdr(fit, mass)$density, group = 1)
  )
  trace_surface(surface, list(mass = mass, filled = TRUE))
}

build_image_rows <- function(fit, mass, limits) {
  axes <- stats::setNames(lapply(limits, spread_evenly, 151), c("x", "y"))
  density <- as.vector(ffi_evaluate_grid(fit, axes$x, axes$y))
  cbind(expand.grid(axes), density)
}

build_point_layer <- function(data) {
  points <- data$x[select_plot_rows(nrow(data$x)), , drop = FALSE]
  rows <- set_axis_units(data.frame(x = points[, 1], y = points[, 2]), data)
  ggplot2::geom_point(data = rows, colour = "grey55", size = 0.6)
}

build_surface_layers <- function(type) {
  switch(type,
    contour = list(
      ggplot2::geom_path(map_columns(group = "piece", colour = "mass")),
      ggplot2::scale_colour_viridis_d("Mass inside", end = 0.8)
    ),
    filled = list(
      ggplot2::geom_polygon(
        map_columns(group = "piece", subgroup = "subgroup", fill = "mass")
      ),
      ggplot2::scale_fill_viridis_d("Mass inside", direction = -1)
    ),
    image = list(
      ggplot2::geom_raster(map_columns(fill = "density"), interpolate = TRUE),
      ggplot2::scale_fill_gradientn(
        "Density",
        colours = grDevices::hcl.colors(9, "Blues 3", rev = TRUE)
      )
    )
  )
}
