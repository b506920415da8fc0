#' ggplot2 layers of density estimates
#'
#' Like `ggplot2::geom_density()` and `ggplot2::stat_density()`, with the
#' estimate of [ukde()] for each group and panel. `stat = "ukde"` works in other
#' geoms, and takes the same arguments; to give `m` there, name `mapping` too,
#' or R takes `m` as its abbreviation. They need ggplot2.
#'
#' The curves of a panel share one grid, so they can be stacked. The grid covers
#' the estimates' mass, or the limits of the scale if you set them. Those limits
#' also drop observations, as everywhere in ggplot2; to zoom in, use
#' `ggplot2::coord_cartesian()`. A pole at an end of the support is clipped.
#'
#' On a transformed scale, the curve is the density of the transformed value.
#' `g`, `bounds` and `atoms` are in the data's units, and `bw` is in the
#' scale's. With a kernel estimator, a sum then has no fast path, and is sampled
#' past `subsets`.
#'
#' A group that cannot be fitted, such as one with a single observation, is
#' dropped with a warning that names it and gives the cause. Observations
#' outside `bounds` are removed with a warning too.
#'
#' @section Point masses:
#' `geom_ukde()` draws a point mass as a stem labelled with its probability; a
#' stem as high as the panel would be 100%. If the variable is discrete, the
#' axis shows the probabilities. As in [ukde_groups], that is decided from all
#' groups together.
#'
#' Stacked curves and other geoms have no stems. There each point mass is a
#' narrow bump of the same area, with the same width in every group.
#'
#' @section Aesthetics:
#' `x` or `y` is required. `weight` and `counts` are the `weights` and `counts`
#' of [ukde()]. The rest are those of the geom.
#'
#' @section Computed variables:
#' For `ggplot2::after_stat()`:
#' * `density`: the estimate, without the point masses that are stems;
#' * `count`: the density times the number of observations, `n`;
#' * `wdensity`: the density times the total weight;
#' * `scaled`, `ndensity`: the density over its largest value;
#' * `lwr`, `upr`: the limits of the band, with `interval = "confidence"`;
#' * `mass`: the probability of the stem at this value, or zero;
#' * `bw`: the group's bandwidth.
#'
#' @param mapping Aesthetic mappings from `ggplot2::aes()`, or `NULL`.
#' @param data Data frame, a function of the plot's data, or `NULL`.
#' @param position A position adjustment, or a string that names one.
#' @param orientation String, `"x"` or `"y"`; or `NA` to infer it.
#' @param show.legend,inherit.aes Logical, as in `ggplot2::layer()`.
#' @param ... Fixed aesthetics such as `colour = "red"`, and other arguments of
#'   `ggplot2::layer()`.
#' @inheritParams ukde
#' @param n Whole number of evenly spaced points, from 2 to 1e5. From 512, more
#'   are added where they would step over an estimate's features.
#' @param trim Logical: whether each curve ends at the range of its group's
#'   data, or for a function `g` at extreme quantiles. Such curves do not stack.
#' @param interval String: `"confidence"` adds the band of [predict.ukde()].
#' @param level Number between 0 and 1: the band's confidence level.
#' @param na.rm Logical: whether to drop missing values without a warning.
#' @return A ggplot2 layer. `StatUkde` is the ggproto object of `stat_ukde()`.
#' @seealso [geom_ukde_violin()], [geom_ukde_2d()], and [autoplot.ukde()] for a
#'   fit that you already have.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' library(ggplot2)
#' ggplot(iris, aes(Sepal.Length, fill = Species)) +
#'   geom_ukde(alpha = 0.4)
#'
#' # The worst ozone reading of three days, month by month.
#' ggplot(airquality, aes(Ozone)) +
#'   geom_ukde(g = max, m = 3, interval = "confidence", na.rm = TRUE) +
#'   facet_wrap(~Month)
#'
#' # The fraction of each cut, given the price.
#' ggplot(diamonds, aes(price, after_stat(count), fill = cut)) +
#'   geom_ukde(position = "fill") +
#'   scale_x_log10()
#'
#' # Ridgelines.
#' if (requireNamespace("ggridges", quietly = TRUE)) {
#'   ggplot(mpg, aes(hwy, class, height = after_stat(density))) +
#'     ggridges::geom_density_ridges(stat = "ukde")
#' }
#' @export
geom_ukde <- function(mapping = NULL, data = NULL, position = "identity", ...,
                      g = sum, m = 1, bw = "adaptive", adjust = 1,
                      kernel = "gaussian", replace = NULL, bounds = NULL,
                      atoms = TRUE, subsets = 2e5, n = 512, trim = FALSE,
                      interval = "none", level = 0.95, na.rm = FALSE,
                      orientation = NA, show.legend = NA, inherit.aes = TRUE) {
  frame <- environment()
  settings <- resolve_curve_settings(frame, parent.frame(), "geom_ukde")
  layer <- new_layer(
    frame, StatUkde, build_curve_geom(),
    settings = settings, orientation = orientation, ...
  )
  is_stacked <- inherits(layer$position, "PositionStack")
  if (is_stacked && !is.null(settings[["level"]])) {
    abort("`interval` does not apply to a stacked `position`.")
  }
  add_layer_traits(layer, has_stems = !is_stacked)
}

