#' Bivariate density contours with ggplot2
#'
#' Like `ggplot2::geom_density_2d()` and `geom_density_2d_filled()`, with the
#' estimate of [ukde()] for each group and panel. By default each contour
#' encloses a stated probability, as in [find_hdr()], so that groups and panels
#' are comparable. It needs ggplot2.
#'
#' @section Aesthetics:
#' `x` and `y` are required. `weight` and `counts` are the `weights` and
#' `counts` of [ukde()]. The rest are those of `ggplot2::geom_density_2d()`.
#'
#' @section Computed variables:
#' For `ggplot2::after_stat()`:
#' * `mass`: the probability that the contour encloses, as an ordered factor;
#' * `level`: for lines, the density on the contour. For filled bands, an
#'   ordered factor that increases with the density, and is the default `fill`;
#' * `nlevel`: the contour's density over the group's highest contour's;
#' * `piece`: the index of a line or band within its group.
#'
#' @inheritParams geom_ukde
#' @param mass Numeric vector of probabilities between 0 and 1: the mass that
#'   each contour encloses.
#' @param filled Logical: whether to fill the bands between the contours.
#' @param bins,binwidth,breaks A whole number, a positive number or a numeric
#'   vector. Any of them replaces `mass` by contours at levels of `contour_var`
#'   that all groups share: about `bins` of them, every `binwidth`, or `breaks`.
#' @param contour_var String: `"density"`; `"ndensity"`, the density over its
#'   maximum; or `"count"`, the density times the number of observations. The
#'   last two imply `bins = 10`.
#' @param bw String, numbers or matrix, as in [ukde()], in the scales' units.
#' @param bounds List of two numeric pairs: the limits of `x` and of `y`. With
#'   `NULL` for either or both, they are inferred.
#' @param n Whole number: the minimum number of grid lines on each axis, from 2
#'   to 1000.
#' @return A ggplot2 layer.
#' @seealso [autoplot.ukde()] for a fit that you already have.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' library(ggplot2)
#' ggplot(faithful, aes(eruptions, waiting)) +
#'   geom_ukde_2d(filled = TRUE) +
#'   geom_point(size = 0.5)
#'
#' ggplot(iris, aes(Sepal.Length, Sepal.Width, colour = Species)) +
#'   geom_ukde_2d(aes(linetype = after_stat(mass)), mass = c(0.5, 0.9))
#' @export
geom_ukde_2d <- function(mapping = NULL, data = NULL, position = "identity",
                         ..., mass = c(0.25, 0.5, 0.75, 0.95), filled = FALSE,
                         bins = NULL, binwidth = NULL, breaks = NULL,
                         contour_var = "density", bw = "adaptive", adjust = 1,
                         kernel = "gaussian", bounds = NULL, n = 100,
                         na.rm = FALSE, show.legend = NA, inherit.aes = TRUE) {
  arguments <- c(
    list(adjust = adjust, na.rm = na.rm, bounds = bounds),
    if (!missing(bw)) list(bw = bw), if (!missing(kernel)) list(kernel = kernel)
  )
  settings <- c(
    do.call(resolve_bivariate_settings, arguments),
    check_contour_levels(bins, binwidth, breaks, contour_var),
    list(
      mass = sort(unique(check_probabilities(mass, "mass")), TRUE),
      filled = check_flag(filled, "filled"),
      point_count = check_integer(n, "n", 2, 1000)
    )
  )
  stat <- new_stat(
    "StatUkde2d", compute_contours, c("x", "y"),
    extra_params = c("na.rm", "settings"),
    default_aes = if (filled) {
      ggplot2::StatDensity2dFilled$default_aes
    } else {
      ggplot2::aes()
    }
  )
  geom <- if (filled) ggplot2::GeomDensity2dFilled else ggplot2::GeomDensity2d
  new_layer(environment(), stat, geom, settings = settings, ...)
}

# `resolve_spec()` reads the arguments that this layer lacks from this frame.
resolve_bivariate_settings <- function(adjust, bounds, na.rm, bw = NULL,
                                       kernel = "gaussian", g = sum, m = 1,
                                       replace = NULL, atoms = TRUE,
                                       subsets = 2e5) {
  if (!is.null(bounds) && (!is.list(bounds) || length(bounds) != 2)) {
    abort(
      "`bounds` must be a list of 2 pairs, not ", describe_value(bounds), "."
    )
  }
  resolve_layer_settings(environment(), emptyenv(), "geom_ukde_2d")
}

