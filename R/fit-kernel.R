# The fixed-bandwidth kernel estimator of one variable.

# nolint start: object_name_linter, object_length_linter. Internal S3 methods.

#' @export
complete_spec.univariate_spec <- function(spec, settings) {
  # Each `$` on an object with a class looks for a method, which adds up to a
  # tenth of a small fit.
  fields <- unclass(spec)
  if (!is.null(fields$method)) check_preconditions(spec)
  fields <- apply_g(fields, settings$g, settings$subsets)
  fields$bounds <- check_bounds(settings$bounds, fields$unit)
  fields["atoms"] <- list(check_atoms(settings$atoms, fields$unit))
  if (identical(fields$method, "ucv")) fields$subsets <- settings$subsets
  class(fields) <- class(spec)
  fields
}

#' @export
select_bandwidth.univariate_spec <- function(spec, curve = TRUE) {
  # Cross-validation on disjoint subsets enumerates them, even for an order
  # statistic, whose estimate does not.
  is_order <- spec$method == "ucv" && spec$g %in% c("max", "min", "median")
  if (is_order && spec$m > 1 && is.null(spec$enumeration)) {
    spec$enumeration <- plan_enumeration(spec, spec$subsets, "increasing")
  }
  ffi_query_kernel(spec, "bandwidth")
}

#' @export
fit_spec.univariate_spec <- function(spec, settings) {
  grid <- check_grid(settings$grid, spec$unit)
  bw <- if (is.null(spec$method)) {
    check_bw(settings$bw, spec)
  } else if (spec$method == "ucv") {
    select_bandwidth(spec)$bw
  }
  query <- list(fit = list(bw = bw, adjust = settings$adjust, grid = grid))
  fields <- ffi_query_kernel(spec, query)
  spec$atoms <- fields$named_atoms
  fields$named_atoms <- NULL
  new_ukde(fields, spec)
}

#' @export
find_failed_precondition.univariate_spec <- function(spec) {
  m <- spec$m
  n <- spec$data$n
  unmet <- switch(spec$method,
    lscv = c("`m` below the number of observations" = m >= n & !spec$replace),
    ucv = c(
      "`replace = FALSE`" = m > 1 & spec$replace,
      "at least twice `m` observations" = 2 * m > n
    ),
    contrast = c(
      "`kernel` to be a `kernel_mix()`" = is.null(spec$kernel$contrast)
    ),
    amise = FALSE,
    normal = c(
      "`g` to be `sum` or `mean`" = m > 1 & !spec$g %in% c("sum", "mean")
    ),
    c("`m = 1`" = m > 1)
  )
  if (any(unmet)) names(which(unmet))[[1]]
}

# nolint end
