#' Print, summarise and tabulate a fit
#'
#' The first line of a printout names the estimator. Every figure describes the
#' fitted distribution, with its point masses, and not the sample.
#'
#' @param x,object A fit from [ukde()], [boost_kde()], [bag_kde()] or
#'   [stack_kde()].
#' @param digits Whole number of significant digits.
#' @param na.rm Logical, and ignored: a fit has no missing values.
#' @param nsim Whole number of values to draw.
#' @param seed `NULL`, or a whole number for [set.seed()]. The generator's state
#'   is then restored afterwards.
#' @param ... Must be empty for `mean()`, `median()` and `simulate()`. Otherwise
#'   ignored.
#' @return
#' * `summary()`: a list with the `fit` and, for one variable, its `mean`, `sd`,
#'   `mode` and `quantiles`.
#' * `mean()`, `median()`: a number, or a time for a fit of times. For several
#'   variables, a named vector of plain numbers.
#' * `simulate()`: a data frame of `nsim` draws from [rukde()], with a column
#'   for each variable and the attribute `"seed"` of [stats::simulate()].
#' * `as.data.frame()`: for one variable, the grid `x`, the density `y` and the
#'   distribution function `cdf`. For a discrete fit, `x` is its values and `y`
#'   their probabilities.
#' * `print()`: `x`, invisibly.
#' @examples
#' claims <- c(rep(0, 30), insurance)
#' fit <- ukde(claims, sum, 2)
#' summary(fit)
#' mean(fit)
#' simulate(fit, 3, seed = 1)
#' head(as.data.frame(fit))
#' @export
summary.ukde <- function(object, ...) {
  object <- check_fit(object, "object")
  result <- list(fit = object)
  if (!is_multivariate(object)) {
    unit <- object$spec$unit
    moments <- ffi_query_density(object, "moments")
    result$mean <- set_unit(moments$mean, unit)
    result$sd <- set_unit(moments$sd, get_duration_unit(unit))
    result$mode <- set_unit(ffi_query_density(object, "mode"), unit)
    result$quantiles <- quantile(object, c(1, 5, 25, 50, 75, 95, 99) / 100)
  }
  structure(result, class = "summary.ukde")
}

#' @export
print.summary.ukde <- function(x, digits = 4, ...) {
  digits <- check_digits(digits)
  print(x$fit, digits = digits)
  if (!is.null(x$quantiles)) {
    unit <- x$fit$spec$unit
    values <- as.double(c(x$quantiles, x$mean, x$mode))
    # A value that is zero apart from rounding error prints as zero.
    values[which(abs(values) < 1e-8 * abs(values[[5]] - values[[3]]))] <- 0
    precision <- min(digits + count_shared_digits(values), 15)
    text <- c(
      format_values(values, unit, precision),
      format_values(as.double(x$sd), get_duration_unit(unit), digits)
    )
    names(text) <- c(names(x$quantiles), "Mean", "Mode", "SD")
    cat("\n")
    print(text[c(1:8, 10, 9)], quote = FALSE)
  }
  invisible(x)
}

#' @rdname summary.ukde
#' @export
print.ukde <- function(x, digits = 4, ...) {
  x <- check_fit(x, "x")
  digits <- check_digits(digits)
  metadata <- get_metadata(x$spec)
  writeLines(format_title(metadata, format_fit_kind(x)))
  print_fields(c(
    if (metadata$estimator == "kernel") {
      c(
        format_bandwidth_fields(metadata, x$bw, digits),
        format_sample_fields(metadata)
      )
    } else {
      format_support_fields(x, metadata, digits)
    },
    "Point masses" = if (any(x$atoms$mass > 1e-9)) format_atoms(x),
    Error = if (x$error > 0) {
      # A sum of independent draws reports the error of its probabilities.
      is_sum <- identical(x$diagnostics$tuple_count, Inf)
      measure <- if (is_sum) "in a probability" else "of the peak"
      paste("up to about", format_percent(x$error, 2), measure)
    }
  ))
  invisible(x)
}

