# The density curves behind `stat_ukde()`, `geom_ukde()` and the violins.

# An estimate for each of `groups`, whose data are in `x`, or NULL if it cannot
# be fitted. An estimate is the result of `resolve_fit_space()` with
# * `fit`, and its point masses as `atoms`, on the scale;
# * `anchors`: the range of the data, or typical values of g;
# * `extent`: the range that holds all visible mass;
# * `total_weight`, `panel`, and the position `scale`.
estimate_groups <- function(groups, settings, layout, axis, min_size = 2) {
  scales <- lapply(groups, \(group) get_panel_scales(group, layout)[[axis]])
  space <- resolve_fit_space(settings, get_scale_transformation(scales[[1]]))
  get_values <- function(rows) space$get_values(rows$x)
  is_plain <- has_identity_g(settings)
  if (is_plain && !is.null(settings$bounds)) {
    groups <- drop_outside_bounds(groups, space$settings, get_values)
  }
  fits <- fit_layer_groups(groups, space$settings, get_values, min_size)
  Map(function(fit, group, scale) {
    if (is.null(fit)) {
      return(NULL)
    }
    check_axis_unit(fit, get_values(group[1, ]))
    masses <- group[intersect(c("weight", "counts"), names(group))]
    atoms <- data.frame(
      value = space$to_scale(as.double(fit$atoms$value)), mass = fit$atoms$mass
    )
    estimate <- c(space, list(
      fit = fit, atoms = atoms[is.finite(atoms$value), ], scale = scale,
      total_weight = sum(Reduce(`*`, masses, rep(1, nrow(group)))),
      panel = group$PANEL[[1]]
    ))
    c(estimate, measure_estimate(estimate, if (is_plain) group$x))
  }, fits, groups, scales)
}

# `geom_density()` removes these rows too, where `ukde()` refuses them.
drop_outside_bounds <- function(groups, settings, get_values) {
  kept <- lapply(groups, function(group) {
    values <- get_values(group)
    bounds <- check_bounds(settings$bounds, get_time_unit(values))
    group[as.double(values) == clamp(as.double(values), bounds), ]
  })
  count <- sum(vapply(groups, nrow, 0L) - vapply(kept, nrow, 0L))
  if (count > 0) {
    warn(
      "`", settings$caller, "()` removed ", format_count(count, "row"),
      " outside `bounds`."
    )
  }
  kept
}

check_axis_unit <- function(fit, values) {
  class <- get_time_unit(values)$class
  if (!identical(class, "difftime") && !identical(class, fit$spec$unit$class)) {
    abort("The values of `g` are not times, so they do not fit on this axis.")
  }
}

# Quantiles on the scale, which may be outside its domain.
compute_scale_quantiles <- function(estimate, p) {
  estimate$to_scale(ffi_query_density(estimate$fit, "quantile", p))
}

measure_estimate <- function(estimate, values) {
  fit <- estimate$fit
  keep_finite <- function(x) x[is.finite(x)]
  anchors <- if (is.null(values)) {
    tail <- min(max(0.5 / fit$spec$data$n, 5e-4), 0.005)
    keep_finite(compute_scale_quantiles(estimate, c(tail, 1:49 / 50, 1 - tail)))
  } else {
    range(values)
  }
  if (length(anchors) == 0) {
    abort("The values of `g` are outside the domain of the scale.")
  }
  tails <- compute_scale_quantiles(estimate, c(1e-4, 1 - 1e-4))
  extent <- range(anchors, keep_finite(tails))
  if (fit$spec$estimator != "kernel") {
    # An extrapolated tail can be many times as long as the sample.
    extent <- clamp(extent, grDevices::extendrange(anchors, f = 0.25))
    is_visible <- fit$y > 5e-4 * max(fit$y, 0)
    if (estimate$is_on_scale) {
      extent <- clamp(extent, range(anchors, as.double(fit$x)[is_visible]))
    }
  }
  support <- keep_finite(compute_scale_quantiles(estimate, c(0, 1)))
  is_near <- abs(support - mean(extent)) < 0.55 * diff(extent)
  list(anchors = anchors, extent = range(extent, support[is_near]))
}

# Adds to each estimate the `limits` and the `grid` on which it is drawn. Unless
# `is_separate`, the estimates of a panel share both, and so can be stacked.
add_grids <- function(estimates, layout, axis, settings,
                      is_separate = settings$trim) {
  collect <- function(indices, name) {
    unlist(lapply(estimates[indices], `[[`, name), use.names = FALSE)
  }
  indices <- seq_along(estimates)
  panels <- as.integer(collect(indices, "panel"))
  rows <- match(panels, layout$layout$PANEL)
  scale_ids <- layout$layout[[paste0("SCALE_", toupper(axis))]][rows]
  # Proportions of extrapolated tails would mislead.
  span <- if (isTRUE(settings$is_filled)) "anchors" else "extent"
  for (members in split(indices, if (is_separate) indices else panels)) {
    peers <- which(scale_ids == scale_ids[[members[[1]]]])
    limits <- resolve_drawn_range(
      range(collect(peers, span)), collect(peers, "anchors"),
      estimates[[members[[1]]]]$scale, layout$coord, axis
    )
    ends <- limits
    if (is_separate) {
      ends <- range(
        collect(members, if (settings$trim) "anchors" else "extent")
      )
      ends <- clamp(ends, limits)
    }
    grid <- unique(spread_evenly(ends, settings$point_count))
    if (settings$is_refined) grid <- refine_grid(grid, estimates[members])
    fields <- list(limits = limits, grid = grid)
    estimates[members] <- lapply(estimates[members], c, fields)
  }
  estimates
}

