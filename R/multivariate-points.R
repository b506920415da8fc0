# Points of several variables, to and from the forms that users hold.

# The points that a user gave, as a matrix with the columns of `data`.
check_points <- function(x, data) {
  dimension <- ncol(data$x)
  if (is.atomic(x) && is.null(dim(x)) && length(x) == dimension) {
    x <- as.list(x)
  }
  if (!is.list(x) && !is.matrix(x)) {
    abort(
      "The points must be a matrix or data frame with ", dimension,
      " columns, or ", dimension, " numbers, not ", describe_value(x), "."
    )
  }
  indices <- match_columns(x, data)
  columns <- lapply(seq_len(dimension), function(k) {
    column <- if (is.matrix(x)) x[, indices[[k]]] else x[[indices[[k]]]]
    convert_to_unit(column, data$units[[k]], get_variable_labels(data)[[k]])
  })
  if (any(lengths(columns) != length(columns[[1]]))) {
    abort("The columns of the points must all have the same length.")
  }
  matrix(unlist(columns), ncol = dimension)
}

# The index in `x` of each column of `data`: by name if both name every column.
match_columns <- function(x, data) {
  given <- if (is.matrix(x)) colnames(x) else names(x)
  is_named <- function(names) length(names) > 0 && all(nzchar(names))
  if (is_named(given) && is_named(data$names) && !anyDuplicated(data$names)) {
    absent <- setdiff(data$names, given)
    if (length(absent) > 0) {
      abort(
        "The points have no column ", quote_strings(absent[[1]]),
        ". Name them ",
        quote_strings(data$names),
        ", or remove their names to match by position."
      )
    }
    return(match(data$names, given))
  }
  column_count <- if (is.matrix(x)) ncol(x) else length(x)
  if (column_count != ncol(data$x)) {
    abort(
      "The points have ", format_count(column_count, "column"),
      ", but the fit has ", ncol(data$x), "."
    )
  }
  seq_len(column_count)
}

# A matrix of points as a data frame with the names and time classes of `data`.
build_data_frame <- function(points, data) {
  columns <- lapply(seq_len(ncol(points)), function(k) {
    set_unit(unname(points[, k]), data$units[[k]])
  })
  list2DF(stats::setNames(columns, get_variable_labels(data)))
}

# The columns' names, with "x1", "x2", ... for those that have none.
get_variable_labels <- function(data) {
  labels <- paste0("x", seq_len(NCOL(data$x)))
  named <- which(nzchar(data$names) & !is.na(data$names))
  replace(labels, named, data$names[named])
}
