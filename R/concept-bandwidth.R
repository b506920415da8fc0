#' Choosing a bandwidth
#'
#' A kernel estimate needs a bandwidth. Use `"plugin"`, the default of [hsel()],
#' unless you are reproducing a published analysis: it works for any `g`, and on
#' rounded data. To see more or less detail, use `adjust` in [ukde()]. One
#' bandwidth cannot suit both the peak and the tail of skewed data; the default
#' of [ukde()] needs none, and [ukde-adaptive] says when to prefer which.
#'
#' @section Why the usual selectors fail for m above 1:
#' The estimate is a U-statistic, whose terms are dependent: 14 claims have 91
#' sums of two, but each claim is in 13 of them. A selector that treats the sums
#' as independent smooths too little. For normal sums at n = 25, the best
#' bandwidth is 1.6 times that of the independent formula at m = 2, and 5.6
#' times at m = 5.
#'
#' @section The methods:
#' For any `g`:
#' * `"plugin"` minimises an estimate of the exact mean integrated squared
#'   error (MISE).
#' * `"lscv"` is the lowest local minimum of Mugdadi and Ahmad (2.7). It needs
#'   `m < n`.
#' * `"ucv"` is the same on disjoint subsets, which makes it unbiased; for
#'   `m = 1` the two agree. It needs `2 * m <= n`, without replacement.
#' * `"contrast"` is the first local minimum of their (3.4), for a
#'   [kernel_mix()].
#' * `"amise"` is their (1.3), with a two-stage estimate of the roughness.
#'
#' For sums, means and `m = 1`, `"normal"` minimises the exact MISE for normal
#' data with the sample's standard deviation.
#'
#' For `m = 1`:
#' * `"sj"` solves Sheather and Jones's equation.
#' * `"bcv"` is the lowest local minimum of Scott and Terrell's criterion up to
#'   the oversmoothed bandwidth, or else the first above it.
#' * `"scv"` is smoothed cross-validation, with Jones, Marron and Park's pilot.
#' * `"rootn"` is Hall, Sheather, Jones and Marron's expansion, with a pilot
#'   kernel of order six.
#' * `"nrd0"` and `"nrd"` are [stats::bw.nrd0()] and [stats::bw.nrd()].
#'
#' [ukde-columns] describes the four methods for several variables.
#'
#' `"lscv"`, `"ucv"`, `"contrast"`, `"normal"` and `"plugin"` for sums use the
#' kernel as it is. The rules of thumb ignore it. The others choose for the
#' Gaussian kernel and rescale to the same AMISE.
#'
#' Weights enter through the effective sample size, `sum(w)^2 / sum(w^2)`. Point
#' masses are left out. With `bounds`, criteria see the reflected estimate.
#'
#' @section When there is no minimum:
#' Ties send the cross-validation criteria to minus infinity at zero, and the
#' contrast and `"bcv"` criteria fall to zero as the bandwidth grows. So these
#' methods look for a local minimum, from 1/128 of the spread of the values (or
#' lower, in large samples) up, and further out wherever the criterion still
#' falls. If there is none they raise `ukde_no_minimum`; they never return the
#' end of a range. That is usual for `"lscv"` with `max` or `min`, whose values
#' are tied by construction. `"ucv"` is not affected by those ties.
#'
#' @section How the plug-in selector works:
#' Let `P(t)` be the squared modulus of the characteristic function of the
#' values of `g`, and `V(t)` its variance by the jackknife over observations.
#' With `e = exp(-b^2 t^2 / 2)`, `"plugin"` minimises the integral of
#' `c V e^2 - P e^3 + 0.75 P e^4`. That is smoothed cross-validation with the
#' pilot equal to `b`. Its constants come from simulation. `c` is 1 up to
#' n = 100 and grows by 0.17 for each tenfold rise, to the 1.79 that makes the
#' choice right as n grows without limit.
#'
#' For sums and means, that bandwidth smooths `x` itself, and `"plugin"`
#' minimises the exact MISE that sums from the smoothed `x` would have.
#'
#' [ukde-ties] describes how rounded, heaped and repeated values enter. Two
#' lower limits apply where the criterion is unreliable, and the choice is then
#' not the lowest point of the curve.
#' * For a `g` such as `max`, whose mass lies on a few observations, the
#'   bandwidth spans about three gaps between them.
#' * At a pole, where the best bandwidth tends to zero, it is about 1/2000 of
#'   the spread of the data.
#' @examples
#' methods <- c("plugin", "lscv", "ucv", "contrast", "amise", "normal")
#' sapply(methods, function(method) hsel(insurance, sum, 2, method))
#' @name ukde-bandwidth
NULL
