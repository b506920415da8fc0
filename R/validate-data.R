# Turns data as users hold them into plain finite numbers.

max_columns <- 6
max_observations <- 1e15
# `1:1e10` takes no memory until it is converted.
max_values <- 2e9

# Returns a list of
# * `x`: a double vector, or a matrix if there are several columns;
# * `weights`, `counts`: positive, or NULL where they would change nothing;
# * `n`: the number of observations, with counts;
# * `names`, `units`: each column's name, if any, and time class, if any.
# Without `scan`, the caller must check that `x` is finite.
check_data <- function(x, weights = NULL, counts = NULL, drop_missing = FALSE,
                       scan = TRUE) {
  if (inherits(x, "table")) {
    return(check_table(x, weights, counts, drop_missing))
  }
  data <- convert_variables(x, "x")
  rows <- NROW(data$x)
  if (!is.null(weights)) {
    data$weights <- check_row_values(weights, "weights", rows)
  }
  if (!is.null(counts)) data$counts <- check_row_values(counts, "counts", rows)
  if (check_flag(drop_missing, "na.rm")) data <- drop_missing_rows(data)
  if (scan) check_finite(data$x, "x")
  if (!is.null(weights)) data <- check_weights(data, "weights")
  if (!is.null(counts)) data <- check_weights(data, "counts")
  data$n <- if (is.null(data$counts)) NROW(data$x) else sum(data$counts)
  if (data$n == 0) {
    abort("`x` has no values", if (rows > 0) " left to use", ".")
  }
  if (data$n > max_observations) {
    abort("`counts` must add up to at most 1e15.", kind = "limit")
  }
  data
}

# A frequency table is its values with their counts, and a table of proportions
# is its values with their weights.
check_table <- function(x, weights, counts, drop_missing) {
  if (!is.null(weights) || !is.null(counts)) {
    abort("`x` is a table, so `weights` and `counts` must be NULL.")
  }
  frequencies <- check_row_values(x, "x", length(x))
  labels <- dimnames(x)
  values <- suppressWarnings(lapply(labels, as.double))
  is_parsed <- identical(is.na(unlist(values)), is.na(unlist(labels)))
  if (!is_parsed || !identical(unname(lengths(values)), unname(dim(x)))) {
    abort(
      "`x` is a table whose labels are not all numbers. To use its ",
      "frequencies as the data, pass `as.vector(x)`."
    )
  }
  cells <- expand.grid(values)
  is_integral <- check_finite(frequencies, "x")$integral
  # A row of zeros needs no value, as with `table(useNA = "always")`.
  rows <- frequencies != 0
  data <- check_data(
    cells[rows, , drop = FALSE], if (!is_integral) frequencies[rows],
    if (is_integral) frequencies[rows], drop_missing
  )
  data["names"] <- list(if (all(nzchar(names(labels)))) names(labels))
  data
}

# The expression that a user passed as data, as text, or NULL if it is long or
# is a value.
deparse_variable <- function(expression) {
  text <- if (is.name(expression)) {
    as.character(expression)
  } else if (is.call(expression)) {
    deparse(expression, backtick = TRUE, control = NULL, nlines = 1L)
  }
  if (!is.null(text) && text != "." && nchar(text, "bytes") <= 40) text
}

# Whether a value needs no conversion.
is_bare_double <- function(value) {
  is.double(value) && is.null(attributes(value)) && length(value) <= max_values
}

# A vector, matrix or data frame as list(x, names, units).
convert_variables <- function(x, name) {
  if (is_bare_double(x)) {
    return(list(x = x, names = NULL, units = list(NULL)))
  }
  if (!is.data.frame(x)) check_convertible(x, paste0("`", name, "`"))
  if (length(dim(x)) > 2) {
    abort("`", name, "` must have 1 or 2 dimensions, not ", length(dim(x)), ".")
  }
  columns <- NCOL(x)
  if (columns < 1 || columns > max_columns) {
    abort("`", name, "` must have 1 to 6 columns, not ", columns, ".")
  }
  if (is.data.frame(x)) {
    return(convert_data_frame(x, name))
  }
  list(
    x = convert_to_double(x, paste0("`", name, "`"), keep_dim = columns > 1),
    names = if (is.matrix(x)) colnames(x),
    units = rep(list(get_time_unit(x)), columns)
  )
}

convert_data_frame <- function(x, name) {
  values <- lapply(seq_along(x), function(j) {
    what <- paste0("Column ", quote_strings(names(x)[[j]]), " of `", name, "`")
    check_convertible(x[[j]], what)
    if (NCOL(x[[j]]) != 1) abort(what, " holds several columns itself.")
    convert_to_double(x[[j]], what)
  })
  list(
    x = if (length(x) == 1) values[[1]] else do.call(cbind, values),
    names = names(x), units = lapply(unname(as.list(x)), get_time_unit)
  )
}

