#' Claims: totals, tails and censoring
#'
#' How [ukde()] goes from a column of claims to the distribution of a period's
#' loss. Everything here needs the default estimator or `bw = 0`.
#'
#' @section Functions of independent claims:
#' `m` is a number or a random count from [define_count()], and `x` is data or
#' another fit, such as a layer from [apply_layer()]. No claims at all give a
#' point mass at zero, and `g` is not called for them.
#'
#' With a random count, `g` takes one vector, and `var` and `sd` of one claim
#' are 0. [ukde-g] says how each `g` is computed. A mean from sampled tuples is
#' finite even if the true one is not.
#'
#' @section A Pareto tail:
#' Above `pareto_threshold`, the estimate is a generalised Pareto distribution,
#' fitted by maximum likelihood with a shape from -1 to 3. It has the observed
#' probability of exceeding the threshold. A point mass at the maximum is taken
#' as a cap: those claims count as censored, and the tail is capped there too. A
#' shape of 1 or more makes the mean and TVaR `Inf`.
#'
#' `"auto"` tries thresholds with 10% of the claims above them (at least 50, and
#' at most half), then half as many, down to 25. It takes the lowest whose fit
#' is not rejected by a likelihood ratio test at any higher one.
#'
#' @section Censored and truncated claims:
#' Pass `survival::Surv(amount, !capped)` for claims that may have reached their
#' policy limit, or `Surv(threshold, amount, !capped)` if claims at or below
#' their own `threshold` are not reported. The fit is of the uncapped claim,
#' given that it exceeds the smallest threshold.
#'
#' With `bw = 0` it is the Kaplan-Meier estimate, and probability that is left
#' beyond the largest amount is a point mass there. The default estimator
#' smooths it, and spreads that probability by a generalised Pareto fit to the
#' larger claims. That part is an extrapolation. Discrete data are not smoothed.
#'
#' @examples
#' set.seed(1)
#' claims <- round(rlnorm(500, 8, 1.2))
#' severity <- ukde(claims, pareto_threshold = "auto")
#' severity
#' yearly <- define_count(c(43, 55, 61, 47, 38, 52))
#' risk(ukde(severity, sum, yearly), 0.99, interval = "confidence")
#'
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   limit <- sample(c(2e4, 5e4), 500, replace = TRUE)
#'   ukde(survival::Surv(pmin(claims, limit), claims < limit))
#' }
#' @name ukde-claims
NULL
