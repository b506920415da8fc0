# Checks of the data and the arguments for several variables.

check_no_atoms <- function(atoms) {
  if (!isTRUE(atoms) && !isFALSE(atoms)) {
    abort("`atoms` needs `x` to have one column.")
  }
}

check_variation <- function(data) {
  for (k in seq_len(ncol(data$x))) {
    if (is_constant(data$x, k)) {
      abort(
        "The values in column ", format_column(data, k), " of `x` are all ",
        "equal, so it has no density. Leave it out, or give `bw` as numbers."
      )
    }
  }
}

format_column <- function(data, k) {
  if (is.null(data$names)) k else quote_strings(get_variable_labels(data)[[k]])
}

# Whether a column varies by no more than rounding error. Its first rows settle
# that for most data.
is_constant <- function(x, k) {
  is_same <- function(values) all(abs(values - x[1, k]) <= 4e-15 * abs(x[1, k]))
  is_same(x[seq_len(min(nrow(x), 100)), k]) && is_same(x[, k])
}

is_standard_gaussian <- function(kernel) {
  identical(unname(kernel$kernel), "gaussian") && kernel$scale == 1
}

# Rust checks that the matrix is positive definite.
check_bandwidth_matrix <- function(bw, spec) {
  names <- spec$data$names
  dimension <- count_variables(spec$data)
  if (!is.numeric(bw) || any(dim(bw) != dimension) || !all(is.finite(bw))) {
    abort(
      "`bw` is a matrix, so it must have ", dimension, " rows and columns of ",
      "finite numbers, one for each column of `x`."
    )
  }
  if (!is_standard_gaussian(spec$kernel)) {
    abort("`bw` is a matrix, so `kernel` must be \"gaussian\".")
  }
  if (setequal(colnames(bw), names) && anyDuplicated(c(NA, names)) == 0) {
    order <- if (!is.null(names)) match(names, colnames(bw)) else TRUE
    bw <- bw[order, order]
  }
  scales <- sqrt(abs(diag(bw)))
  if (any(abs(bw - t(bw)) > 1e-8 * outer(scales, scales))) {
    abort("`bw` is a matrix, so it must be symmetric.")
  }
  bw <- matrix(as.double(bw), dimension)
  if (!is.null(names)) dimnames(bw) <- list(names, names)
  ffi_query_estimate(list(spec = spec, estimate = list(full = bw)), "limits")
  bw
}

# A matrix with a column of limits for each variable, which are NaN if they are
# to be inferred.
check_variable_bounds <- function(bounds, data) {
  pairs <- split_bounds(bounds, data)
  vapply(seq_along(pairs), function(k) {
    if (is.null(pairs[[k]])) {
      return(c(NaN, NaN))
    }
    ends <- check_bounds(pairs[[k]], data$units[[k]])
    if (min(data$x[, k]) < ends[[1]] || max(data$x[, k]) > ends[[2]]) {
      abort(
        "Column ", format_column(data, k), " of `x` has values outside its ",
        "`bounds`, ", toString(ends), "."
      )
    }
    ends
  }, c(0, 0))
}

# A list with the pair, or NULL, of each variable.
split_bounds <- function(bounds, data) {
  labels <- get_variable_labels(data)
  if (is.matrix(bounds)) {
    bounds <- asplit(bounds, if (has_pairs_in_columns(bounds, labels)) 2 else 1)
    bounds <- lapply(bounds, as.vector)
    if (!all(names(bounds) %in% labels)) names(bounds) <- NULL
  }
  if (!is.list(bounds)) {
    return(rep(list(bounds), length(labels)))
  }
  if (!is.null(names(bounds))) {
    unknown <- setdiff(names(bounds), labels)
    if (length(unknown) > 0) {
      abort(
        "`bounds` names ", quote_strings(unknown[[1]]), ", but the columns of ",
        "`x` are ", quote_strings(labels), "."
      )
    }
    return(as.list(bounds)[labels])
  }
  if (length(bounds) != length(labels)) {
    abort(
      "`bounds` must have a pair for each of the ", length(labels),
      " columns of `x`, not ", length(bounds), "."
    )
  }
  bounds
}

# Pairs are in rows, unless they can only be in columns, as in the result of
# `sapply(x, range)`.
has_pairs_in_columns <- function(bounds, labels) {
  nrow(bounds) == 2 && (
    ncol(bounds) > 2 || setequal(colnames(bounds), labels) ||
      !isTRUE(all(bounds[, 1] < bounds[, ncol(bounds)]))
  )
}
