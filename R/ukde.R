#' Estimate the density of a function of several observations
#'
#' Estimates the distribution of `g(X1, ..., Xm)` from a sample of X. With
#' `m = 1` that is the ordinary density estimate, of one to six variables.
#'
#' @section Which estimator:
#' | `bw` | Estimator | Default `replace` |
#' |---|---|---|
#' | `"adaptive"` | Smooths X, then takes g of independent draws | `TRUE` |
#' | Positive, a selector, an `hsel` | Fixed kernel on g's values | `FALSE` |
#' | `0` | Exact distribution of g of draws from the data | `TRUE` |
#'
#' The adaptive estimator varies its smoothness, infers the support, continues
#' the tails past the sample and keeps its mean: see [ukde-adaptive]. The kernel
#' estimator is Mugdadi and Ahmad's (1.2): see [ukde-bandwidth]. Giving `kernel`
#' or `replace = FALSE` without `bw` means `bw = "plugin"`. The printout names
#' the estimator, and [ukde-accuracy] states the numerical error of each.
#'
#' @inheritParams hsel
#' @param x The observations, as one of:
#'   * a numeric vector, dates or times, or a [table()] of numbers;
#'   * a matrix or data frame of 2 to 6 variables: see [ukde-columns];
#'   * a formula, `~ amount`, `amount ~ line` or `cbind(a, b) ~ line`: see
#'     [ukde_groups];
#'   * a `survival::Surv` object: right-censored, and perhaps left-truncated;
#'   * a univariate fit, which is then the distribution of X.
#' @param m Whole number: how many observations go into `g`. Except for the
#'   kernel estimator, it may be a random count from [define_count()]. If `g`
#'   has two or more arguments with no default, `m` defaults to their number.
#' @param bw `"adaptive"`; `0`; a positive number (one, or one for each
#'   variable) or a duration; a bandwidth matrix; the name of a `method` of
#'   [hsel()]; or a result of [hsel()]. The last supplies its `g`, `m`,
#'   `replace`, `kernel`, `bounds` and `atoms` as defaults.
#' @param data Data frame, or lazy dbplyr table, in which to look up a formula
#'   `x`, `weights` and `counts`. See [ukde-databases].
#' @param adjust Positive number that multiplies the bandwidth, or the
#'   equivalent bandwidth of an adaptive fit.
#' @param n,from,to The whole number of points, and the numeric ends, of an
#'   evenly spaced grid. Without any of them the grid follows the mass.
#' @param replace Logical. `TRUE` means independent draws, and allows `m > n`.
#'   `FALSE` means the subsets of `m` distinct observations, and applies only to
#'   the kernel estimator. `NULL` is the default of the table below.
#' @param bounds Numeric vector of two limits of the value of `g`, outside which
#'   the fit has no mass. For several variables, a list or matrix with a pair
#'   for each. With `NULL` the adaptive estimator infers the support, and
#'   `c(-Inf, Inf)` turns that off. The kernel estimator reflects at each limit.
#' @param atoms Logical or numeric. `TRUE` detects point masses, such as zero
#'   claims and policy limits, and does not smooth them. The adaptive estimator
#'   then also recognises discrete data, and gives their probability mass
#'   function. `FALSE` smooths everything. Numbers name the point masses: values
#'   of `x` for sums and means, and otherwise values of `g`. See [ukde-ties].
#' @param pareto_threshold `NULL`; or a number, or `"auto"`, above which X has a
#'   fitted generalised Pareto tail. It does not apply to the kernel estimator.
#' @return A plain list of class `ukde`, which survives [saveRDS()]:
#'   * `x`, `y`: a grid, and the density on it. For two variables there are `x`,
#'     `y` and `z`, as [graphics::contour()] takes them.
#'   * `bw`: the bandwidth, as plain numbers. For an adaptive fit it is the
#'     equivalent kernel bandwidth at the median.
#'   * `atoms`: a data frame of the `value` and `mass` of each point mass. The
#'     density excludes that mass; [pukde()], [qukde()] and [rukde()] include
#'     it.
#'   * `error`: zero if the documented accuracy holds. Otherwise, as when tuples
#'     are sampled, the estimated error as a fraction of the peak.
#'
#'   Other fields are internal, and must not be edited.
#' @seealso [dukde()], [predict.ukde()], [risk()], [find_modes()],
#'   [apply_layer()], [plot.ukde()] and [summary.ukde()] for what a fit can do.
#' @references A. R. Mugdadi and I. A. Ahmad (2004), A bandwidth selection for
#'   kernel density estimation of functions of random variables. *Computational
#'   Statistics & Data Analysis* 47(1), 49-62.
#'
#'   E. W. Frees (1994), Estimating densities of functions of observations.
#'   *Journal of the American Statistical Association* 89.
#' @examples
#' # The total of two claims, by the adaptive and the kernel estimator.
#' fit <- ukde(insurance, g = sum, m = 2)
#' fit
#' plot(fit)
#' lines(ukde(insurance, sum, 2, bw = "plugin"), lty = 2)
#' pukde(10, fit, lower.tail = FALSE)
#'
#' # The largest of five, and the distance between two.
#' plot(ukde(precip, max, 5))
#' plot(ukde(precip, function(a, b) abs(a - b)))
#'
#' # The exact distribution of the total of three dice.
#' plot(ukde(1:6, sum, 3, bw = 0))
#'
#' # The ordinary estimate, of one variable and of two.
#' plot(ukde(faithful$eruptions))
#' plot(ukde(faithful))
#'
#' # A billion rows, as a table of frequencies.
#' calls <- data.frame(minutes = 1:60, n = round(1e9 * dgamma(1:60, 4, 0.3)))
#' ukde(calls$minutes, counts = calls$n)
#' @export
ukde <- function(x, g = sum, m = 1, bw = "adaptive", ..., data = NULL,
                 adjust = 1, n = NULL, from = NULL, to = NULL,
                 kernel = "gaussian", weights = NULL, counts = NULL,
                 replace = NULL, bounds = NULL, atoms = TRUE,
                 pareto_threshold = NULL, subsets = 2e5, na.rm = FALSE) {
  check_no_dots(...)
  if (missing(x)) abort("`x` is missing.")
  settings <- resolve_spec(
    environment(), parent.frame(), "ukde", if (!missing(bw)) bw
  )
  if (!is.null(pareto_threshold) && settings$estimator == "kernel") {
    abort("`pareto_threshold` does not apply to the kernel estimator.")
  }
  if (inherits(x, "formula")) {
    settings$data <- data <- check_formula_data(data)
    settings$env <- parent.frame()
    weights <- capture_column(substitute(weights), weights, data)
    counts <- capture_column(substitute(counts), counts, data)
  } else if (!is.null(data)) {
    abort("`data` applies only when `x` is a formula, such as `~ amount`.")
  }
  fit_input(x, c(settings, list(
    adjust = if (missing(adjust)) 1 else check_positive(adjust, "adjust"),
    grid = list(n = n, from = from, to = to), weights = weights,
    counts = counts, na.rm = na.rm, pareto_threshold = pareto_threshold,
    variable = deparse_variable(substitute(x))
  )))
}

