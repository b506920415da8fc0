#' Numerical accuracy and limits
#'
#' These tolerances compare a result with the exact value of its estimator. They
#' are not the statistical error, which [predict.ukde()] and [risk()] estimate.
#' A fit that misses its tolerance, as when tuples are sampled, holds its
#' estimated error in `$error` and prints it.
#'
#' @section The adaptive estimator and `bw = 0`:
#' The distribution function of a sum is within 1e-6 of the one that the fit of
#' one observation implies. Tail probabilities are within 1% down to 1e-9, and
#' VaR, TVaR and stop-loss premiums within 1e-4 of their value. Totals of values
#' on a lattice are exact if they span at most 2,000,000 steps.
#'
#' Two kinds of sum can miss that tolerance, and `$error` is then the error of
#' the distribution function. With `bw = 0`, sums of about 3 to 10 values are
#' too many to list, yet too few to be smooth; their error is usually 1e-6 to
#' 1e-4. A total with thousands of separate peaks loses those peaks.
#'
#' @section Kernel estimators:
#' With a Gaussian kernel or a mixture of them, a density value differs from the
#' literal sum of kernels by at most 1e-6 of the estimate's peak, however long
#' the tails, in any number of variables. With other kernels the tolerance is
#' 1e-4; for the rectangular one, away from its jumps. With a Gaussian kernel
#' [pukde()] is within 1e-6, and `risk(smooth = FALSE)` within 0.1%. A boosted
#' estimate whose constant is not sampled has mass one to the same 1e-6.
#'
#' Sums of data with thousands of values far outside the bulk can miss that
#' tolerance. They are refused if the error would pass 1e-3, or if they would
#' take minutes.
#'
#' These bounds are relative to the peak, so they say little where the density
#' is tiny. There, `log = TRUE` and `log.p = TRUE` compute a kernel fit from its
#' data again, with relative accuracy in the tails and in gaps. That can take
#' seconds for sums. It cannot reach a gap between sums that are too many to
#' convolve directly; there the bound relative to the peak applies.
#'
#' @section Limits:
#' Past a limit, the call is refused before any long work or large allocation.
#'
#' | What | Limit |
#' |---|---|
#' | Rows of `x`, and variables | 2e9, and 6 |
#' | Observations, with `counts` | 1e15 |
#' | Magnitude of a value | 1e300 |
#' | Spread of the values, to choose a bandwidth | 1e-280 to 1e295 |
#' | Bandwidth | 1e-290 to 1e300, and 100 times the width of `bounds` |
#' | `m`, or a count's mean | 1e7; 250,000 for a `g` with no fast path |
#' | `subsets` | 100 to 1e7, and 2.5e7 values in all tuples |
#' | Groups of a formula | 10,000 |
#' | Operations in a composed fit | 10,000 |
#' | Named `atoms` | 100 |
#' | Kernels in a mixture | 16 |
#' | Grid points | 1e7 |
#' | Draws from [rukde()] | 1e8; 1e7 for several variables |
#'
#' `"ucv"` is refused where nearly all pairs of very many subsets overlap, and
#' for sums with point masses. A bandwidth many orders of magnitude below the
#' spread of sums is refused too; `"amise"` and `"lscv"` give such bandwidths
#' when `m` is large. [ukde-columns] and [boost_kde()] state their own limits.
#'
#' Doubles hold about 16 digits. A value more than 1e10 bandwidths from zero
#' is represented only as well as they allow, and the default grid leaves out
#' any value more than 1e15 bandwidths out, though [pukde()] counts it.
#' @examples
#' # On long tails, density() is far from the literal sum of kernels.
#' x <- qlnorm(ppoints(2000), 0, 2.5)
#' literal <- mean(dnorm(0.5, x, 0.1))
#' dukde(0.5, ukde(x, bw = 0.1)) / literal
#' approx(density(x, bw = 0.1), xout = 0.5)$y / literal
#' @name ukde-accuracy
NULL
