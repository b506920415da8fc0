study_measures <- c(
  ise = "Mean integrated squared error", mean = "Mean bandwidth",
  bias = "Bias of the bandwidth", variance = "Variance of the bandwidth",
  mse = "Mean squared error of the bandwidth",
  no_minimum = "Samples with no minimum"
)

#' Print and plot a study of selectors
#'
#' `plot()` draws one column against the sample size, with a line for each
#' method. For `ise`, error bars show two standard errors.
#'
#' @param x A result of [hsel_study()].
#' @param what String: the column to draw, from `"ise"`, `"mean"`, `"bias"`,
#'   `"variance"`, `"mse"` and `"no_minimum"`. The default is `"ise"` if the
#'   true density is known, and otherwise `"mean"`.
#' @param col Vector of colours, one for each method.
#' @param legend Logical: whether to draw the legend.
#' @param main,xlab,ylab Strings: the title and the axis labels.
#' @param ylim Numeric vector of length 2: the limits of the vertical axis.
#' @param log String, as in [graphics::plot.default()]. By default an axis is
#'   logarithmic if its values span more than a factor of 10.
#' @param digits Whole number of significant digits.
#' @param ... Passed on to [graphics::plot.default()].
#' @return `x`, invisibly.
#' @examples
#' set.seed(1)
#' study <- hsel_study("exponential", c(20, 40, 80), max, 3, reps = 10,
#'                     methods = c("plugin", "amise", "adaptive"))
#' plot(study)
#' plot(study, "variance")
#' @export
plot.hsel_study <- function(x, what = NULL, col = NULL, legend = TRUE,
                            main = NULL, xlab = "Sample size", ylab = NULL,
                            ylim = NULL, log = NULL, ...) {
  view <- build_study_view(x, what, "x")
  legend <- check_flag(legend, "legend")
  rows <- view$rows
  methods <- levels(rows$method)
  if (is.null(col)) col <- get_method_colors(length(methods))
  col <- rep_len(col, length(methods))
  pch <- rep_len(c(16, 17, 15, 1, 2, 0, 18), length(methods))
  if (is.null(log)) log <- paste(view$log, collapse = "")
  if (is.null(ylim)) {
    ylim <- range(rows[c("value", "lwr", "upr")], na.rm = TRUE)
    if (legend) {
      ylim <- expand_for_legend(ylim, length(methods), grepl("y", log))
    }
  }
  graphics::plot(
    rows$n, rows$value,
    type = "n", log = log, ylim = ylim, xlab = xlab,
    ylab = if (is.null(ylab)) view$label else ylab,
    main = if (is.null(main)) view$title else main, ...
  )
  graphics::segments(rows$n, rows$lwr, y1 = rows$upr, col = col[rows$method])
  for (j in seq_along(methods)) {
    series <- rows[rows$method == methods[[j]], c("n", "value")]
    graphics::lines(series, type = "o", col = col[[j]], pch = pch[[j]])
  }
  if (legend) {
    graphics::legend(
      "topright", methods,
      col = col, pch = pch, lty = 1, bty = "n", cex = 0.85
    )
  }
  invisible(x)
}

# The data and labels that `plot()` and `autoplot()` share.
build_study_view <- function(study, what, name) {
  if (is.null(what)) what <- if (all(is.na(study[["ise"]]))) "mean" else "ise"
  what <- check_choice(what, "what", names(study_measures))
  missing_columns <- setdiff(c("n", "method", what), names(study))
  if (length(missing_columns) > 0) {
    abort(
      "`", name, "` has no column ", quote_strings(missing_columns[[1]]), "."
    )
  }
  metadata <- attr(study, "metadata")
  value <- study[[what]]
  if (all(is.na(value))) {
    abort(
      "`", name, "` has no values of ", quote_strings(what), ". ", metadata$note
    )
  }
  margin <- if (what == "ise" && "ise_se" %in% names(study)) 2 * study$ise_se
  if (is.null(margin)) margin <- NA_real_
  rows <- data.frame(
    n = study$n, method = factor(study$method, unique(study$method)),
    value = value, upr = value + margin,
    # Clamped above zero, for a logarithmic axis.
    lwr = pmax(value - margin, value / 10)
  )
  needs_log <- function(x) min(x) > 0 && max(x) > 10 * min(x)
  rows <- rows[!is.na(value), ]
  list(
    rows = rows, label = study_measures[[what]],
    title = if (!is.null(metadata)) capitalize_text(format_statistic(metadata)),
    log = c("x", "y")[c(needs_log(rows$n), needs_log(rows$value))]
  )
}

# The colour-blind safe Okabe-Ito palette, without yellow.
get_method_colors <- function(count) {
  colors <- grDevices::palette.colors(9, "Okabe-Ito")
  rep_len(unname(colors[c(1, 7, 6, 2, 3, 4, 8, 9)]), count)
}

# Raises the upper limit to fit a legend of `line_count` lines.
expand_for_legend <- function(limits, line_count, is_log) {
  if (is_log) {
    return(exp(expand_for_legend(log(limits[limits > 0]), line_count, FALSE)))
  }
  range(limits, max(limits) + diff(range(limits)) * min(0.09 * line_count, 1))
}

#' @rdname plot.hsel_study
#' @export
print.hsel_study <- function(x, digits = 3, ...) {
  digits <- check_digits(digits)
  metadata <- attr(x, "metadata")
  if (!is.null(metadata)) {
    cat(
      "Bandwidths for the density of ", format_statistic(metadata), "\n",
      sep = ""
    )
    print_fields(c(
      Population = metadata$population,
      Samples = paste(format_count(metadata$reps, "sample"), "of each size")
    ))
    cat("\n")
  }
  print(as.data.frame(x), digits = digits, row.names = FALSE)
  if (!is.null(metadata$note)) cat("", strwrap(metadata$note), sep = "\n")
  invisible(x)
}