# The curve of `geom_density()`, with its band and stems.
build_curve_geom <- function() {
  parent <- ggplot2::GeomDensity
  ggplot2::ggproto(
    "GeomUkde", parent,
    optional_aes = c("mass", "is_pmf"),
    handle_na = function(data, params) data,
    setup_data = function(data, params) {
      data <- ggplot2::flip_data(data, params$flipped_aes)
      data <- add_stem_offsets(fold_band_rows(data))
      parent$setup_data(ggplot2::flip_data(data, params$flipped_aes), params)
    },
    draw_group = function(data, panel_params, coord, lineend = "butt",
                          linejoin = "round", linemitre = 10, na.rm = FALSE,
                          flipped_aes = FALSE, outline.type = "upper") {
      draw_ribbon <- function(rows) {
        parent$draw_group(
          rows, panel_params, coord,
          lineend = lineend, linejoin = linejoin, linemitre = linemitre,
          na.rm = na.rm, flipped_aes = flipped_aes, outline.type = outline.type
        )
      }
      rows <- ggplot2::flip_data(data, flipped_aes)
      # `autoplot()` gives stems rows of their own, with no height.
      is_curve <- !is.na(rows$y) | rows$mass == 0
      grid::grobTree(
        if (!is.null(rows$ymax_final)) {
          draw_ribbon(ggplot2::flip_data(build_band_rows(rows), flipped_aes))
        },
        if (!isTRUE(rows$is_pmf[[1]]) && any(is_curve)) {
          draw_ribbon(data[is_curve, ])
        },
        build_stems_grob(rows, panel_params, coord, flipped_aes)
      )
    }
  )
}

# Reverses `append_band_rows()`, into columns that the position scale covers.
fold_band_rows <- function(data) {
  if (is.null(data$band_part)) {
    return(data)
  }
  curve <- data[data$band_part == "density", names(data) != "band_part"]
  curve$ymin_final <- data$y[data$band_part == "lwr"]
  curve$ymax_final <- data$y[data$band_part == "upr"]
  curve
}

build_band_rows <- function(rows) {
  rows$ymin <- rows$ymin_final
  rows$ymax <- rows$ymax_final
  if (anyNA(rows$fill)) rows$fill <- rows$colour
  rows$colour <- NA
  rows$alpha <- 0.2
  rows
}

# Stems of several groups at one value are drawn side by side.
add_stem_offsets <- function(data) {
  stems <- which(data[["mass"]] > 0)
  if (length(stems) > 0) {
    apply_by_value <- function(f) {
      sites <- paste(data$PANEL[stems], data$x[stems])
      replace(data$mass, stems, stats::ave(data$mass[stems], sites, FUN = f))
    }
    data$stem_offset <- apply_by_value(\(x) seq_along(x) - (length(x) + 1) / 2)
    data$stem_count <- apply_by_value(length)
    data$label_line <- apply_by_value(\(x) rank(x, ties.method = "first"))
  }
  data
}

build_stems_grob <- function(rows, panel_params, coord, flipped) {
  is_pmf <- isTRUE(rows$is_pmf[[1]])
  stems <- rows[which(rows[["mass"]] > if (is_pmf) 0 else 5e-4), ]
  if (nrow(stems) == 0) {
    return(NULL)
  }
  stems <- stems[order(-stems$mass), ]
  is_sparse <- nrow(stems) <= 60
  axes <- ggplot2::flipped_names(flipped)
  heights <- coord$backtransform_range(panel_params)[[axes$y]]
  # A stem starts at the panel's edge if zero is not on the axis.
  base <- max(0, min(heights))
  scaled_mass <- base + 0.9 * stems$mass * (max(heights) - base)
  is_vertical <- flipped == inherits(coord, "CoordFlip")
  offset <- stems$stem_offset * 5 * is_sparse
  locate <- function(height) {
    points <- ggplot2::flip_data(data.frame(x = stems$x, y = height), flipped)
    points <- coord$transform(points, panel_params)
    list(
      x = grid::unit(points$x, "npc") + grid::unit(offset * is_vertical, "pt"),
      y = grid::unit(points$y, "npc") + grid::unit(offset * !is_vertical, "pt")
    )
  }
  start <- locate(base)
  end <- locate(if (is_pmf) stems$y else scaled_mass)
  grid::grobTree(
    grid::segmentsGrob(start$x, start$y, end$x, end$y),
    if (is_sparse) grid::circleGrob(end$x, end$y, grid::unit(2.5, "pt")),
    if (!is_pmf) build_stem_labels(stems, end),
    gp = build_stem_style(stems[1, ], is_sparse), name = "stems"
  )
}

# A label is above its stem, or to the right of stems that share a value.
build_stem_labels <- function(stems, end) {
  is_shared <- stems$stem_count > 1
  shift <- is_shared * (5 * (stems$stem_count / 2 - stems$stem_offset) + 2)
  grid::textGrob(
    format_percent(stems$mass, 2), end$x + grid::unit(shift, "pt"),
    end$y + grid::unit(9 * (stems$label_line - is_shared), "pt"),
    hjust = 0.5 * !is_shared, check.overlap = TRUE
  )
}

build_stem_style <- function(stem, is_sparse) {
  # Groups that differ only in their fill are told apart by it.
  fill <- if (is.na(stem$fill)) stem$colour else stem$fill
  grid::gpar(
    col = if (is.na(stem$colour)) fill else stem$colour, fill = fill,
    lwd = (1 + is_sparse / 2) * ggplot2::.pt * stem$linewidth, fontsize = 9
  )
}
