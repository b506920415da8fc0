#' Print and plot a bandwidth
#'
#' `plot()` draws the criterion and marks the choice. Methods that solve an
#' equation rather than minimise show the AMISE curve that their answer implies.
#' For several variables, the curve scales all the bandwidths together and is
#' drawn against the first.
#'
#' @param x,object A result of [hsel()].
#' @param digits Whole number of significant digits.
#' @param main,xlab,ylab Strings: the title and the axis labels.
#' @param xlim,ylim Vectors of two values: the limits of the axes.
#' @param log String: the logarithmic axes, as in [graphics::plot.default()].
#' @param ... Passed on to [graphics::plot.default()] or the method for numbers.
#' @return `summary()` gives a list with `bw`, `method` and `curve`, a data
#'   frame of `bw` and `criterion`. `print()` and `plot()` return `x`.
#' @examples
#' h <- hsel(insurance, sum, 2, method = "contrast")
#' plot(h)
#' head(summary(h)$curve)
#' @name hsel-methods
NULL

strip_hsel <- function(x) {
  if (inherits(x, "hsel")) attributes(x)[c("class", "selection")] <- NULL
  x
}

# The record of how `x` was selected, or NULL. Functions that copy attributes,
# such as data.table's `by`, can attach a record to other values.
get_selection <- function(x) {
  selection <- if (inherits(x, "hsel")) attr(x, "selection")
  if (!is.list(selection) || is.null(selection$bw)) {
    return(migrate_selection(selection))
  }
  if (identical(selection$bw, as.double(x))) selection
}

#' @rdname hsel-methods
#' @export
print.hsel <- function(x, digits = 4, ...) {
  if (is.null(get_selection(x)$curve)) {
    print(strip_hsel(x), digits = if (!missing(digits)) check_digits(digits))
  } else {
    print(summary(x), digits = digits)
  }
  invisible(x)
}

#' @rdname hsel-methods
#' @export
summary.hsel <- function(object, ...) {
  selection <- get_selection(object)
  if (is.null(selection$curve)) {
    return(summary(strip_hsel(object), ...))
  }
  structure(
    list(
      bw = strip_hsel(object), method = selection$metadata$method,
      curve = list2DF(selection$curve), metadata = selection$metadata
    ),
    class = "summary.hsel"
  )
}

#' @export
print.summary.hsel <- function(x, digits = 4, ...) {
  cat(
    "Bandwidth for the density of ", format_statistic(x$metadata), "\n",
    sep = ""
  )
  print_kernel_fields(x$metadata, x$bw, digits)
  invisible(x)
}

#' @rdname hsel-methods
#' @export
plot.hsel <- function(x, main = NULL, xlab = "Bandwidth", ylab = "Criterion",
                      xlim = NULL, ylim = NULL, log = "x", ...) {
  view <- build_criterion_view(x)
  if (is.null(xlim)) xlim <- range(view$bw, view$curve$bw[view$shown])
  graphics::plot(
    view$curve$bw, view$curve$criterion,
    type = "l", log = check_choice(log, "log", c("", "x", "y", "xy", "yx")),
    xlab = xlab, ylab = ylab,
    xlim = check_limits(xlim, "xlim", NULL),
    ylim = check_limits(if (is.null(ylim)) view$ylim else ylim, "ylim", NULL),
    ...
  )
  graphics::abline(v = view$bw, lty = 3)
  graphics::points(view$bw, view$at_choice, pch = 19)
  draw_titles(
    if (is.null(main)) view$title else main, view$note,
    select_parameters(title_parameters, ...)
  )
  invisible(x)
}

# What a plot of a criterion shows, in base graphics or ggplot2.
build_criterion_view <- function(h) {
  selection <- get_selection(h)
  if (is.null(selection$curve)) {
    abort("This bandwidth was modified after `hsel()`, and has no criterion.")
  }
  curve <- list2DF(selection$curve)
  bw <- if (is.matrix(h)) sqrt(h[[1]]) else h[[1]]
  within <- function(factor) curve$bw > bw / factor & curve$bw < bw * factor
  at_choice <- stats::spline(
    log(curve$bw), curve$criterion,
    xout = log(bw), ties = mean
  )$y
  list(
    curve = curve, bw = bw, at_choice = at_choice, shown = within(12),
    # Criteria diverge at both ends, which would hide the minimum.
    ylim = range(at_choice, curve$criterion[within(4)]),
    title = paste(
      capitalize_text(method_titles[[selection$metadata$method]]), "criterion"
    ),
    note = paste("bw =", format(bw, digits = 4))
  )
}

# `value` as a bandwidth for the same g, m and other settings as `h`.
copy_settings <- function(value, h) {
  given <- get_selection(h)$given
  if (is.null(given) || is.object(value) || length(value) != length(h)) {
    return(value)
  }
  selection <- list(bw = as.double(value), given = given)
  structure(value, selection = selection, class = class(h))
}

#' @export
Ops.hsel <- function(e1, e2) {
  operator <- .Generic # nolint: object_usage_linter.
  if (missing(e2)) {
    return(get(operator)(strip_hsel(e1)))
  }
  value <- get(operator)(strip_hsel(e1), strip_hsel(e2))
  if (operator %in% c("*", "/") && !inherits(e2, "hsel")) {
    copy_settings(value, e1)
  } else if (operator == "*" && !inherits(e1, "hsel")) {
    copy_settings(value, e2)
  } else {
    value
  }
}

#' @export
Math.hsel <- function(x, ...) {
  name <- .Generic # nolint: object_usage_linter.
  value <- get(name)(strip_hsel(x), ...)
  is_rounding <- name %in% c("round", "signif", "ceiling", "floor", "trunc")
  if (is_rounding) copy_settings(value, x) else value
}

# vctrs, and so dplyr, combines bandwidths as plain numbers.
#' @rawNamespace S3method(vctrs::vec_ptype2, hsel.hsel, get_double_prototype)
#' @rawNamespace S3method(vctrs::vec_ptype2, hsel.double, get_double_prototype)
#' @rawNamespace S3method(vctrs::vec_ptype2, double.hsel, get_double_prototype)
get_double_prototype <- function(x, y, ...) double()

#' @rawNamespace S3method(vctrs::vec_cast, double.hsel, cast_to_double)
cast_to_double <- function(x, to, ...) strip_hsel(x)

#' @export
format.hsel <- function(x, ...) {
  format(strip_hsel(x), ...)
}

#' @export
as.data.frame.hsel <- function(x, ..., nm = deparse1(substitute(x))) {
  as.data.frame.vector(strip_hsel(x), ..., nm = nm)
}
