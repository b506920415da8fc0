# lintr cannot see that these are methods, since generics is not imported.
# nolint start: object_name_linter.

#' Tidy tables of a fit
#'
#' Methods for the generics `tidy()`, `glance()` and `augment()` of the package
#' generics, which broom re-exports. For groups, `tidy()` and `glance()` stack
#' the groups' tables after a column for each grouping variable, and `augment()`
#' evaluates each row under the fit of its own group.
#'
#' @param x A fit from [ukde()], [boost_kde()], [bag_kde()] or [stack_kde()], or
#'   [ukde_groups].
#' @param conf.int Logical: whether to add the band of [predict.ukde()].
#' @param conf.level Number between 0 and 1: the band's confidence level.
#' @param data,newdata Data frame that has the fitted variables, or a vector or
#'   matrix of values. The two names are synonyms. The default is the fit's own
#'   rows, which large fits do not keep.
#' @param ... Passed on to the method for each group. Otherwise it must be
#'   empty, except for `glance()`.
#' @return A tibble.
#' * `tidy()` has a row for each grid point and point mass: `x`, `density` (as
#'   [dukde()] gives it), `cdf` and `mass`. For several variables it has the
#'   rows of `as.data.frame()`. The band is `conf.low` and `conf.high`.
#' * `glance()` has one row, with the same columns for every fit: `estimator`,
#'   `statistic`, `nobs`, `dimension`, `bw`, `mean`, `sd`, `median`, `mode`, the
#'   total `point_mass`, and `error`. Those that describe one variable are `NA`
#'   for several.
#' * `augment()` adds to each row its density `.fitted` and, for one variable,
#'   `.cdf`. The band is `.lower` and `.upper`. A row that has a missing value,
#'   or whose group has no fit, gets `NA`.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' library(generics)
#' fits <- ukde(weight ~ feed, data = chickwts)
#' glance(fits)
#' head(tidy(fits, conf.int = TRUE))
#'
#' # The chicks that are lightest for their feed.
#' rows <- augment(fits, chickwts)
#' head(rows[order(rows$.cdf), ])
#' @method tidy ukde
#' @exportS3Method generics::tidy ukde
tidy.ukde <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  check_no_dots(...)
  fit <- check_fit(x, "x")
  if (is_multivariate(fit)) {
    rows <- as.data.frame(fit)
    points <- rows[seq_len(count_variables(fit$spec$data))]
  } else {
    grid <- if (!is_discrete(fit)) as.double(fit$x)
    points <- sort(unique(c(grid, as.double(fit$atoms$value))))
    rows <- list(
      x = set_unit(points, fit$spec$unit), density = dukde(points, fit),
      cdf = pukde(points, fit), mass = ffi_query_density(fit, "mass", points)
    )
  }
  band <- compute_tidy_band(fit, points, conf.int, conf.level)
  rows$conf.low <- band$lwr
  rows$conf.high <- band$upr
  new_tibble(rows)
}

#' @rdname tidy.ukde
#' @method glance ukde
#' @exportS3Method generics::glance ukde
glance.ukde <- function(x, ...) {
  fit <- check_fit(x, "x")
  metadata <- get_metadata(fit$spec)
  ensemble <- intersect(class(fit), names(ensemble_titles))
  row <- list(
    estimator = c(unname(ensemble_titles[ensemble]), fit$spec$estimator)[[1]],
    statistic = format_statistic(metadata), nobs = as.double(metadata$n)[1],
    dimension = if (is_multivariate(fit)) metadata$columns else 1L
  )
  row[c("bw", "mean", "sd", "median", "mode")] <- NA_real_
  if (!is_multivariate(fit)) {
    if (length(fit$bw) == 1) row$bw <- as.double(fit$bw)
    row[c("mean", "sd", "mode")] <- summary(fit)[c("mean", "sd", "mode")]
    row$median <- median(fit)
  }
  new_tibble(c(row, point_mass = sum(fit$atoms$mass), error = fit$error))
}

ensemble_titles <- c(
  ukde_boost = "boosted", ukde_bag = "bagged", ukde_stack = "stacked"
)

#' @rdname tidy.ukde
#' @method augment ukde
#' @exportS3Method generics::augment ukde
augment.ukde <- function(x, data = NULL, newdata = data, conf.int = FALSE,
                         conf.level = 0.95, ...) {
  check_no_dots(...)
  fit <- check_fit(x, "x")
  if (is.null(newdata)) {
    rows <- points <- get_stored_rows(fit)
  } else if (is.data.frame(newdata)) {
    rows <- newdata
    points <- evaluate_response(fit, rows, parent.frame())
  } else {
    points <- newdata
    rows <- if (is.matrix(points)) as.data.frame(points) else list(x = points)
  }
  add_columns(rows, evaluate_rows(fit, points, conf.int, conf.level))
}

