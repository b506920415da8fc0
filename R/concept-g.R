#' The function g
#'
#' [ukde()] and [hsel()] describe the value of `g` for `m` observations. How
#' that is computed depends on `g` and on the estimator.
#'
#' | `g` | Adaptive estimator, and `bw = 0` | Kernel estimator |
#' |---|---|---|
#' | `sum`, `mean` | Convolution | Characteristic function of all subsets |
#' | `max`, `min`, `median` of odd `m` | Order statistic | Sorted data |
#' | `median` of even `m` | Order statistics | Tuples, in Rust |
#' | `prod`, `var`, `sd` | Tuples, in Rust | Tuples, in Rust |
#' | Any other function | Tuples, in R | Tuples, in R |
#'
#' These fast paths are recognised by identity, not by name. Your own function
#' called `sum` is used as you wrote it, and `function(v) sum(v)` has no fast
#' path.
#'
#' @section Writing your own:
#' `g` takes one vector of `m` values, or `m` single values, and returns one
#' finite number. If it fails or returns anything else, the error shows its
#' arguments. With `m = 1`, `g` transforms each observation.
#'
#' A `g` of single values is far faster if it is vectorised, as
#' `function(a, b) pmin(a + b, 10)` is. It is called that way only if a sample
#' of single calls agrees, so `function(a, b) a + b - min(a, b)` is safe.
#'
#' A `g` that is not symmetric is averaged over the orders of its arguments. The
#' kernel estimator tests symmetry on every tuple, or on 1000 tuples if `g`
#' takes one vector and `m` is 3 or more.
#'
#' @section Tuples of independent draws:
#' The adaptive estimator and `bw = 0` evaluate `g` on every tuple if the
#' distribution is discrete and there are at most `subsets` tuples. Otherwise
#' they use a fixed low-discrepancy set of about that size, and `$error`
#' estimates the numerical error. The adaptive estimator smooths those values.
#' Tuples also serve a mean or median of a random count, and the median of an
#' even `m` with over 2,000 point masses, or over 32 beside a continuous part.
#'
#' If `g` fails on a smoothed value, or its result is outside `bounds`, the
#' draws are restricted to the range of the data, and if it still fails, to the
#' observed values. The printout then says so.
#'
#' @section Tuples of observations:
#' For the kernel estimator, `replace = FALSE` uses the subsets of `m` distinct
#' observations, which makes the estimate a U-statistic. `replace = TRUE` uses
#' all `n^m` tuples, and allows `m > n` and sampling `weights`. `counts` work
#' either way.
#'
#' If there are more than `subsets` tuples, even of the distinct values, that
#' many are sampled. The printout says so, and `$error` gives three standard
#' errors at the peak. [set.seed()] reproduces the sample for any order of the
#' rows. `"ucv"` needs tuples for `max`, `min` and `median` too.
#'
#' @section Several variables:
#' If `x` has several columns, `g` takes a matrix of `m` rows, or `m` row
#' vectors, and returns one number: `ukde(craters, dist, 2)` is the density of
#' the distance between two points. With `m = 1` it takes one row, as a vector
#' or as a value for each column. `bounds` are those of `g`.
#'
#' `sum`, `mean`, `max` and `min` work on that statistic of each row, so
#' `ukde(x, sum, m)` is `ukde(rowSums(x), sum, m)`, and keeps the dependence
#' between the columns. For any other `g`, the default estimator fits the joint
#' density and evaluates `g` on up to 65,536 low-discrepancy tuples of draws
#' from it. Its band has the jackknife standard error of the kernel estimate on
#' the rows themselves, which allows for the rows that tuples share. Its
#' intervals in [risk()] are conservative: those of `n / m` independent tuples.
#'
#' @section Times:
#' Dates, date-times and time differences keep their class in grids, quantiles
#' and plots, and your own `g` sees it. A sum of dates is refused.
#' @seealso [ukde-ties] for point masses, and [ukde-claims] for a random `m`.
#' @examples
#' # The range of a quality-control sample of three.
#' plot(ukde(precip, function(v) diff(range(v)), 3))
#'
#' # A reinsurer pays what two claims cost above 5, up to 8.
#' layer <- function(a, b) pmin(pmax(a + b - 5, 0), 8)
#' fit <- ukde(insurance, layer)
#' fit
#' plot(fit)
#'
#' # The area of the triangle between three craters.
#' area <- function(p) abs(det(cbind(p, 1))) / 2
#' median(ukde(craters / 1000, area, 3, subsets = 5000))
#' @name ukde-g
NULL
