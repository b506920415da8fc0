#' Density values, with confidence bands
#'
#' The band is pointwise. For an adaptive fit it is for the true density, and
#' comes from 200 posterior draws that are carried through `g`, layers
#' and sums. For discrete data and `bw = 0` it is for the probabilities.
#'
#' For a kernel fit it is for the smoothed density: it shows sampling error, not
#' the bias that smoothing adds. Its standard error comes from the jackknife
#' over observations, since subsets that share observations are not independent.
#' With `replace = TRUE` that is the infinitesimal jackknife.
#'
#' @param object A result of [ukde()], [boost_kde()], [bag_kde()] or
#'   [stack_kde()].
#' @param newdata Numeric vector of values, or a matrix or data frame for
#'   several variables. The default is the fit's grid.
#' @param interval String: `"none"` or `"confidence"`.
#' @param level Number between 0 and 1: the confidence level.
#' @param ... Must be empty.
#' @return A numeric vector of densities. With an interval, a data frame of
#'   `fit`, `se`, `lwr` and `upr`.
#' @examples
#' fit <- ukde(insurance, sum, 2)
#' predict(fit, c(2, 4, 8))
#' predict(fit, c(2, 4, 8), interval = "confidence")
#' plot(fit, interval = "confidence")
#' @importFrom stats predict
#' @export
predict.ukde <- function(object, newdata, interval = c("none", "confidence"),
                         level = 0.95, ...) {
  check_no_dots(...)
  object <- check_fit(object, "object")
  banded <- !missing(interval) && is_interval_requested(interval)
  level <- check_probabilities(level, "level", 1)
  if (missing(newdata)) {
    grid <- as.data.frame(object)
    newdata <- grid[seq_len(count_variables(object$spec$data))]
  }
  density <- evaluate_density(object, newdata, log = FALSE)
  if (!banded) {
    return(density)
  }
  density <- as.vector(density)
  list2DF(c(list(fit = density), compute_band(object, newdata, density, level)))
}

# The `se`, `lwr` and `upr` of the `density` at `x`.
compute_band <- function(fit, x, density, level) UseMethod("compute_band")

#' @export
compute_band.ukde <- function(fit, x, density, level) {
  se <- as.vector(compute_se(fit, x))
  margin <- stats::qnorm((1 + level) / 2) * se
  list(se = se, lwr = pmax(density - margin, 0), upr = density + margin)
}

#' @export
compute_band.ukde_model <- function(fit, x, density, level) {
  points <- as.vector(check_evaluation_points(x, fit, "newdata"))
  is_known <- !is.na(points)
  band <- ffi_query_model(list(band = list(
    steps = get_posterior_steps(fit), level = level, points = points[is_known]
  )))
  band <- lapply(band, function(values) replace(density, is_known, values))
  list(
    se = band$se, lwr = pmin(band$lwr, density), upr = pmax(band$upr, density)
  )
}

is_interval_requested <- function(interval) {
  check_choice(interval, "interval", c("none", "confidence")) == "confidence"
}
