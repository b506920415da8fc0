#' Modes and highest-density regions
#'
#' `find_modes()` lists the local maxima of a fit. `find_hdr()` gives the
#' smallest set that has probability `level`: the set on which the density is at
#' least a threshold. Both use the estimate itself, not its plotting grid.
#'
#' A point mass has infinite density, so it is a mode, and it enters a region
#' before any interval does, as a row with `lower` equal to `upper`. If the fit
#' has nothing but point masses, `density` is a probability, and the modes are
#' the values that are at least as probable as their neighbours.
#'
#' A maximum counts if the density falls by 1e-5 of its height on both sides.
#' A flat maximum is reported at its midpoint.
#'
#' @param fit A result of [ukde()], [boost_kde()], [bag_kde()] or [stack_kde()].
#' @param level Numeric vector of up to 1000 probabilities between 0 and 1.
#' @return `find_modes()` returns a data frame with a row for each mode: `value`
#'   (or a column for each variable) and `density`.
#'
#'   `find_hdr()` returns a data frame of `level` and `density`, the threshold.
#'   For one variable it has a row for each interval of each region, with its
#'   `lower` and `upper` end.
#' @examples
#' fit <- ukde(faithful$eruptions)
#' find_modes(fit)
#'
#' # The region leaves out the gap between the modes. The quantiles cannot.
#' find_hdr(fit, level = 0.8)
#' quantile(fit, c(0.1, 0.9))
#' @export
find_modes <- function(fit) list_modes(check_fit(fit))

#' @rdname find_modes
#' @export
find_hdr <- function(fit, level = 0.95) {
  list_hdr(check_fit(fit), check_probabilities(level, "level"))
}

list_modes <- function(fit) UseMethod("list_modes")

list_hdr <- function(fit, level) UseMethod("list_hdr")

#' @export
list_modes.ukde <- function(fit) {
  modes <- ffi_query_density(fit, "modes")
  modes$value <- set_unit(modes$value, fit$spec$unit)
  list2DF(modes)
}

#' @export
list_hdr.ukde <- function(fit, level) {
  regions <- ffi_query_density(fit, "highest_density", level)
  ends <- c("lower", "upper")
  regions[ends] <- lapply(regions[ends], set_unit, fit$spec$unit)
  list2DF(regions)
}
