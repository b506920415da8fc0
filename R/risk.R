#' Value at risk and tail value at risk
#'
#' VaR at level `p` is `qukde(p, fit)`: the smallest value whose distribution
#' function reaches `p`. TVaR is the mean of the quantile function above `p`, or
#' below it for `side = "lower"`. It is `Inf` if that tail has no finite mean.
#'
#' An interval comes from at least 200 posterior draws of the distribution of
#' the data, of a Pareto tail and of a count that [define_count()] fitted.
#' Half of the draws take an unbounded tail from a generalised Pareto fit to the
#' `2 sqrt(n)` most extreme values, which allows for a heavy tail. The interval
#' does not depend on R's random seed. It needs an adaptive fit or `bw = 0`; the
#' latter uses the Bayesian bootstrap, which has no values beyond the sample.
#'
#' `tail_n` is the tail probability times `n / m`: about the number of
#' observations that determine a figure. There is a warning if it is below 1 and
#' the figure depends on the tail beyond the sample. There is none for a Pareto
#' tail, a cap, a probability table, a sum to which no observation contributes
#' much, or an adaptive fit with an interval.
#'
#' @param fit A univariate fit.
#' @param p Numeric vector of up to 1000 levels between 0 and 1. For the lower
#'   side, the default is 0.05, 0.01 and 0.005.
#' @param smooth Logical. `FALSE` uses the unsmoothed distribution of `g`: over
#'   subsets for a kernel fit, and otherwise as `bw = 0` does. An adaptive fit
#'   to more than 5,000 rows has only their summary for that.
#' @param side String: `"upper"` for losses, or `"lower"` for gains.
#' @param interval String: `"none"` or `"confidence"`.
#' @param level Number between 0 and 1: the confidence level.
#' @return A data frame of `p`, `VaR`, `TVaR` and `tail_n`. An interval adds
#'   `VaR_lwr`, `VaR_upr`, `TVaR_lwr` and `TVaR_upr`. If `g` was evaluated on a
#'   sample of tuples, `VaR_mcse` and `TVaR_mcse` are the Monte Carlo standard
#'   errors, which are conservative for a low-discrepancy sample.
#' @seealso [ukde-claims].
#' @examples
#' fit <- ukde(rivers, g = sum, m = 3)
#' risk(fit, p = c(0.8, 0.9, 0.95))
#' risk(fit, p = 0.95, interval = "confidence")
#' risk(fit, p = 0.05, side = "lower")
#' @export
risk <- function(fit, p = c(0.95, 0.99, 0.995), smooth = TRUE,
                 side = c("upper", "lower"),
                 interval = c("none", "confidence"), level = 0.9) {
  fit <- check_univariate_fit(fit, "risk")
  upper <- missing(side) ||
    check_choice(side, "side", c("upper", "lower")) == "upper"
  if (missing(p) && !upper) p <- c(0.05, 0.01, 0.005)
  p <- check_probabilities(p, "p")
  level <- check_probabilities(level, "level", 1)
  if (missing(interval) || !is_interval_requested(interval)) level <- NULL
  smooth <- check_flag(smooth, "smooth")
  if (!smooth && inherits(fit, "ukde_model")) fit <- unsmooth_fit(fit)
  structure(
    list2DF(compute_risk_columns(fit, p, upper, smooth, level)),
    class = c("ukde_risk", "data.frame"), metadata = get_metadata(fit$spec),
    model = get_model_metadata(fit),
    fields = c(
      Estimate = if (smooth) format_estimator(fit) else "unsmoothed",
      Side = if (!upper) "lower",
      Intervals = if (!is.null(level)) {
        paste(format_percent(level), "confidence")
      }
    )
  )
}

# `level` is NULL for no interval.
compute_risk_columns <- function(fit, p, upper, smooth, level) {
  measure <- function(p) {
    if (smooth || inherits(fit, "ukde_model")) {
      return(ffi_query_density(fit, "risk", p, upper))
    }
    ffi_query_kernel(fit$spec, list(risk = list(levels = p, upper = upper)))
  }
  diagnostics <- get_diagnostics(fit)
  limits <- if (!is.null(level)) compute_risk_intervals(fit, p, upper, level)
  if (is.null(level) || !has_smoothing(fit$spec$steps)) {
    warn_if_extrapolated(diagnostics, p, upper)
  }
  errors <- if (is.finite(diagnostics$tuple_count)) {
    estimate_sampling_errors(measure, p, upper, diagnostics$tuple_count)
  }
  unit <- fit$spec$unit
  c(
    list(p = p), lapply(c(measure(p), limits), set_unit, unit),
    lapply(errors, set_unit, get_duration_unit(unit)),
    list(tail_n = (if (upper) 1 - p else p) * diagnostics$sample_size)
  )
}

