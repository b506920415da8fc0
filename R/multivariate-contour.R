# The contours of a bivariate fit, for base graphics and for ggplot2.

# The limits, on each axis, of the region whose density is at least `threshold`.
find_contour_limits <- function(fit, threshold) {
  is_inside <- fit$z >= min(threshold, max(fit$z))
  Map(function(axis, counts) {
    indices <- range(which(counts > 0)) + c(-2, 2)
    as.double(axis)[pmin(pmax(indices, 1), length(axis))]
  }, fit[c("x", "y")], list(rowSums(is_inside), colSums(is_inside)))
}

# The contours that enclose each of `mass`, as a data frame of `x`, `y`, `mass`
# and `piece`. By default `limits` hold them all.
trace_contours <- function(fit, mass, limits = NULL) {
  mass <- sort(unique(mass))
  thresholds <- find_hdr(fit, mass)$density
  if (is.null(limits)) limits <- find_contour_limits(fit, min(thresholds))
  grid <- evaluate_view_grid(fit, limits, 151)
  paths <- lapply(thresholds, function(threshold) {
    if (threshold > min(grid$z) && threshold < max(grid$z)) {
      grDevices::contourLines(grid$x, grid$y, grid$z / threshold, levels = 1)
    }
  })
  labels <- format_percent(mass, 15)
  mass <- rep(ordered(labels, unique(labels)), lengths(paths))
  paths <- unlist(paths, recursive = FALSE)
  x <- lapply(paths, `[[`, "x")
  data.frame(
    x = as.double(unlist(x)), y = as.double(unlist(lapply(paths, `[[`, "y"))),
    mass = rep(mass, lengths(x)), piece = rep(seq_along(x), lengths(x))
  )
}
