#' The distribution of a fit
#'
#' Density, distribution function, quantile function and random values, with R's
#' usual conventions. None of them fits the estimate again.
#'
#' `dukde()` leaves out the fit's point masses, and the other three include
#' them. If the fit has nothing but point masses, `dukde()` is its probability
#' mass function, as [dpois()] is. `dukde()` and `rukde()` also take
#' multivariate fits.
#'
#' [ukde-accuracy] states their numerical error, with and without `log`.
#'
#' @param x,q Numeric vector of values, or times if the fit is of times. For
#'   several variables, `x` is a matrix or data frame with a row for each point.
#' @param p,probs Numeric vector of probabilities.
#' @param n Whole number of values to draw, at most 1e8, or 1e7 for several
#'   variables. If it is a vector, its length.
#' @param fit A result of [ukde()], [boost_kde()], [bag_kde()] or [stack_kde()].
#'   For `quantile()`, the fit is `x`.
#' @param log,log.p Logical: whether densities or probabilities are logs.
#' @param deriv Whole number: 0 for the density, or 1 or 2 for that derivative
#'   of a univariate density.
#' @param lower.tail Logical: whether probabilities are of at most a value,
#'   rather than of more.
#' @param names Logical: whether to name the quantiles.
#' @param ... Must be empty.
#' @return A numeric vector, or times for quantiles and draws of times.
#' @examples
#' fit <- ukde(insurance, sum, 2)
#' dukde(c(2, 4, 8), fit)
#' dukde(c(2, 4, 8), fit, deriv = 1)
#'
#' # The probability that two claims exceed 10, and their 95% quantile.
#' pukde(10, fit, lower.tail = FALSE)
#' qukde(0.95, fit)
#'
#' quantile(fit)
#' rukde(5, fit)
#' @export
dukde <- function(x, fit, log = FALSE, deriv = 0) {
  fit <- check_fit(fit)
  if (missing(x)) abort("`x` is missing.")
  log <- check_flag(log, "log")
  if (missing(deriv) || check_integer(deriv, "deriv", 0, 2) == 0) {
    return(evaluate_density(fit, x, log))
  }
  if (log) abort("`deriv` must be 0 when `log` is TRUE, not ", deriv, ".")
  if (is_multivariate(fit)) {
    abort("`deriv` must be 0 for a multivariate `fit`, not ", deriv, ".")
  }
  apply_elementwise(x, check_evaluation_points(x, fit, "x"), function(points) {
    ffi_query_density(fit, list(derivative = as.double(deriv)), points)
  })
}

#' @rdname dukde
#' @export
pukde <- function(q, fit, lower.tail = TRUE, log.p = FALSE) {
  fit <- check_univariate_fit(fit, "pukde")
  if (missing(q)) abort("`q` is missing.")
  upper <- !check_flag(lower.tail, "lower.tail")
  log.p <- check_flag(log.p, "log.p")
  apply_elementwise(q, check_evaluation_points(q, fit, "q"), function(points) {
    query_on_scale(fit, "tail", points, log.p, upper)
  })
}

#' @rdname dukde
#' @export
qukde <- function(p, fit, lower.tail = TRUE, log.p = FALSE) {
  fit <- check_univariate_fit(fit, "qukde")
  if (missing(p)) abort("`p` is missing.")
  upper <- !check_flag(lower.tail, "lower.tail")
  log.p <- check_flag(log.p, "log.p")
  values <- convert_to_unit(p, NULL, "p")
  outside <- which(if (log.p) values > 0 else values < 0 | values > 1)
  if (length(outside) > 0) {
    warn("`p` has probabilities outside [0, 1], which give NaN.")
    values[outside] <- NaN
  }
  invert <- function(p) query_on_scale(fit, "quantile", p, log.p, upper)
  set_unit(apply_elementwise(p, values, invert), fit$spec$unit)
}

# `query`, or its logarithmic variant, for which a kernel fit needs its data.
query_on_scale <- function(fit, query, points, log, upper = FALSE) {
  is_kernel_fit <- log && !is.null(fit$density$terms) &&
    inherits(fit$spec, "univariate_spec") && !inherits(fit, "ukde_ensemble")
  ffi_query_density(
    fit, if (log) paste0("log_", query) else query, points, upper,
    source = if (is_kernel_fit) list(spec = fit$spec, bw = fit$bw)
  )
}

#' @rdname dukde
#' @export
rukde <- function(n, fit) {
  fit <- check_fit(fit)
  if (missing(n)) abort("`n` is missing.")
  if (length(n) != 1 && !is.null(n)) n <- length(n)
  max_count <- if (is_multivariate(fit)) 1e7 else 1e8
  draw_samples(fit, check_integer(n, "n", 0, max_count))
}

#' @rdname dukde
#' @importFrom stats quantile
#' @export
quantile.ukde <- function(x, probs = seq(0, 1, 0.25), names = TRUE, ...) {
  check_no_dots(...)
  x <- check_univariate_fit(x, "quantile", "x")
  probs <- convert_to_unit(probs, NULL, "probs")
  if (any(probs < 0 | probs > 1, na.rm = TRUE)) {
    abort("`probs` must lie from 0 to 1.")
  }
  values <- qukde(probs, x)
  if (check_flag(names, "names") && length(probs) > 0) {
    names(values) <- names(stats::quantile(0, probs))
  }
  values
}
