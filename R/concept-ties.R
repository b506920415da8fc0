#' Ties, point masses and discrete data
#'
#' Every estimator reads ties from one histogram of the sample, so the results
#' depend neither on the order of the rows nor on whether repeats are given as
#' `counts`. Values that differ only by rounding error, or by jitter a million
#' times smaller than the spread of the data, are tied.
#'
#' @section Discrete data:
#' Data with at most 15 distinct values are discrete if they have on average at
#' least 3 observations a value, or if they have `weights` and lie on a lattice
#' of at most 100 steps. The default fit is then their probability mass
#' function. A kernel estimate, or `atoms = FALSE`, still smooths them. One
#' frequent value beside 8 or more untied values that lie on no such lattice is
#' a point mass in continuous data.
#'
#' @section Point masses:
#' A tie at the minimum or the maximum is a point mass if it is significantly
#' larger than the 20 values next to it predict. Among untied values that takes
#' 5 observations, whatever the sample size. A tie elsewhere must also hold a
#' quarter of the sample, and 10 times as much as each adjacent value. Weights
#' count as `counts` do. This finds zeros, caps and censoring. Rounded values
#' and heaps are not point masses, and `atoms` can name any others.
#'
#' For a kernel estimate of sums and means, the point masses are the subsets
#' drawn wholly from those of `x`. Order statistics keep those of `x`. For any
#' other `g` the rule is applied to its values, which must also hold 1% of the
#' mass.
#'
#' @section Rounding, heaping and repeats:
#' * **Rounding** costs no observations. The adaptive estimator spreads each tie
#'   over the gap to its neighbours. `"plugin"` adds the ripple that rounding
#'   leaves to its criterion, and is at least 0.574 of a regular step.
#' * **Heaping** on a regular step, such as ages at fives, is treated as
#'   rounding of every value to that step.
#' * **Repeats**, from duplicated rows or a Markov chain, make the counts of
#'   adjacent values vary more than Poisson counts. The ratio is the dispersion
#'   `phi`, which third differences estimate. The sample then counts as
#'   `n / phi` observations, so the estimate is smoother and the adaptive
#'   estimator's band is wider.
#'
#' The other selectors of [hsel()] apply their published formulas to the data as
#' they are.
#' @examples
#' # Half of these values are heaped at fives.
#' plot(ukde(c(round(precip), 5 * round(precip / 5))))
#'
#' ukde(pmin(precip, 50))$atoms
#' plot(ukde(mtcars$carb))
#' @name ukde-ties
NULL
