# Between the units of the data and those of a position scale.

get_scale_transformation <- function(scale) {
  if (!inherits(scale, "ScaleContinuous")) {
    # Discrete and binned scales map the data to 1, 2, ...
    return(get_scale_transformation(ggplot2::scale_x_continuous()))
  }
  # ggplot2 3.5 replaced the field with a method.
  method <- scale$get_transformation
  if (is.null(method)) scale$trans else method()
}

clamp <- function(x, limits) pmin(pmax(x, limits[[1]]), limits[[2]])

time_transformations <- c("date", "time", "hms", "timespan")

# Chooses the units in which to fit. Returns the `settings` in those units, the
# maps `to_scale` and `from_scale` between them and the scale's, whether these
# are the identity (`is_on_scale`), and `get_values()`, which converts data.
resolve_fit_space <- function(settings, transformation) {
  space <- list(
    settings = settings, to_scale = identity, from_scale = identity,
    is_on_scale = TRUE, get_values = as.double
  )
  name <- transformation$name
  if (name %in% time_transformations) {
    space$get_values <- function(x) transformation$inverse(as.double(x))
  } else if (name == "identity") {
    return(space)
  } else if (is_fitted_on_scale(settings, name)) {
    space$settings <- transform_settings(settings, transformation)
  } else {
    space$is_on_scale <- FALSE
    space$to_scale <- function(x) suppressWarnings(transformation$transform(x))
    space$from_scale <- transformation$inverse
    # Rounding undoes the error of the round trip, which could cross `bounds`.
    digits <- if (name == "reverse") 22 else 13
    space$get_values <- function(x) signif(transformation$inverse(x), digits)
  }
  space
}

# The adaptive estimate of a statistic is computed in the data's units, where
# sums are exact, and then transformed. Other estimates smooth on the scale.
is_fitted_on_scale <- function(settings, transformation_name) {
  settings$estimator == "kernel" ||
    settings$estimator == "adaptive" && has_identity_g(settings) &&
      transformation_name != "reverse"
}

has_identity_g <- function(settings) {
  identical(settings$m, 1) && settings$g_name != "function"
}

# Converts settings in the data's units for data that the scale has transformed.
transform_settings <- function(settings, transformation) {
  forward <- transformation$transform
  backward <- transformation$inverse
  if (settings$estimator == "kernel" || !is.null(settings$bounds)) {
    settings$bounds <- transform_bounds(settings$bounds, transformation)
  }
  if (!is.logical(settings$atoms)) {
    atoms <- suppressWarnings(forward(settings$atoms))
    settings$atoms <- atoms[is.finite(atoms)]
  }
  if (!is_equivariant(settings, transformation)) {
    apply_to_tuple <- wrap_g(settings$g, settings$m, NULL)$scalar
    settings$g <- function(v) forward(apply_to_tuple(backward(v)))
    settings$g_name <- "function"
  }
  settings
}

is_increasing <- function(transformation) {
  diff(transformation$inverse(c(0.25, 0.5))) > 0
}

# The part of `bounds` in the transformation's domain, on its scale.
transform_bounds <- function(bounds, transformation) {
  if (transformation$name %in% c("identity", time_transformations)) {
    return(check_bounds(bounds, get_time_unit(bounds)))
  }
  domain <- range(transformation$domain)
  inside <- clamp(check_bounds(bounds, NULL), domain)
  ends <- as.double(transformation$transform(inside))
  # The domain of a logarithm is recorded as starting at 1e-100.
  is_open <- !is.finite(inside) | !is.finite(ends) |
    inside != 0 & abs(inside) < 1e-50
  infinities <- c(-Inf, Inf) * if (is_increasing(transformation)) 1 else -1
  sort(replace(ends, is_open, infinities[is_open]))
}

# Whether g of the transformed values is the transformed g, so that g keeps its
# fast path.
is_equivariant <- function(settings, transformation) {
  has_identity_g(settings) || settings$g_name %in% c(
    if (settings$m %% 2 == 1) "median",
    if (is_increasing(transformation)) c("max", "min"),
    if (transformation$name == "reverse") c("sum", "mean")
  )
}

# The range to draw on `axis`, given the range `extent` of the estimates and
# `anchors`, their typical values.
resolve_drawn_range <- function(extent, anchors, scale, coord, axis) {
  transformation <- coord$trans[[axis]]
  if (!is.null(transformation) && any(is.finite(transformation$domain))) {
    # The extent may leave the domain of `coord_trans()`, or come so close to
    # its end that the data are compressed.
    is_valid <- is.finite(suppressWarnings(transformation$transform(anchors)))
    if (any(is_valid)) extent <- range(anchors[is_valid])
  }
  if (!inherits(scale, "ScaleContinuous")) {
    return(extent)
  }
  # A function in `limits` must see the range of the estimates, not the data's.
  scale <- scale$clone()
  scale$train(extent)
  limits <- as.double(scale$get_limits())
  sort(ifelse(is.finite(limits), limits, extent))
}