# Adds the points of a fit's own grid if one cell of `grid` would hold over 2%
# of its continuous mass.
refine_grid <- function(grid, estimates) {
  extra <- lapply(estimates, function(estimate) {
    fit <- estimate$fit
    if (is_discrete(fit)) {
      return(NULL)
    }
    x <- sort(estimate$from_scale(grid))
    atoms_below <- findInterval(x, as.double(fit$atoms$value))
    cdf <- ffi_query_density(fit, "tail", x) -
      c(0, cumsum(fit$atoms$mass))[atoms_below + 1]
    if (any(diff(cdf) > 0.02 * (1 - sum(fit$atoms$mass)))) {
      estimate$to_scale(as.double(fit$x))
    }
  })
  extra <- sort(as.double(unlist(extra, use.names = FALSE)))
  extra <- extra[extra > min(grid) & extra < max(grid)]
  stride <- ceiling(length(extra) / 4096)
  sort(unique(c(grid, extra[seq_along(extra) %% stride == 0])))
}

# The continuous part at `x`: `density` and, for a `level`, `lwr` and `upr`.
evaluate_on_scale <- function(estimate, x, level) {
  fit <- estimate$fit
  points <- estimate$from_scale(x)
  values <- list(density = ffi_query_density(fit, "density", points))
  if (!is.null(level)) {
    values[c("lwr", "upr")] <- if (is_discrete(fit)) {
      values
    } else {
      predict(fit, points, "confidence", level)[c("lwr", "upr")]
    }
  }
  if (!estimate$is_on_scale && !is_discrete(fit)) {
    step <- 1e-6 * diff(estimate$extent)
    above <- pmin(x + step, max(x))
    below <- pmax(x - step, min(x))
    change <- estimate$from_scale(above) - estimate$from_scale(below)
    values <- lapply(values, `*`, abs(change) / (above - below))
  }
  lapply(values, clip_pole, x, estimate)
}

# Limits the height of a density that is largest at an end of its support.
clip_pole <- function(y, x, estimate) {
  y[is.na(y)] <- 0
  support <- compute_scale_quantiles(estimate, c(0, 1))
  index <- which.max(y)
  distance <- abs(x[[index]] - support)
  neighbours <- x[intersect(index + c(-1, 1), seq_along(x))]
  if (y[[index]] == 0 ||
    !any(distance <= max(abs(neighbours - x[[index]]), 0), na.rm = TRUE)) {
    return(y)
  }
  view <- list(xlim = estimate$extent, log_x = FALSE, log_y = FALSE)
  is_inside <- x >= estimate$extent[[1]] & x <= estimate$extent[[2]]
  is_used <- is.finite(y) & (is_inside | !any(is_inside))
  pmin(y, compute_peak(x[is_used], y[is_used], view))
}

are_discrete <- function(estimates) {
  all(vapply(estimates, function(estimate) is_discrete(estimate$fit), NA))
}

# A density for the point masses of each estimate, on its grid. All groups have
# the same kernel, so that their heights are in the ratio of their masses.
smooth_atoms <- function(estimates) {
  is_pmf <- are_discrete(estimates)
  values <- unlist(lapply(estimates, function(estimate) estimate$atoms$value))
  gaps <- if (is_pmf) diff(sort(unique(values)))
  min_bw <- if (length(gaps) > 0) 0.3 * stats::median(gaps) else 0
  lapply(estimates, function(estimate) {
    limits <- estimate$limits
    atoms <- estimate$atoms
    atoms <- atoms[atoms$value >= limits[[1]] & atoms$value <= limits[[2]], ]
    if (nrow(atoms) == 0) {
      return(0)
    }
    bw <- max(diff(limits) / 50, min_bw)
    fit <- ukde(
      atoms$value,
      weights = atoms$mass, bw = if (bw > 0) bw else 1, atoms = FALSE,
      bounds = if (!is_pmf) limits
    )
    sum(atoms$mass) * ffi_query_density(fit, "density", estimate$grid)
  })
}

# The computed variables of an estimate. `atom_density` is its point masses as a
# density on its grid, or NULL to give each a row with its `mass`.
build_curve <- function(estimate, atom_density, level = NULL) {
  x <- estimate$grid
  atoms <- estimate$atoms[0, ]
  if (is.null(atom_density)) {
    atoms <- estimate$atoms
    atoms <- atoms[atoms$value >= min(x) & atoms$value <= max(x), ]
    x <- sort(unique(c(x, atoms$value)))
  }
  values <- evaluate_on_scale(estimate, x, level)
  if (!is.null(atom_density)) {
    # `position_fill()` divides by the total, which must not be zero.
    values <- lapply(values, function(y) pmax(y + atom_density, 1e-300))
  }
  mass <- c(0, atoms$mass)[match(x, atoms$value, nomatch = 0) + 1]
  add_scaled_densities(data.frame(x = x, values, mass = mass), estimate)
}

# The rows of a discrete estimate, whose `density` is its probabilities.
build_pmf <- function(estimate) {
  atoms <- estimate$atoms
  limits <- grDevices::extendrange(estimate$limits, f = 1e-12)
  atoms <- atoms[atoms$value >= limits[[1]] & atoms$value <= limits[[2]], ]
  if (nrow(atoms) > 0) {
    rows <- data.frame(x = atoms$value, density = atoms$mass, mass = atoms$mass)
    add_scaled_densities(cbind(rows, is_pmf = TRUE), estimate)
  }
}

add_scaled_densities <- function(rows, estimate, peak = max(rows$density)) {
  rows$scaled <- rows$ndensity <- rows$density / max(peak, 1e-300)
  rows$n <- estimate$fit$spec$data$n
  rows$count <- rows$density * rows$n
  rows$wdensity <- rows$density * estimate$total_weight
  rows$bw <- as.double(estimate$fit$bw)[1]
  rows
}
