#' Choose a bandwidth
#'
#' Chooses the bandwidth for the kernel density estimate of `g(X1, ..., Xm)`, a
#' function of `m` observations. With `m = 1` that is the ordinary estimate, in
#' one to six variables.
#'
#' A bandwidth is the kernel's standard deviation, in the data's own units, as
#' in [stats::density()]. The values of `g` share observations, so they are not
#' independent; the default method allows for that. [ukde-bandwidth] compares
#' the methods, and [ukde-g] says how each kind of `g` is computed.
#'
#' @param x Numeric vector of observations, dates or times, or a [table()] of
#'   numbers. With `m = 1`, also a matrix or data frame of 2 to 6 variables.
#' @param g Function, or its name. It takes one vector of `m` values, like
#'   `sum`, or `m` single values, like `function(a, b) abs(a - b)`. A
#'   transformation such as `log` implies `m = 1`.
#' @param m Whole number: how many observations go into `g`. If `g` has two or
#'   more arguments with no default, `m` defaults to their number.
#' @param full Logical: for several variables, select a bandwidth matrix, which
#'   is the covariance of a Gaussian kernel? See [ukde-columns].
#' @param method String, in any letter case. `"plugin"`, `"lscv"`, `"ucv"`,
#'   `"contrast"` and `"amise"` serve any `g`; `"normal"` serves sums and means;
#'   `"sj"`, `"bcv"`, `"scv"`, `"rootn"`, `"nrd0"` and `"nrd"` need `m = 1`.
#'   Several variables take `"plugin"`, `"lscv"`, `"amise"` and `"normal"`.
#' @param ... Must be empty, so that a misspelt argument is an error.
#' @param kernel String naming a kernel of [stats::density()] or `"triweight"`,
#'   or a [kernel_mix()]. For `"contrast"` the default is
#'   `kernel_mix(scale = 1:2)`.
#' @param weights Numeric vector of sampling weights, on any scale. With `m > 1`
#'   they need `replace = TRUE`; a tuple has the product of its weights.
#' @param counts Numeric vector of whole-number frequencies. The result is the
#'   same as from repeating the rows.
#' @param replace Logical. `FALSE` uses all subsets of `m` observations. `TRUE`
#'   uses all `n^m` tuples, and allows `m > n`.
#' @param bounds `NULL`, or a numeric vector of two known limits of the value of
#'   `g`. The estimate is reflected at each, so it has no mass outside.
#' @param atoms Logical or numeric. `TRUE` finds point masses, such as zero
#'   claims and policy limits, and keeps them out of the smoothing. `FALSE`
#'   smooths everything. Numbers name them: values of `x` for sums and means,
#'   and otherwise values of `g`. See [ukde-ties].
#' @param subsets Whole number: the most tuples on which a `g` with no fast
#'   path is evaluated; see [ukde-g].
#' @param na.rm Logical. Whether to leave out rows with missing values, which
#'   are otherwise an error.
#' @return A number for each variable, of class `hsel`, that works wherever a
#'   number does. It remembers `g`, `m`, `replace`, `kernel`, `bounds` and
#'   `atoms` for [ukde()], even after it is scaled or rounded.
#'   `summary(h)$curve` is the criterion, as a data frame of `bw` and
#'   `criterion`. A criterion with no minimum is an error of class
#'   `ukde_no_minimum`.
#' @seealso [ukde()] for the estimate, [hsel-methods] to print and plot, and
#'   [ukde-columns] for several variables.
#' @references A. R. Mugdadi and I. A. Ahmad (2004), A bandwidth selection for
#'   kernel density estimation of functions of random variables. *Computational
#'   Statistics & Data Analysis* 47(1), 49-62.
#' @examples
#' h <- hsel(insurance, g = sum, m = 2)
#' h
#' plot(ukde(insurance, bw = h))
#'
#' # Cross-validation treats the 91 sums as independent, and smooths less.
#' plot(hsel(insurance, g = sum, m = 2, method = "lscv"))
#'
#' # The result is a number.
#' plot(density(faithful$eruptions, bw = hsel(faithful$eruptions)))
#' @export
hsel <- function(x, g = sum, m = 1, method = "plugin", ...,
                 kernel = "gaussian", weights = NULL, counts = NULL,
                 replace = FALSE, bounds = NULL, atoms = TRUE, subsets = 2e5,
                 full = FALSE, na.rm = FALSE) {
  check_no_dots(...)
  if (missing(x)) abort("`x` is missing.")
  method <- check_method(method, "method")
  settings <- resolve_spec(
    environment(), parent.frame(), "hsel", method, "method"
  )
  data <- check_data(x, weights, counts, na.rm)
  data$label <- deparse_variable(substitute(x))
  problem <- list(data = data, settings = c(settings, list(weights = weights)))
  if (is_g_of_rows(data, settings)) {
    problem <- reduce_rows(data, problem$settings)
  }
  spec <- build_spec(problem$data, problem$settings)
  is_full <- check_flag(full, "full")
  selection <- if (is_full) select_matrix(spec) else select_bandwidth(spec)
  bw <- selection$bw
  attr(bw, "selection") <- list(
    bw = as.double(bw), given = settings[c(inherited_settings, "label")],
    metadata = get_metadata(spec), curve = selection$curve
  )
  class(bw) <- c("hsel", if (is_full) c("matrix", "array") else "numeric")
  bw
}
