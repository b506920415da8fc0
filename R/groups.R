#' A density for each group
#'
#' With a formula, [ukde()] looks its variables up in `data`:
#'
#' | Formula | Result |
#' |---|---|
#' | `~ amount`, `amount ~ 1` | One fit |
#' | `~ a + b`, `cbind(a, b) ~ 1` | One multivariate fit |
#' | `amount ~ line`, `cbind(a, b) ~ line` | A fit for each value of `line` |
#' | `amount ~ line + year` | A fit for each combination that occurs |
#'
#' Each term can be an expression, as in `log(amount) ~ year > 2020`, and `.` is
#' every other column. `weights` and `counts` are looked up in `data` too. A
#' missing value in any of these is an error, unless `na.rm = TRUE`.
#'
#' The groups form a named list of fits, of class `ukde_groups`. Take one with
#' `$` or `[[`, and several with `[`. A group that cannot be fitted is omitted,
#' with a warning that gives the cause.
#'
#' Each group has its own smoothing. Whether the variable is discrete is decided
#' once, from all groups together, so that a group does not become a probability
#' mass function merely because it has few distinct values.
#'
#' @param x,object A result of [ukde()] for a formula with groups.
#' @param digits Whole number of significant digits.
#' @param nsim,seed Whole numbers, as in [simulate.ukde()]. `nsim` is for each
#'   group.
#' @param na.rm Logical, and ignored: a fit has no missing values.
#' @param ... For `quantile()`, its `probs`. Otherwise as for one fit.
#' @return Data frames that start with a column for each grouping variable:
#' * `summary()` has a row for each group: `n` and, for one variable, the fit's
#'   `mean`, `sd`, `mode` and quantiles. For several variables it has each
#'   one's mode.
#' * `quantile()` has a row for each group, and a column for each probability.
#' * `as.data.frame()` and `simulate()` stack the results for each fit.
#'
#' `mean()` and `median()` return a named vector, and `print()` returns `x`.
#' @seealso [plot.ukde_groups()], [tidy.ukde()]
#' @examples
#' fits <- ukde(weight ~ feed, data = chickwts)
#' fits
#' summary(fits)
#' plot(fits)
#' pukde(200, fits$soybean)
#'
#' # The highest ozone reading of three days, by month.
#' maxima <- ukde(Ozone ~ Month, max, 3, data = airquality, na.rm = TRUE)
#' sapply(maxima, pukde, q = 80, lower.tail = FALSE)
#' @name ukde_groups
NULL

max_groups <- 1e4

# `keys` is a data frame with a row for each group. `fit_subset(indices,
# settings)` returns the fit of the union of those groups.
fit_groups <- function(keys, fit_subset, settings) {
  if (nrow(keys) > max_groups) {
    abort(
      "The formula `x` defines ", format_count(nrow(keys), "group"),
      ", but at most ", format_number(max_groups), " are supported.",
      kind = "limit"
    )
  }
  labels <- do.call(paste, c(unname(lapply(keys, format_key)), sep = "."))
  row.names(keys) <- labels <- make.unique(labels)
  fits <- fit_each_group(length(labels), fit_subset, settings)
  names(fits) <- labels
  is_failed <- vapply(fits, inherits, NA, "error")
  if (all(is_failed)) stop(fits[[1]])
  failures <- vapply(fits[is_failed], conditionMessage, "")
  warn_failed_groups(failures, "ukde")
  structure(
    fits[!is_failed],
    keys = keys, failures = failures, class = "ukde_groups"
  )
}

format_key <- function(key) {
  if (inherits(key, "POSIXt")) format(key) else paste0(as.character(key))
}

# A list with the fit of each group, or its error.
fit_each_group <- function(group_count, fit_subset, settings) {
  try_fit <- function(indices, ...) {
    changes <- list(...)
    settings[names(changes)] <- changes
    tryCatch(fit_subset(indices, settings), ukde_error = identity)
  }
  fits <- lapply(seq_len(group_count), try_fit)
  is_detected <- settings$estimator == "adaptive" && isTRUE(settings$atoms)
  if (is_detected && group_count > 1 && any(vapply(fits, is_pmf_fit, NA))) {
    fits <- align_discreteness(fits, try_fit)
  }
  fits
}

is_pmf_fit <- function(fit) inherits(fit, "ukde") && is_discrete(fit)

# Refits the groups that differ from the pooled data in being discrete.
align_discreteness <- function(fits, try_fit) {
  pooled <- try_fit(
    seq_along(fits), g = sum, g_name = "sum", m = 1, bounds = NULL
  )
  if (inherits(pooled, "error")) {
    return(fits)
  }
  atoms <- if (nrow(pooled$atoms) > 0) pooled$atoms$value else FALSE
  for (index in which(vapply(fits, is_pmf_fit, NA) != is_discrete(pooled))) {
    fit <- if (is_discrete(pooled)) {
      try_fit(index, estimator = "exact")
    } else {
      try_fit(index, atoms = atoms)
    }
    # A constant group has no continuous estimate, and stays a point mass.
    if (inherits(fit, "ukde")) fits[[index]] <- fit
  }
  fits
}

