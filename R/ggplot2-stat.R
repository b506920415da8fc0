#' @rdname geom_ukde
#' @param geom A geom, or its name, as in `ggplot2::stat_density()`.
#' @export
stat_ukde <- function(mapping = NULL, data = NULL, geom = "area",
                      position = "stack", ..., g = sum, m = 1, bw = "adaptive",
                      adjust = 1, kernel = "gaussian", replace = NULL,
                      bounds = NULL, atoms = TRUE, subsets = 2e5, n = 512,
                      trim = FALSE, interval = "none", level = 0.95,
                      na.rm = FALSE, orientation = NA, show.legend = NA,
                      inherit.aes = TRUE) {
  frame <- environment()
  settings <- resolve_curve_settings(frame, parent.frame(), "stat_ukde")
  layer <- new_layer(
    frame, StatUkde, geom,
    settings = settings, orientation = orientation, ...
  )
  add_layer_traits(layer, has_stems = FALSE)
}

# Adds to the settings of `layer` what its geom and position require.
add_layer_traits <- function(layer, has_stems) {
  settings <- layer$stat_params$settings
  is_even <- inherits(layer$geom, c("GeomRaster", "GeomTile"))
  layer$stat_params$settings <- c(settings, list(
    has_stems = has_stems, has_zero_baseline = inherits(layer$geom, "GeomArea"),
    is_refined = settings$point_count >= 512 && !is_even,
    is_filled = inherits(layer$position, "PositionFill")
  ))
  layer
}

#' @rdname geom_ukde
#' @format NULL
#' @usage NULL
#' @export
StatUkde <- NULL

.onLoad <- function(libname, pkgname) { # nolint: object_name_linter.
  delayedAssign(
    "StatUkde",
    if (requireNamespace("ggplot2", quietly = TRUE)) build_curve_stat(),
    assign.env = asNamespace(pkgname)
  )
}

resolve_curve_settings <- function(frame, env, caller) {
  settings <- resolve_layer_settings(frame, env, caller)
  level <- check_probabilities(frame$level, "level", 1)
  c(settings, list(
    point_count = check_integer(frame$n, "n", 2, 1e5),
    trim = check_flag(frame$trim, "trim"),
    level = if (is_interval_requested(frame$interval)) level
  ))
}

build_curve_stat <- function() {
  # The arguments that a call such as `geom_line(stat = "ukde")` can pass on.
  arguments <- c(
    inherited_settings, "bw", "adjust", "n", "trim", "interval", "level"
  )
  new_stat(
    "StatUkde", compute_curves, "x|y",
    default_aes = ggplot2::StatDensity$default_aes,
    extra_params = c("na.rm", "orientation", "settings", arguments),
    setup_params = function(data, params) {
      if (is.null(params$settings)) {
        given <- params[intersect(names(params), arguments)]
        layer <- do.call(stat_ukde, c(given, geom = "line"))
        params$settings <- layer$stat_params$settings
      }
      params$flipped_aes <- ggplot2::has_flipped_aes(
        data, params,
        main_is_orthogonal = FALSE, main_is_continuous = TRUE
      )
      params
    }
  )
}

compute_curves <- function(groups, params, layout) {
  settings <- params$settings
  axes <- ggplot2::flipped_names(params$flipped_aes)
  if (settings$has_zero_baseline) {
    check_density_axis(groups[[1]][[axes$y]], axes$y, settings$caller)
  }
  groups <- lapply(groups, ggplot2::flip_data, params$flipped_aes)
  estimates <- estimate_groups(groups, settings, layout, axes$x)
  curves <- map_estimates(estimates, function(estimates) {
    build_curves(add_grids(estimates, layout, axes$x, settings), settings)
  })
  lapply(curves, restore_orientation, params$flipped_aes)
}

check_density_axis <- function(values, axis, caller) {
  if (inherits(values, "mapped_discrete")) {
    abort(
      "`", caller, "()` draws the density on `", axis, "`, but `", axis,
      "` is mapped to categories. Use `geom_ukde_violin()`, or map the ",
      "categories to `colour` or `fill`."
    )
  }
}

# Replaces the estimates that are not NULL by the elements of `f()` of them.
map_estimates <- function(estimates, f) {
  is_fitted <- lengths(estimates) > 0
  if (any(is_fitted)) estimates[is_fitted] <- f(estimates[is_fitted])
  estimates
}

restore_orientation <- function(rows, flipped_aes) {
  if (!is.null(rows)) ggplot2::flip_data(cbind(rows, flipped_aes), flipped_aes)
}

build_curves <- function(estimates, settings) {
  level <- settings[["level"]]
  if (!settings$has_stems) {
    return(Map(build_curve, estimates, smooth_atoms(estimates), list(level)))
  }
  if (are_discrete(estimates)) {
    return(lapply(estimates, build_pmf))
  }
  lapply(estimates, function(estimate) {
    curve <- build_curve(estimate, NULL, level)
    if (is.null(level)) curve else append_band_rows(curve, estimate)
  })
}

# Repeats the rows with each limit of the band as their `density`. ggplot2 then
# applies the mapping and the scale of the curve to the band too.
append_band_rows <- function(curve, estimate) {
  parts <- lapply(c("density", "lwr", "upr"), function(part) {
    rows <- cbind(replace(curve, "density", curve[part]), band_part = part)
    add_scaled_densities(rows, estimate, peak = max(curve$density))
  })
  do.call(rbind, parts)
}
