# lintr cannot see that autoplot() is a generic, since ggplot2 is not imported.
# nolint start: object_name_linter.

#' Plot results with ggplot2
#'
#' Methods for `ggplot2::autoplot()` that show what `plot()` shows, as plots to
#' which you can add layers, scales and themes. They serve bandwidths, studies
#' of selectors, and fits of one or two variables, with ensembles and groups. A
#' boosted fit has a panel for each step, and groups have a colour each.
#'
#' @param object A result of [hsel()], [hsel_study()], [ukde()], [boost_kde()],
#'   [bag_kde()] or [stack_kde()].
#' @param interval,level,log For one variable, a string, a number and a string,
#'   as in [plot.ukde()].
#' @param type String. For one variable, `"density"`, `"cdf"` or `"survival"`.
#'   For two, `"contour"`, `"filled"` or `"image"`.
#' @param mass Numeric vector of probabilities between 0 and 1: the mass that
#'   each contour encloses.
#' @param points Logical: whether to draw the data too, up to 5000 rows.
#' @param xlim,ylim Two values each: the range to draw. By default it omits
#'   tails that would compress the bulk. `ylim` is for two variables.
#' @param steps Whole numbers: the steps to draw, as in [plot.ukde_boost()].
#' @param what String: the column to draw, as in [plot.hsel_study()].
#' @param ... For a boosted fit or groups, the arguments for a fit of as many
#'   variables; bivariate groups take only `mass`. Otherwise it must be empty.
#' @return A ggplot.
#' @seealso [geom_ukde()] to fit within a plot, by group and panel.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' library(ggplot2)
#' h <- hsel(insurance, g = sum, m = 2)
#' autoplot(h)
#' autoplot(ukde(insurance, bw = h), interval = "confidence") +
#'   labs(x = "Total of two claims")
#' autoplot(ukde(weight ~ feed, data = chickwts), type = "cdf")
#' autoplot(boost_kde(faithful), mass = c(0.5, 0.9))
#' @method autoplot ukde
#' @exportS3Method ggplot2::autoplot ukde
autoplot.ukde <- function(object, interval = "none", level = 0.95, xlim = NULL,
                          ..., type = "density", log = NULL) {
  check_no_dots(...)
  object <- check_fit(object, "object")
  build_univariate_ggplot(
    list(object), interval, level, xlim,
    type = type, log = log
  )
}

#' @rdname autoplot.ukde
#' @method autoplot ukde_groups
#' @exportS3Method ggplot2::autoplot ukde_groups
autoplot.ukde_groups <- function(object, ...) {
  fits <- check_plotted_groups(object, "object")
  legend <- toString(names(get_group_keys(object)))
  if (is_multivariate(fits[[1]])) {
    build_group_contour_ggplot(fits, legend, ...)
  } else {
    build_univariate_ggplot(fits, ..., legend = legend)
  }
}

#' @rdname autoplot.ukde
#' @method autoplot ukde_columns
#' @exportS3Method ggplot2::autoplot ukde_columns
autoplot.ukde_columns <- function(object, type = "contour",
                                  mass = c(0.25, 0.5, 0.75, 0.95),
                                  points = type == "contour", xlim = NULL,
                                  ylim = NULL, ...) {
  object <- check_fit(object, "object")
  type <- check_choice(type, "type", c("contour", "filled", "image"))
  build_bivariate_ggplot(list(object), type, mass, points, xlim, ylim, ...)
}

#' @rdname autoplot.ukde
#' @method autoplot ukde_boost
#' @exportS3Method ggplot2::autoplot ukde_boost
autoplot.ukde_boost <- function(object, steps = NULL, ...) {
  object <- check_fit(object, "object")
  steps <- unique(check_plot_steps(steps, object))
  fits <- lapply(steps, truncate_boosting, fit = object)
  names(fits) <- paste0("Step ", steps, ifelse(steps == 0, " (plain)", ""))
  draw <- if (is_multivariate(object)) {
    build_bivariate_ggplot
  } else {
    build_univariate_ggplot
  }
  draw(fits, ...) + ggplot2::facet_wrap("panel") +
    ggplot2::labs(title = "Boosted kernel density estimate", subtitle = NULL)
}

#' @rdname autoplot.ukde
#' @method autoplot hsel
#' @exportS3Method ggplot2::autoplot hsel
autoplot.hsel <- function(object, ...) {
  check_no_dots(...)
  view <- build_criterion_view(object)
  choice <- data.frame(bw = view$bw, criterion = view$at_choice)
  shown <- view$curve[view$shown, ]
  ggplot2::ggplot(shown, map_columns(x = "bw", y = "criterion")) +
    ggplot2::geom_line() +
    ggplot2::geom_vline(xintercept = view$bw, linetype = "dotted") +
    ggplot2::geom_point(data = choice, size = 2) +
    ggplot2::scale_x_log10() +
    ggplot2::coord_cartesian(ylim = view$ylim) +
    ggplot2::labs(
      x = "Bandwidth", y = "Criterion", title = view$title,
      subtitle = view$note
    )
}

#' @rdname autoplot.ukde
#' @method autoplot hsel_study
#' @exportS3Method ggplot2::autoplot hsel_study
autoplot.hsel_study <- function(object, what = NULL, ...) {
  check_no_dots(...)
  view <- build_study_view(object, what, "object")
  rows <- view$rows
  bars <- rows[!is.na(rows$upr), ]
  ggplot2::ggplot(rows, map_columns(x = "n", y = "value", colour = "method")) +
    list(
      if (anyDuplicated(rows$method)) ggplot2::geom_line(),
      if (nrow(bars) > 0) {
        ggplot2::geom_linerange(map_columns(ymin = "lwr", ymax = "upr"), bars)
      },
      ggplot2::geom_point(),
      if ("x" %in% view$log) ggplot2::scale_x_log10(),
      if ("y" %in% view$log) ggplot2::scale_y_log10()
    ) +
    ggplot2::labs(
      x = "Sample size", y = view$label, colour = "Method", title = view$title
    )
}

# nolint end

# aes() from the names of columns.
map_columns <- function(...) {
  do.call(ggplot2::aes, lapply(list(...), as.name))
}

# Stacks data frames. Their names, if any, become the column `panel`.
bind_panels <- function(frames) {
  rows <- do.call(rbind, unname(frames))
  if (!is.null(names(frames))) {
    panels <- factor(names(frames), names(frames))
    rows$panel <- rep(panels, vapply(frames, NROW, 0))
  }
  rows
}