check_contour_levels <- function(bins, binwidth, breaks, contour_var) {
  contour_var <- check_choice(
    contour_var, "contour_var", c("density", "ndensity", "count")
  )
  get_breaks <- if (is.function(breaks)) {
    function(peak) breaks(c(0, peak), peak / if (is.null(bins)) 10 else bins)
  } else if (!is.null(breaks)) {
    breaks <- convert_to_double(breaks, "`breaks`")
    function(peak) breaks
  } else if (!is.null(binwidth)) {
    binwidth <- check_positive(binwidth, "binwidth")
    function(peak) binwidth * 0:min(ceiling(peak / binwidth), 1000)
  } else if (!is.null(bins) || contour_var != "density") {
    bins <- if (is.null(bins)) 10 else check_integer(bins, "bins", high = 1000)
    function(peak) peak * 1.0001 * 0:bins / bins
  }
  list(get_breaks = get_breaks, contour_var = contour_var)
}

compute_contours <- function(groups, params, layout) {
  settings <- params$settings
  scales <- lapply(groups, get_panel_scales, layout)
  transformations <- lapply(scales[[1]], get_scale_transformation)
  if (!is.null(settings$bounds)) {
    settings$bounds <- unname(Map(function(pair, transformation) {
      if (!is.null(pair)) transform_bounds(pair, transformation)
    }, settings$bounds, transformations))
  }
  get_values <- function(rows) list2DF(lapply(rows[c("x", "y")], as.double))
  fits <- fit_layer_groups(groups, settings, get_values)
  is_fitted <- lengths(fits) > 0
  map_estimates(fits, function(fits) {
    surfaces <- Map(
      build_surface, fits, groups[is_fitted], scales[is_fitted],
      list(layout$coord), list(settings)
    )
    peak <- max(vapply(surfaces, function(surface) max(surface$z), 0))
    lapply(surfaces, trace_surface, settings, peak)
  })
}

# The grid `x`, `y`, `z` to contour, the `group`, and the mass `thresholds`.
build_surface <- function(fit, group, scales, coord, settings) {
  is_by_mass <- is.null(settings$get_breaks)
  thresholds <- find_hdr(fit, if (is_by_mass) settings$mass else 0.99)$density
  axes <- Map(function(axis, ends) {
    scale <- scales[[axis]]
    # Bands that start at zero fill the panel.
    if (!is_by_mass) ends <- range(ends, scale$dimension())
    ends <- resolve_drawn_range(ends, scale$dimension(), scale, coord, axis)
    domain <- transform_bounds(NULL, get_scale_transformation(scale))
    clamp(ends, domain)
  }, c("x", "y"), find_contour_limits(fit, min(thresholds)))
  surface <- evaluate_view_grid(fit, axes, settings$point_count)
  surface$z <- surface$z * switch(settings$contour_var,
    density = 1,
    ndensity = 1 / max(surface$z),
    count = fit$spec$data$n
  )
  c(surface, list(thresholds = thresholds, group = group$group[[1]]))
}

trace_surface <- function(surface, settings, peak) {
  if (is.null(settings$get_breaks)) {
    levels <- c(surface$thresholds, if (settings$filled) Inf)
    labels <- format_percent(settings$mass, 15)
  } else {
    levels <- sort(unique(settings$get_breaks(peak)))
    text <- format(levels, digits = 3, trim = TRUE)
    labels <- make.unique(paste0("(", text, ", ", c(text[-1], ""), "]"))
    if (!settings$filled) levels <- levels[levels > 0]
  }
  lower <- if (settings$filled) levels[-length(levels)] else levels
  paths <- if (settings$filled) {
    isoband::isobands(surface$x, surface$y, t(surface$z), lower, levels[-1])
  } else {
    isoband::isolines(surface$x, surface$y, t(surface$z), levels)
  }
  collect <- function(name) unlist(lapply(paths, `[[`, name), use.names = FALSE)
  index <- rep(seq_along(paths), lengths(lapply(paths, `[[`, "x")))
  if (length(index) == 0) {
    return(NULL)
  }
  rows <- data.frame(
    x = collect("x"), y = collect("y"), level = lower[index],
    nlevel = lower[index] / max(lower[index]), piece = index
  )
  classes <- ordered(labels[index], labels[seq_along(lower)])
  if (is.null(settings$get_breaks)) rows$mass <- ordered(classes, rev(labels))
  if (settings$filled) {
    rows$level <- classes
    rows$subgroup <- collect("id")
  } else {
    line_ids <- paste(index, collect("id"))
    rows$piece <- match(line_ids, unique(line_ids))
  }
  rows$group <- factor(sprintf("%05d-%05d", abs(surface$group), rows$piece))
  rows
}
