#' Violin plots with ggplot2
#'
#' Like `ggplot2::geom_violin()`, with the estimate of [ukde()] for each group.
#' Scales, weights and computed variables are as in [geom_ukde()], with
#' `violinwidth` and `quantile` added. A point mass is a narrow bulge of the
#' same area, and a constant group is a line.
#'
#' @param ... Fixed aesthetics such as `fill = "grey"`; `width`; and
#'   `quantile.colour`, `quantile.linetype` and `quantile.linewidth`, which
#'   style the quantile lines and by default select the quartiles.
#' @inheritParams geom_ukde
#' @param trim Logical: whether each violin ends at the range of its group's
#'   data, or for a function `g` at extreme quantiles.
#' @param scale String: violins have equal `"area"` or equal `"width"`, or an
#'   area proportional to their `"count"`.
#' @param quantiles,draw_quantiles Numeric vector of probabilities, or `NULL`:
#'   the quantiles of the estimate to mark. The two names are synonyms.
#' @param drop Logical: whether to drop groups of one observation, with a
#'   warning. Otherwise each is a line.
#' @return A ggplot2 layer.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' library(ggplot2)
#' ggplot(mpg, aes(drv, hwy)) +
#'   geom_ukde_violin(quantiles = c(0.25, 0.5, 0.75))
#'
#' # The mean weight of five chicks.
#' ggplot(chickwts, aes(weight, feed)) +
#'   geom_ukde_violin(g = mean, m = 5)
#' @export
geom_ukde_violin <- function(mapping = NULL, data = NULL, position = "dodge",
                             ..., g = sum, m = 1, bw = "adaptive", adjust = 1,
                             kernel = "gaussian", replace = NULL, bounds = NULL,
                             atoms = TRUE, subsets = 2e5, trim = TRUE,
                             scale = "area", quantiles = draw_quantiles,
                             draw_quantiles = NULL, drop = TRUE, na.rm = FALSE,
                             orientation = NA, show.legend = NA,
                             inherit.aes = TRUE) {
  frame <- environment()
  settings <- resolve_layer_settings(frame, parent.frame(), "geom_ukde_violin")
  if (is.null(quantiles) && any(startsWith(c(...names(), ""), "quantile."))) {
    quantiles <- c(0.25, 0.5, 0.75)
  }
  is_valid <- is.numeric(quantiles) &&
    isTRUE(all(quantiles >= 0 & quantiles <= 1))
  if (!is.null(quantiles) && !is_valid) {
    abort(
      "`quantiles` must lie from 0 to 1, not ", describe_value(quantiles), "."
    )
  }
  settings <- c(settings, list(
    point_count = 512, is_refined = TRUE, trim = check_flag(trim, "trim"),
    scale = check_choice(scale, "scale", c("area", "count", "width")),
    quantiles = as.double(quantiles), min_size = 1 + check_flag(drop, "drop")
  ))
  new_layer(
    frame, build_violin_stat(), build_violin_geom(),
    settings = settings, orientation = orientation, ...
  )
}

build_violin_stat <- function() {
  new_stat(
    "StatUkdeViolin", compute_violins, c("x", "y"),
    extra_params = c("na.rm", "orientation", "settings", "width"),
    setup_params = function(data, params) {
      ggplot2::StatYdensity$setup_params(data, params)
    }
  )
}

compute_violins <- function(groups, params, layout) {
  settings <- params$settings
  axis <- ggplot2::flipped_names(params$flipped_aes)$y
  # From here on, `x` holds the data and `y` the violin's position.
  groups <- lapply(groups, ggplot2::flip_data, !params$flipped_aes)
  estimates <- estimate_groups(
    groups, settings, layout, axis, settings$min_size
  )
  violins <- map_estimates(estimates, function(fitted) {
    fitted <- add_grids(fitted, layout, axis, settings, is_separate = TRUE)
    fitted <- lapply(fitted, add_quantiles, settings$quantiles)
    violins <- Map(
      build_violin, fitted, smooth_atoms(fitted),
      groups[lengths(estimates) > 0], list(params[["width"]])
    )
    panels <- vapply(fitted, function(estimate) as.integer(estimate$panel), 0L)
    unsplit(
      lapply(split(violins, panels), scale_violins, settings$scale), panels
    )
  })
  lapply(violins, function(rows) {
    if (!is.null(rows)) {
      restore_orientation(ggplot2::flip_data(rows, TRUE), params$flipped_aes)
    }
  })
}

# Adds `quantiles` and their `probabilities`, and puts them on the grid.
add_quantiles <- function(estimate, probabilities) {
  values <- compute_scale_quantiles(estimate, probabilities)
  estimate$quantiles <- clamp(values, range(estimate$grid))
  estimate$probabilities <- probabilities
  estimate$grid <- sort(unique(c(estimate$grid, estimate$quantiles)))
  estimate
}

build_violin <- function(estimate, atom_density, group, width) {
  rows <- build_curve(estimate, atom_density)
  rows$quantile <- estimate$probabilities[match(rows$x, estimate$quantiles)]
  positions <- range(as.double(group$y))
  rows$y <- mean(positions)
  rows$width <- if (diff(positions) > 0) 0.9 * diff(positions) else width
  rows
}

# Adds `violinwidth` to the violins of one panel.
scale_violins <- function(violins, scale) {
  is_line <- vapply(violins, nrow, 0L) == 1
  peak <- max(unlist(lapply(violins[!is_line], `[[`, "density")), 1e-300)
  max_size <- max(vapply(violins, function(rows) rows$n[[1]], 0))
  Map(function(rows, is_line) {
    width <- rows$density / peak
    if (is_line || scale == "width") width <- rows$scaled
    rows$violinwidth <- width * if (scale == "count") rows$n / max_size else 1
    rows
  }, violins, is_line)
}

# ggplot2 3 derives quantiles from evenly spaced rows, and ggplot2 4 from the
# data. These lines are the estimate's quantiles in both.
build_violin_geom <- function() {
  parent <- ggplot2::GeomViolin
  ggplot2::ggproto(
    "GeomUkdeViolin", parent,
    draw_group = function(data, panel_params, coord, flipped_aes = FALSE,
                          lineend = "butt", linejoin = "round", linemitre = 10,
                          quantile.colour = NULL, quantile.linetype = NULL,
                          quantile.linewidth = NULL) {
      outline <- parent$draw_group(
        data, panel_params, coord,
        flipped_aes = flipped_aes, lineend = lineend, linejoin = linejoin,
        linemitre = linemitre
      )
      style <- list(
        colour = quantile.colour, linetype = quantile.linetype,
        linewidth = quantile.linewidth, alpha = NA
      )
      lines <- build_quantile_lines(data, Filter(length, style), flipped_aes)
      grid::grobTree(outline, if (!is.null(lines)) {
        ggplot2::GeomSegment$draw_panel(lines, panel_params, coord)
      })
    }
  )
}

build_quantile_lines <- function(data, style, flipped_aes) {
  rows <- ggplot2::flip_data(data[!is.na(data$quantile), ], flipped_aes)
  if (nrow(rows) > 0) {
    rows[names(style)] <- style
    rows$xend <- rows$x + rows$violinwidth * (rows$xmax - rows$x)
    rows$x <- rows$x - rows$violinwidth * (rows$x - rows$xmin)
    rows$yend <- rows$y
    ggplot2::flip_data(rows, flipped_aes)
  }
}
