#' @rdname boost_kde
#' @param main Character: a title for each step drawn, recycled.
#' @param xlim,ylim Two values each: the limits that all the panels share.
#' @export
plot.ukde_boost <- function(x, steps = NULL, main = NULL, xlim = NULL,
                            ylim = NULL, ...) {
  x <- check_fit(x, "x")
  steps <- check_plot_steps(steps, x)
  fits <- lapply(steps, truncate_boosting, fit = x)
  if (is.null(main)) {
    main <- paste0("Step ", steps, ifelse(steps == 0, " (plain)", ""))
    if (identical(steps, x$steps)) main <- "Boosted kernel density estimate"
  }
  if (length(steps) > 1) {
    limits <- compute_shared_limits(fits)
    if (is.null(xlim)) xlim <- limits[[1]]
    if (is.null(ylim)) ylim <- limits[[2]]
    rows <- ceiling(length(steps) / 3)
    previous <- graphics::par(
      mfrow = c(rows, ceiling(length(steps) / rows)), mar = c(5, 4, 3.5, 1)
    )
    on.exit(graphics::par(previous))
  }
  main <- rep_len(main, length(steps))
  for (i in seq_along(fits)) {
    plot(fits[[i]], main = main[[i]], xlim = xlim, ylim = ylim, ...)
  }
  invisible(x)
}

check_plot_steps <- function(steps, fit) {
  has_pairs <- NCOL(fit$spec$data$x) > 2
  if (is.null(steps)) {
    spread <- unique(round(seq(0, fit$steps, length.out = 6)))
    return(if (has_pairs) fit$steps else spread)
  }
  max_count <- if (has_pairs) 1 else 12
  if (!is.numeric(steps) || !length(steps) %in% seq_len(max_count)) {
    abort(
      "`steps` must be ", if (has_pairs) "1 number for three or more variables",
      if (!has_pairs) "1 to 12 numbers", ", not ", describe_value(steps), "."
    )
  }
  vapply(unname(steps), check_integer, 0, "steps", 0, fit$steps)
}

# The fit that stops at `step`, with a class that plots in one panel.
truncate_boosting <- function(step, fit) {
  if (step < fit$steps) {
    data <- fit$spec$data
    atoms <- lapply(fit$atoms, as.double)
    partition <- list(
      spec = fit$spec, atoms = atoms, continuous = remove_atoms(data, atoms)
    )
    settings <- replace(fit$boosting, "steps", step)
    fit <- fit_boosted(partition, get_step_bandwidths(fit, step), settings)
  }
  class(fit) <- setdiff(class(fit), "ukde_boost")
  fit
}

# Limits from the last fit, tall enough for one variable for all of them.
compute_shared_limits <- function(fits) {
  last <- fits[[length(fits)]]
  if (is_multivariate(last)) {
    return(compute_view_limits(new_view(last)))
  }
  list(compute_xlim(last), c(0, max(unlist(lapply(fits, `[[`, "y")))))
}