#' @rdname tidy.ukde
#' @method tidy ukde_groups
#' @exportS3Method generics::tidy ukde_groups
tidy.ukde_groups <- function(x, ...) new_tibble(bind_groups(x, tidy.ukde, ...))

#' @rdname tidy.ukde
#' @method glance ukde_groups
#' @exportS3Method generics::glance ukde_groups
glance.ukde_groups <- function(x, ...) new_tibble(bind_groups(x, glance.ukde))

#' @rdname tidy.ukde
#' @method augment ukde_groups
#' @exportS3Method generics::augment ukde_groups
augment.ukde_groups <- function(x, data = NULL, newdata = data, ...) {
  if (is.null(newdata)) {
    return(new_tibble(bind_groups(x, augment.ukde, ...)))
  }
  if (!is.data.frame(newdata)) {
    abort("`data` must be a data frame, not ", describe_value(newdata), ".")
  }
  env <- parent.frame()
  keys <- evaluate_terms(attr(x, "groups"), newdata, env)
  group <- match_groups(keys, get_group_keys(x))
  points <- evaluate_response(x[[1]], newdata, env)
  indices <- split(seq_along(group), factor(group, seq_along(x)))
  values <- Map(function(fit, rows) {
    evaluate_rows(check_fit(fit, "x"), select_rows(points, rows), ...)
  }, unname(unclass(x)), indices)
  rows <- match(seq_along(group), unlist(indices))
  add_columns(newdata, select_rows(do.call(rbind, values), rows))
}

# nolint end

tibble_class <- c("tbl_df", "tbl", "data.frame")

new_tibble <- function(columns) {
  structure(
    as.list(columns),
    class = tibble_class, row.names = .set_row_names(NROW(columns[[1]]))
  )
}

add_columns <- function(rows, columns) {
  if (!is.data.frame(rows)) rows <- list2DF(rows)
  rows[names(columns)] <- columns
  if (!inherits(rows, "tbl_df")) class(rows) <- tibble_class
  rows
}

compute_tidy_band <- function(fit, points, is_requested, level) {
  if (check_flag(is_requested, "conf.int")) {
    level <- check_probabilities(level, "conf.level", 1)
    predict(fit, points, "confidence", level)
  }
}

evaluate_rows <- function(fit, points, conf.int = FALSE, conf.level = 0.95) {
  band <- compute_tidy_band(fit, points, conf.int, conf.level)
  columns <- list(
    .fitted = dukde(points, fit),
    .cdf = if (!is_multivariate(fit)) pukde(points, fit),
    .lower = band$lwr, .upper = band$upr
  )
  list2DF(lapply(Filter(Negate(is.null), columns), as.vector))
}

# The fitted variables in `data`. A formula's response may be an expression.
evaluate_response <- function(fit, data, env) {
  if (!is.null(fit$response)) {
    values <- bind_response(evaluate_terms(fit$response, data, env))
    # A censored observation is evaluated at its last time.
    is_censored <- inherits(values, "Surv")
    return(if (is_censored) unclass(values)[, ncol(values) - 1] else values)
  }
  if (is_multivariate(fit) || length(data) == 1) {
    return(data)
  }
  name <- get_variable_name(fit$spec$data)
  # `ukde(claims$amount)` is a fit of the column `amount`.
  name <- intersect(c(name, sub("^[^$(]*[$]", "", name)), names(data))
  if (length(name) == 0) {
    abort(
      "`data` has no column with the name of the fitted variable. Pass that ",
      "column alone, or fit a formula."
    )
  }
  data[name[[1]]]
}

get_stored_rows <- function(fit) {
  data <- fit$spec$data
  if (!is_identity(get_metadata(fit$spec))) {
    abort("`data` is required: `x` is not the density of single observations.")
  }
  if (is.null(data[["x"]])) {
    abort("`data` is required, since `x` does not keep its rows.")
  }
  if (is_multivariate(fit)) {
    return(build_data_frame(data$x, data))
  }
  name <- if (is.null(data$names)) "x" else data$names
  list2DF(stats::setNames(list(set_unit(data$x, fit$spec$unit)), name))
}

# The row of `table` that equals each row of `keys`, or NA.
match_groups <- function(keys, table) {
  if (!identical(names(keys), names(table))) {
    abort("`x` must keep the names that `ukde()` gave its groups.")
  }
  encode <- function(rows) do.call(paste, unname(Map(match, rows, table)))
  match(encode(keys), encode(table))
}
