# The formula interface of `ukde()`.

#' @export
fit_input.formula <- function(x, settings) { # nolint: object_name_linter.
  terms <- parse_formula(x, settings)
  settings$variable <- paste(names(terms$response), collapse = " and ")
  groups <- if (inherits(settings$data, "tbl_lazy")) {
    prepare_lazy_groups(terms, settings)
  } else {
    prepare_groups(terms, settings)
  }
  fit_subset <- function(indices, settings) {
    fit <- groups$fit_subset(indices, settings)
    fit$response <- terms$response
    fit
  }
  if (length(terms$groups) == 0) {
    return(fit_subset(1, settings))
  }
  fits <- fit_groups(groups$keys, fit_subset, settings)
  attr(fits, "groups") <- terms$groups
  fits
}

# Returns the `keys` of the groups, and `fit_subset` as `fit_groups()` takes it.
prepare_groups <- function(terms, settings) {
  frame <- build_model_frame(terms, settings)
  groups <- if (length(terms$groups) == 0) {
    list(rows = list(seq_along(frame$is_complete)))
  } else {
    index_groups(frame$keys)
  }
  fit_subset <- function(indices, settings) {
    rows <- unlist(groups$rows[indices])
    rows <- rows[frame$is_complete[rows]]
    settings[c("weights", "counts")] <- list(
      frame$weights[rows], frame$counts[rows]
    )
    fit_input(select_rows(frame$response, rows), settings)
  }
  list(keys = groups$keys, fit_subset = fit_subset)
}

# The expression of an argument if it refers to a column of `data`, and
# otherwise its value, which R finds however the call was wrapped.
capture_column <- function(expression, value, data) {
  if (any(all.vars(expression) %in% get_column_names(data))) {
    expression
  } else {
    value
  }
}

get_column_names <- function(data) {
  if (inherits(data, "tbl_lazy")) colnames(data) else names(data)
}

check_formula_data <- function(data) {
  if (is.matrix(data) || is.table(data)) data <- as.data.frame(data)
  if (!is.null(data) && !is.list(data) && !is.environment(data)) {
    abort(
      "`data` must be a data frame or a lazy table, not ", describe_value(data),
      "."
    )
  }
  data
}

# Returns named lists of the expressions of the `response` and of the `groups`,
# and their environment `env`.
parse_formula <- function(formula, settings) {
  is_two_sided <- length(formula) == 3
  response <- split_call(formula[[2]], c("cbind", if (!is_two_sided) "+"))
  groups <- if (is_two_sided) split_call(formula[[3]], c("+", "*", ":", "|"))
  groups <- Filter(Negate(is.numeric), groups)
  used <- c(formula, Filter(is.language, settings[c("weights", "counts")]))
  other_columns <- setdiff(
    get_column_names(settings$data), unlist(lapply(used, all.vars))
  )
  list(
    response = name_terms(response, other_columns),
    groups = name_terms(groups, other_columns), env = environment(formula)
  )
}

# The operands of nested calls to any of `operators`.
split_call <- function(expression, operators) {
  is_split <- is.call(expression) && is.name(expression[[1]]) &&
    as.character(expression[[1]]) %in% c(operators, "(")
  if (!is_split) {
    return(list(expression))
  }
  operands <- as.list(expression)[-1]
  if (identical(expression[[1]], quote(cbind))) {
    return(operands)
  }
  do.call(c, lapply(operands, split_call, operators))
}

# Names each expression by its text, and expands `.` to `other_columns`.
name_terms <- function(expressions, other_columns) {
  is_dot <- vapply(expressions, identical, NA, quote(.))
  expressions <- c(
    as.list(expressions[!is_dot]),
    if (any(is_dot)) lapply(other_columns, as.name)
  )
  labels <- vapply(expressions, deparse1, "", USE.NAMES = FALSE)
  is_named <- nzchar(names(expressions))
  labels[is_named] <- names(expressions)[is_named]
  stats::setNames(expressions, labels)[!duplicated(labels)]
}

evaluate_terms <- function(expressions, data, env) {
  Map(function(expression, label) {
    tryCatch(eval(expression, data, env), error = function(error) {
      rethrow_timeout(error)
      abort(
        "`", label, "` cannot be evaluated in `data`: ", conditionMessage(error)
      )
    })
  }, expressions, names(expressions))
}

# Returns the `response`, the group `keys`, `weights`, `counts`, and whether
# each row `is_complete`.
build_model_frame <- function(terms, settings) {
  response <- evaluate_terms(terms$response, settings$data, terms$env)
  if (length(response) == 0) abort("The formula `x` has no variable to fit.")
  keys <- evaluate_terms(terms$groups, settings$data, terms$env)
  masses <- Filter(Negate(is.null), settings[c("weights", "counts")])
  masses <- evaluate_terms(masses, settings$data, settings$env)
  columns <- c(response, keys, masses)
  drop_missing <- check_flag(settings$na.rm, "na.rm")
  is_complete <- Reduce(`&`, Map(
    check_column, columns, names(columns), NROW(response[[1]]), drop_missing
  ))
  if (!any(is_complete)) abort("`data` has no complete rows.")
  for (name in names(keys)) {
    if (NCOL(keys[[name]]) > 1) abort("`", name, "` must have one column.")
  }
  c(masses, list(
    response = bind_response(response), keys = keys, is_complete = is_complete
  ))
}

# Returns whether each row of `value` is complete.
check_column <- function(value, name, row_count, drop_missing) {
  is_column <- !is.null(value) && is.atomic(value) || inherits(value, "POSIXlt")
  if (!is_column) {
    abort("`", name, "` must be a column, not ", describe_value(value), ".")
  }
  if (NROW(value) != row_count) {
    abort(
      "`", name, "` has ", format_count(NROW(value), "value"),
      ", but the response has ", format_count(row_count, "row"), "."
    )
  }
  is_missing <- is.na(value)
  if (is.matrix(is_missing)) is_missing <- rowSums(is_missing) > 0
  if (!drop_missing && any(is_missing)) {
    abort(
      "`", name, "` has ", format_count(sum(is_missing), "missing value"),
      ". Use `na.rm = TRUE` to leave those rows out."
    )
  }
  !is_missing
}

# A data frame keeps each variable's name and class, which `cbind()` does not.
bind_response <- function(columns) {
  if (length(columns) == 1 && is.matrix(columns[[1]])) {
    return(columns[[1]])
  }
  structure(
    columns,
    class = "data.frame", row.names = .set_row_names(NROW(columns[[1]]))
  )
}

select_rows <- function(x, rows) {
  if (is.data.frame(x)) {
    bind_response(lapply(x, select_rows, rows))
  } else if (is.matrix(x)) {
    x[rows, , drop = FALSE]
  } else {
    x[rows]
  }
}

# The distinct combinations of the vectors in `keys`, in order, and the `rows`
# of each. A row with a missing key is in no group.
index_groups <- function(keys) {
  rank_values <- function(value) {
    if (is.factor(value)) {
      return(as.integer(value))
    }
    if (is.object(value)) value <- xtfrm(value)
    match(value, sort(unique(value)))
  }
  index <- Reduce(
    function(major, minor) rank_values(major * 2^31 + minor),
    lapply(keys, rank_values)
  )
  rows <- unname(split(seq_along(index), index))
  first_rows <- vapply(rows, `[[`, 0L, 1)
  list(keys = select_rows(bind_response(keys), first_rows), rows = rows)
}