format_fit_kind <- function(fit) {
  if (fit$spec$estimator == "kernel") {
    "Kernel density estimate"
  } else if (is_discrete(fit)) {
    "Unsmoothed probability mass function"
  } else if (fit$spec$estimator == "exact") {
    "Unsmoothed distribution"
  } else if (fit$spec$estimator == "composite") {
    "Density estimate"
  } else {
    "Adaptive density estimate"
  }
}

# The lines of an adaptive or unsmoothed fit. Its support includes its bounds.
format_support_fields <- function(fit, metadata, digits) {
  metadata$bounds <- NULL
  unit <- metadata$unit
  support <- ffi_query_density(fit, "quantile", c(0, 1))
  # The origin of dates is not informative as a limit.
  is_origin <- !is.null(unit) && is.null(unit$units) && 0 %in% support
  c(
    Bandwidth = if (isTRUE(fit$bw > 0)) {
      paste0(
        format_values(fit$bw, get_duration_unit(unit), digits),
        " (kernel equivalent, at the median",
        if (!is_identity(metadata) && !inherits(fit, "ukde_rows")) {
          " of one observation"
        }, ")"
      )
    },
    format_sample_fields(metadata),
    Support = if (!is_origin) format_interval(support, unit),
    format_model_fields(get_model_metadata(fit), digits)
  )
}

format_atoms <- function(fit) {
  atoms <- fit$atoms
  largest <- sort(utils::head(order(-atoms$mass), 4))
  values <- format_values(as.double(atoms$value[largest]), fit$spec$unit, 7)
  omitted_count <- nrow(atoms) - length(largest)
  paste(collapse = "; ", c(
    paste(format_percent(atoms$mass[largest]), "at", values),
    if (omitted_count > 0) paste("and", format_number(omitted_count), "more")
  ))
}

#' @rdname summary.ukde
#' @export
mean.ukde <- function(x, na.rm = FALSE, ...) {
  check_no_dots(...)
  x <- check_fit(x, "x")
  if (is_multivariate(x)) {
    return(vapply(summary(x)$marginals, `[[`, 0, "mean"))
  }
  set_unit(ffi_query_density(x, "moments")$mean, x$spec$unit)
}

#' @rdname summary.ukde
#' @importFrom stats median
#' @export
median.ukde <- function(x, na.rm = FALSE, ...) {
  check_no_dots(...)
  x <- check_fit(x, "x")
  if (is_multivariate(x)) {
    return(vapply(summary(x)$marginals, `[[`, 0, c("quantiles", "50%")))
  }
  qukde(0.5, x)
}

#' @rdname summary.ukde
#' @importFrom stats simulate
#' @export
simulate.ukde <- function(object, nsim = 1, seed = NULL, ...) {
  check_no_dots(...)
  object <- check_fit(object, "object")
  nsim <- check_integer(nsim, "nsim", 0, 1e7)
  draw_with_seed(seed, function() {
    draws <- rukde(nsim, object)
    if (is_multivariate(object)) as.data.frame(draws) else data.frame(x = draws)
  })
}

# `draw()`, with the handling of `seed` that `stats::simulate()` specifies.
draw_with_seed <- function(seed, draw) {
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) stats::runif(1)
  state <- get(".Random.seed", globalenv())
  if (!is.null(seed)) {
    limit <- .Machine$integer.max
    set.seed(check_integer(seed, "seed", -limit, limit))
    on.exit(list2env(list(.Random.seed = state), globalenv()))
    seed <- structure(seed, kind = as.list(RNGkind()))
  }
  structure(draw(), seed = if (is.null(seed)) state else seed)
}

#' @rdname summary.ukde
#' @export
as.data.frame.ukde <- function(x, ...) {
  fit <- check_fit(x, "x")
  grid <- if (is_discrete(fit)) fit$atoms else fit[c("x", "y")]
  cdf <- ffi_query_density(fit, "tail", as.double(grid[[1]]))
  list2DF(list(x = grid[[1]], y = grid[[2]], cdf = cdf))
}