# The fit of `x`. `settings` is the result of `resolve_spec()` with `adjust`,
# `grid`, `weights`, `counts`, `na.rm`, `pareto_threshold` and `variable`.
fit_input <- function(x, settings) UseMethod("fit_input")

#' @export
fit_input.default <- function(x, settings) { # nolint: object_name_linter.
  weights <- settings$weights
  counts <- settings$counts
  is_model <- settings$estimator != "kernel"
  # Rust detects non-finite values in its first pass over the data. R then reads
  # them only to describe that failure.
  defers_scan <- is_model && is_bare_double(x) && is.null(weights) &&
    is.null(counts) && settings$g_name != "function"
  data <- check_data(x, weights, counts, settings$na.rm, scan = !defers_scan)
  data$label <- settings$variable
  if (is_g_of_rows(data, settings)) {
    return(fit_g_of_rows(data, settings))
  }
  fit_data(data, settings)
}

# `data` is from `check_data()`.
fit_data <- function(data, settings) {
  if (settings$estimator != "kernel" && count_variables(data) == 1) {
    return(withCallingHandlers(
      fit_model(data, settings),
      ukde_limit = function(error) check_finite(data$x, "x")
    ))
  }
  fit <- fit_spec(build_spec(data, settings), settings)
  if (!is.null(settings$selected_by)) fit$spec$method <- settings$selected_by
  fit
}
