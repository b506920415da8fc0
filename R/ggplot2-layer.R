# What the ggplot2 layers share: their settings, and the iteration over groups.
# ggplot2 may be absent, so each ggproto object is built on demand.

require_ggplot2 <- function(caller) {
  if (!requireNamespace("ggplot2", quietly = TRUE)) {
    abort("`", caller, "()` needs the package ggplot2. Install it first.")
  }
}

# The settings for `fit_input()`, from the `frame` of the layer `caller`. They
# are checked at once, since the data arrive only when the plot is drawn.
resolve_layer_settings <- function(frame, env, caller) {
  require_ggplot2(caller)
  check_flag(frame$na.rm, "na.rm")
  bw <- if (!eval(quote(missing(bw)), frame)) frame$bw
  settings <- resolve_spec(frame, env, caller, bw)
  check_kernel(settings$kernel)
  check_atoms(settings$atoms, get_time_unit(settings$atoms))
  if (caller != "geom_ukde_2d") {
    check_bounds(settings$bounds, get_time_unit(settings$bounds))
    if (!is.null(settings$bw)) check_positive(as.double(settings$bw), "bw")
  }
  c(settings, list(
    adjust = check_positive(frame$adjust, "adjust"), grid = list(),
    na.rm = FALSE, caller = caller
  ))
}

# `ggplot2::layer()`, with the standard arguments taken from `frame`.
new_layer <- function(frame, stat, geom, ...) {
  ggplot2::layer(
    stat = stat, geom = geom, data = frame$data, mapping = frame$mapping,
    position = frame$position, params = list(na.rm = frame$na.rm, ...),
    show.legend = frame$show.legend, inherit.aes = frame$inherit.aes
  )
}

# A Stat that sees all of a layer's groups at once. `compute(groups, params,
# layout)` takes a list with the rows of each group in each panel, named for
# messages, and returns a list with a data frame or NULL for each.
new_stat <- function(class, compute, required_aes, ...) {
  base <- ggplot2::ggproto(
    class, ggplot2::Stat,
    required_aes = required_aes, optional_aes = c("weight", "counts"),
    non_missing_aes = c("weight", "counts"), dropped_aes = c("weight", "counts")
  )
  compute_layer <- function(data, params, layout) {
    run_stat <- function(...) {
      ggplot2::ggproto(NULL, base, ...)$compute_layer(data, params, layout)
    }
    # The first pass checks the aesthetics and removes incomplete rows.
    data <- run_stat(compute_panel = function(data, scales) data)
    if (nrow(data) == 0) {
      return(data.frame())
    }
    get_key <- function(rows) paste(rows$PANEL[[1]], rows$group[[1]])
    key <- data$group + (max(data$group) + 2L) * as.integer(data$PANEL)
    rows <- split(seq_along(key), key)
    groups <- lapply(rows, select_rows, x = data)
    names(groups) <- vapply(groups, format_layer_group, "", layout)
    results <- compute(groups, params, layout)
    names(results) <- vapply(groups, get_key, "")
    # The second pass attaches the aesthetics that are constant in each group.
    data <- select_rows(data, unlist(Map(find_varying_rows, groups, rows)))
    run_stat(compute_group = function(data, scales) {
      as.data.frame(results[[get_key(data)]])
    })
  }
  ggplot2::ggproto(NULL, base, compute_layer = compute_layer, ...)
}

# Enough of a group's `rows` to show which of its columns are constant.
find_varying_rows <- function(group, rows) {
  indices <- vapply(group, function(column) {
    if (is.factor(column)) column <- as.integer(column)
    if (is.atomic(column)) match(NA, match(column, column[1]), 1L) else 1L
  }, 0L)
  rows[unique(c(1L, pmin(indices, length(rows))))]
}

# The values of a group's facet variables and discrete aesthetics.
format_layer_group <- function(group, layout) {
  panels <- layout$layout
  facets <- panels[panels$PANEL == group$PANEL[[1]], layout$facet$vars(), FALSE]
  scales <- get_panel_scales(group, layout)
  positions <- lapply(intersect(c("x", "y"), names(group)), function(axis) {
    scale <- scales[[axis]]
    if (scale$is_discrete()) scale$get_limits()[group[[axis]][[1]]]
  })
  is_discrete <- !vapply(group, is.numeric, NA) & names(group) != "PANEL"
  values <- c(facets, positions, lapply(group[is_discrete], `[`, 1))
  values <- unique(unlist(lapply(values, as.character)))
  if (length(values) > 0) toString(values) else paste(abs(group$group[[1]]))
}

# The fit of each of `groups`, or NULL after a warning. `get_values(rows)` is
# the `x` of `ukde()`.
fit_layer_groups <- function(groups, settings, get_values, min_size = 2) {
  fit_subset <- function(indices, settings) {
    columns <- intersect(c("x", "y", "weight", "counts"), names(groups[[1]]))
    rows <- lapply(stats::setNames(nm = columns), function(name) {
      unlist(lapply(groups[indices], `[[`, name), use.names = FALSE)
    })
    if (length(rows$x) < min_size && !isTRUE(rows$counts > 1)) {
      abort("It has fewer than two data points.")
    }
    settings[c("weights", "counts")] <- list(rows$weight, rows$counts)
    values <- get_values(rows)
    # No bandwidth can be selected for a constant, which is a point mass.
    is_constant <- is.atomic(values) && all(rows$x == rows$x[[1]])
    if (is_constant && is.null(settings$bw)) {
      settings[c("estimator", "atoms")] <- list("exact", TRUE)
    }
    fit_input(values, settings)
  }
  fits <- fit_each_group(length(groups), fit_subset, settings)
  names(fits) <- names(groups)
  is_failed <- vapply(fits, inherits, NA, "error")
  failures <- vapply(fits[is_failed], conditionMessage, "")
  warn_failed_groups(failures, settings$caller)
  replace(fits, is_failed, list(NULL))
}

get_panel_scales <- function(group, layout) layout$get_scales(group$PANEL[[1]])