# `failures` is a message for each group, named by it.
warn_failed_groups <- function(failures, caller) {
  if (length(failures) > 0) {
    warn(
      "`", caller, "()` dropped ", format_count(length(failures), "group"), ".",
      paste0("\n", format_failures(failures), collapse = "")
    )
  }
}

format_failures <- function(failures) {
  omitted_count <- length(failures) - 5
  c(
    utils::head(paste0("  ", names(failures), ": ", failures), 5),
    if (omitted_count > 0) paste("  and", omitted_count, "more")
  )
}

# A data frame of the grouping variables, with a row for each fit.
get_group_keys <- function(fits) {
  keys <- attr(fits, "keys")
  rows <- match(names(fits), row.names(keys))
  # The user may have renamed the fits, or added some.
  if (anyNA(rows)) {
    list2DF(list(group = names(fits)))
  } else {
    select_rows(keys, rows)
  }
}

# Stacks the data frames `f(fit, ...)`, each after the keys of its group.
bind_groups <- function(fits, f, ...) {
  if (length(fits) == 0) abort("`x` has no groups.")
  frames <- unname(lapply(fits, f, ...))
  rows <- rep(seq_along(frames), vapply(frames, nrow, 0L))
  keys <- select_rows(get_group_keys(fits), rows)
  values <- do.call(rbind, frames)
  # The values keep their names, so that code need not depend on the keys'.
  names(keys) <- utils::tail(
    make.unique(c(names(values), names(keys))), length(keys)
  )
  list2DF(c(keys, values))
}

#' @export
`[.ukde_groups` <- function(x, i, ...) {
  fits <- unclass(x)[i]
  if (any(vapply(fits, is.null, NA))) {
    abort("`i` must select groups that `x` has: ", quote_strings(names(x)), ".")
  }
  structure(
    fits,
    keys = attr(x, "keys"), groups = attr(x, "groups"), class = class(x)
  )
}

#' @rdname ukde_groups
#' @export
summary.ukde_groups <- function(object, ...) {
  bind_groups(object, function(fit) {
    statistics <- if (is_multivariate(fit)) {
      modes <- find_modes(fit)
      mode <- modes[which.max(modes$density), -length(modes)]
      stats::setNames(mode, paste0("mode_", names(mode)))
    } else {
      result <- summary(fit)
      c(result[c("mean", "sd", "mode")], as.list(result$quantiles[2:6]))
    }
    list2DF(c(list(n = as.double(fit$spec$data$n)), statistics))
  })
}

#' @rdname ukde_groups
#' @export
print.ukde_groups <- function(x, digits = 4, ...) {
  digits <- check_digits(digits)
  if (length(x) == 0) {
    cat("Density estimates of 0 groups\n")
    return(invisible(x))
  }
  fit <- check_fit(x[[which.min(vapply(x, is_discrete, NA))]], "x")
  cat(
    format_fit_kind(fit), " of ", format_statistic(get_metadata(fit$spec)),
    ", by ", toString(names(get_group_keys(x))), "\n\n",
    sep = ""
  )
  rows <- bind_groups(x[seq_len(min(length(x), 20))], build_printed_row)
  shared_digits <- count_shared_digits(as.double(c(rows$`5%`, rows$`95%`)))
  print(rows, digits = min(digits + shared_digits, 15), row.names = FALSE)
  if (length(x) > 20) cat("and", format_number(length(x) - 20), "more\n")
  failures <- attr(x, "failures")
  if (length(failures) > 0) {
    cat("\nNot fitted:", format_failures(failures), sep = "\n")
  }
  invisible(x)
}

build_printed_row <- function(fit) {
  row <- list(n = format_number(fit$spec$data$n))
  if (!is_multivariate(fit)) {
    row$mean <- mean(fit)
    row[c("5%", "median", "95%")] <- lapply(c(0.05, 0.5, 0.95), qukde, fit)
    if (inherits(row$mean, "POSIXt")) {
      row[-1] <- lapply(row[-1], \(time) as.POSIXct(round(time)))
    }
  }
  list2DF(row)
}

#' @rdname ukde_groups
#' @export
mean.ukde_groups <- function(x, ...) do.call(c, lapply(x, mean, ...))

#' @rdname ukde_groups
#' @export
median.ukde_groups <- function(x, na.rm = FALSE, ...) {
  do.call(c, lapply(x, median, ...))
}

#' @rdname ukde_groups
#' @export
quantile.ukde_groups <- function(x, ...) {
  bind_groups(x, function(fit) list2DF(as.list(quantile(fit, ...))))
}

#' @rdname ukde_groups
#' @export
as.data.frame.ukde_groups <- function(x, ...) bind_groups(x, as.data.frame)

#' @rdname ukde_groups
#' @export
simulate.ukde_groups <- function(object, nsim = 1, seed = NULL, ...) {
  check_no_dots(...)
  draw_with_seed(seed, function() bind_groups(object, simulate, nsim))
}
