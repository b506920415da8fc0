# The ggplot of univariate fits, from the views that base graphics draws too.

# `fits` is a list. If it has names, they become the column `panel`, which is
# mapped to colour under the title `legend`, if there is one.
build_univariate_ggplot <- function(fits, interval = "none", level = 0.95,
                                    xlim = NULL, ..., type = "density",
                                    log = NULL, legend = NULL) {
  check_no_dots(...)
  views <- if (is.null(legend)) {
    build_panel_views(fits, type, log, xlim, interval, level)
  } else {
    build_group_views(fits, type, log, xlim, interval, level)
  }
  view <- views[[length(views)]]
  unit <- fits[[1]]$spec$unit
  bind_rows <- function(frames) {
    rows <- bind_panels(frames)
    rows$x <- set_unit(rows$x, unit)
    rows
  }
  rows <- bind_rows(lapply(views, build_view_rows))
  bands <- lapply(views, `[[`, "band")
  has_zero <- view$log_x && any(rows$x < view$xlim[[1]] & rows$mass > 0)
  ylim <- range(lapply(views, `[[`, "ylim"))
  ggplot2::ggplot(rows, map_columns(x = "x", y = "y")) +
    list(
      if (any(lengths(bands) > 0)) build_band_layer(bind_rows(bands), legend),
      build_view_layer(view, legend),
      build_view_scales(view, has_zero),
      ggplot2::coord_cartesian(ylim = ylim)
    ) +
    ggplot2::labs(
      x = view$xlab, y = view$ylab, title = view$title, subtitle = view$subtitle
    ) +
    if (!is.null(legend)) ggplot2::labs(colour = legend)
}

# Views of fits to the same data, on the axes of the last.
build_panel_views <- function(fits, type, log, xlim, interval, level) {
  last <- build_univariate_view(fits[[length(fits)]], type, log, xlim)
  log <- paste0(if (last$log_x) "x", if (last$log_y) "y", "")
  lapply(fits, build_univariate_view, type, log, last$xlim, interval, level)
}

# The curve within `xlim`, with a row for each stem.
build_view_rows <- function(view) {
  is_visible <- function(x) x >= min(view$xlim) & x <= max(view$xlim)
  curve <- view$curve[is_visible(view$curve$x), ]
  rows <- data.frame(
    x = curve$x, y = pmax(curve$y, view$floor), mass = double(nrow(curve))
  )
  atoms <- view$atoms
  if (NROW(atoms) > 0) {
    is_zero <- view$log_x & atoms$value == 0
    if (any(is_zero)) atoms$value[is_zero] <- get_zero_position(view)
    # A stem's row must not alter the curve, so it has no height of its own.
    y <- if (view$is_pmf) atoms$mass else NA_real_
    stems <- data.frame(x = atoms$value, y = y, mass = atoms$mass)
    rows <- rbind(rows, stems[is_zero | is_visible(stems$x), ])
  }
  rows
}

map_group_colour <- function(aesthetic, legend, ...) {
  columns <- c(
    list(...), if (!is.null(legend)) stats::setNames("panel", aesthetic)
  )
  do.call(map_columns, as.list(columns))
}

build_band_layer <- function(rows, legend) {
  ggplot2::geom_ribbon(
    map_group_colour("fill", legend, x = "x", ymin = "lwr", ymax = "upr"), rows,
    alpha = 0.2, inherit.aes = FALSE, show.legend = FALSE
  )
}

build_view_layer <- function(view, legend) {
  if (view$type != "density") {
    return(ggplot2::geom_path(map_group_colour("colour", legend)))
  }
  ggplot2::layer(
    geom = build_curve_geom(), stat = "identity", position = "identity",
    mapping = map_group_colour("colour", legend, mass = "mass"),
    params = list(orientation = "x", is_pmf = view$is_pmf), key_glyph = "path"
  )
}

build_view_scales <- function(view, has_zero) {
  format_breaks <- function(at) format_values(at)
  x_scale <- if (has_zero) {
    at <- grDevices::axisTicks(log10(view$xlim), log = TRUE)
    at <- at[at >= view$xlim[[1]] & (length(at) < 7 | log10(at) %% 1 == 0)]
    ggplot2::scale_x_log10(
      breaks = c(get_zero_position(view), at), labels = format_breaks(c(0, at))
    )
  } else if (view$log_x) {
    ggplot2::scale_x_log10(labels = format_breaks)
  }
  list(x_scale, if (view$log_y) ggplot2::scale_y_log10(labels = format_breaks))
}