convert_to_double <- function(value, what, keep_dim = FALSE) {
  check_convertible(value, what)
  if (keep_dim && is.double(value) && !is.object(value)) {
    return(value)
  }
  numbers <- as.double(value)
  # A class can declare codes to be missing, as haven's SPSS labels do.
  if (is.object(value) && anyNA(value)) numbers[is.na(value)] <- NA
  if (keep_dim) dim(numbers) <- dim(value)
  numbers
}

check_convertible <- function(value, what) {
  if (!is.numeric(value) && is.null(get_time_unit(value))) {
    abort_type(value, what)
  }
  if (length(value) > max_values) {
    abort(what, " must hold at most 2 billion values.", kind = "limit")
  }
  if (is.object(value) && is.null(get_time_unit(value))) {
    check_numeric_class(value, what)
  }
}

# Classes that say nothing about the meaning of the values.
container_classes <- c("AsIs", "array", "matrix", "numeric", "integer")

# Classes whose values are plain numbers, each with the package that defines
# its conversion.
numeric_classes <- c(
  ts = "base", zoo = "base", mcmc = "base", dist = "base", table = "base",
  hsel = "base", labelled = "base", integer64 = "bit64",
  haven_labelled = "haven", pillar_num = "pillar"
)

check_numeric_class <- function(value, what) {
  classes <- setdiff(class(value), container_classes)
  if (length(classes) == 0) {
    return()
  }
  package <- numeric_classes[names(numeric_classes) %in% classes][1]
  if (is.na(package)) {
    abort(
      what, " has class ", quote_strings(classes[[1]]), ", ",
      if (classes[[1]] == "Surv") {
        "but censored data are supported only as the `x` of `ukde()`."
      } else {
        "which is not known to hold plain numbers. Convert it explicitly."
      }
    )
  }
  if (!requireNamespace(package, quietly = TRUE)) {
    abort(
      what, " has class ", quote_strings(classes[[1]]),
      ", which requires the package ", package, "."
    )
  }
}

abort_type <- function(value, what) {
  type <- if (is.object(value)) class(value)[[1]] else typeof(value)
  abort(
    what, " must hold numbers or times, but its type is ", type, ".",
    if (is.character(value) || is.factor(value)) {
      " If it holds numbers read as text, convert them first."
    }
  )
}

check_row_values <- function(value, name, rows) {
  value <- convert_to_double(value, paste0("`", name, "`"))
  if (length(value) != rows) {
    abort(
      "`", name, "` has ", format_count(length(value), "value"),
      ", but `x` has ",
      format_count(rows, "row"), "."
    )
  }
  value
}

check_finite <- function(value, name) {
  scan <- ffi_scan_values(value)
  if (scan$finite) {
    return(scan)
  }
  if (anyNA(value)) {
    abort(
      "`", name, "` has ", format_count(sum(is.na(value)), "missing value"),
      ". Use `na.rm = TRUE` to leave those rows out."
    )
  }
  abort(
    "`", name, "` has ",
    format_count(sum(is.infinite(value)), "infinite value"), "."
  )
}

check_weights <- function(data, name) {
  value <- data[[name]]
  if (length(value) == 0) {
    return(data)
  }
  scan <- check_finite(value, name)
  if (scan$low < 0) {
    abort(
      "`", name, "` has ", format_count(sum(value < 0), "negative value"), "."
    )
  }
  if (name == "counts" && !scan$integral) {
    abort("`counts` must be whole numbers. For other values, use `weights`.")
  }
  if (scan$high == 0) abort("`", name, "` must not be all zero.")
  if (scan$low == 0) {
    return(check_weights(filter_rows(data, value > 0), name))
  }
  normalize_weights(data, name, scan)
}

normalize_weights <- function(data, name, scan) {
  if (scan$low == scan$high && (name == "weights" || scan$low == 1)) {
    data[[name]] <- NULL
  } else if (name == "weights" && abs(log10(scan$high)) > 50) {
    # Their squares must not overflow or vanish.
    data$weights <- data$weights / scan$high
    return(check_weights(data, name))
  }
  data
}

drop_missing_rows <- function(data) {
  columns <- Filter(Negate(is.null), data[c("x", "weights", "counts")])
  if (!anyNA(columns, recursive = TRUE)) {
    return(data)
  }
  filter_rows(data, do.call(stats::complete.cases, unname(columns)))
}

filter_rows <- function(data, keep) {
  x <- data$x
  data$x <- if (is.matrix(x)) x[keep, , drop = FALSE] else x[keep]
  data$weights <- data$weights[keep]
  data$counts <- data$counts[keep]
  data
}