unsmooth_fit <- function(fit) {
  spec <- fit$spec
  if (!is.null(spec$steps) && !has_smoothing(spec$steps)) {
    return(fit)
  }
  if (is.null(spec$steps) || has_user_g(spec$steps)) {
    abort(
      "`smooth = FALSE` is not available for an adaptive fit of a user's `g`, ",
      "or for a function of a kernel fit. Fit the data with `bw = 0`."
    )
  }
  spec$steps <- map_leaves(spec$steps, remove_smoothing)
  run_steps(list(), spec$steps, spec)
}

compute_risk_intervals <- function(fit, p, upper, level) {
  limits <- ffi_query_model(list(risk_intervals = list(
    steps = get_posterior_steps(fit), level = level, probabilities = p,
    upper = upper
  )))
  is_var <- c(TRUE, FALSE)
  list(
    VaR_lwr = limits$lwr[is_var], VaR_upr = limits$upr[is_var],
    TVaR_lwr = limits$lwr[!is_var], TVaR_upr = limits$upr[!is_var]
  )
}

get_posterior_steps <- function(fit) {
  if (is.null(fit$spec$steps)) {
    abort(
      "This `interval` is not available for a kernel or ensemble fit, or for ",
      "a function of one. Fit the data with the default `bw`, or `bw = 0`."
    )
  }
  fit$spec$steps
}

warn_if_extrapolated <- function(diagnostics, p, upper) {
  tail <- if (upper) 1 - p else p
  limit <- diagnostics$extrapolated_tails[[1 + upper]]
  is_extrapolated <- tail < limit * (1 - 1e-9)
  if (any(is_extrapolated)) {
    warn(
      "At `p` = ", toString(p[is_extrapolated], 60), ", VaR and TVaR depend ",
      "on values beyond those observed, so they are extrapolated. Use ",
      "`interval = \"confidence\"` on an adaptive fit for their uncertainty",
      if (upper) ", or `pareto_threshold` to model the tail", "."
    )
  }
}

# The asymptotic standard errors of VaR and TVaR from `count` independent
# tuples. `measure(p)` gives the figures.
estimate_sampling_errors <- function(measure, p, upper, count) {
  tail <- if (upper) 1 - p else p
  # Fractions of the tail, in equal ratios down to one tuple.
  fractions <- outer(0:32 / 32, pmin(-log(tail * count), 0), function(k, log) {
    exp(k * log)
  })
  depths <- fractions * rep(tail, each = 33)
  step <- sqrt(p * (1 - p) / count)
  levels <- c(p - step, p + step, if (upper) 1 - depths else depths)
  quantiles <- measure(pmin(pmax(levels, 1e-12), 1 - 1e-12))$VaR
  ends <- matrix(quantiles[seq_len(2 * length(p))], ncol = 2)
  quantiles <- matrix(quantiles[-seq_along(ends)], 33)
  excess <- abs(quantiles - rep(quantiles[1, ], each = 33))
  # The trapezoid rule over the tail probability.
  weights <- (rbind(depths[1, ], depths[-33, , drop = FALSE]) -
    rbind(depths[-1, , drop = FALSE], -depths[33, ])) / 2
  variance <- colSums(weights * excess^2) - colSums(weights * excess)^2
  list(
    VaR_mcse = (ends[, 2] - ends[, 1]) / 2,
    TVaR_mcse = sqrt(pmax(variance, 0) / count) / tail
  )
}

#' @export
print.ukde_risk <- function(x, digits = 5, ...) {
  digits <- check_digits(digits)
  metadata <- attr(x, "metadata")
  if (!is.null(metadata)) {
    cat("Risk measures of ", format_statistic(metadata), "\n", sep = "")
    print_fields(c(
      attr(x, "fields"), format_sample_fields(metadata),
      format_model_fields(attr(x, "model"), 4)
    ))
    cat("\n")
  }
  table <- as.data.frame(x)
  for (name in grep("VaR|tail_n", names(table), value = TRUE)) {
    if (!is.object(table[[name]])) {
      table[[name]] <- format(
        table[[name]],
        digits = if (grepl("mcse|tail_n", name)) 2 else digits,
        big.mark = ",", scientific = 10
      )
    }
  }
  print(table, digits = 15, row.names = FALSE)
  invisible(x)
}
