# Evaluates a user's own g. This stays in R so that g's errors never cross Rust.

apply_user_g <- function(spec, g, subsets) {
  caller <- wrap_g(g, spec$m, spec$unit)
  list_tuples <- function(kind) {
    spec$enumeration <<- plan_enumeration(spec, subsets, kind)
    tuples <- ffi_query_kernel(spec, "tuples")
    dim(tuples) <- c(spec$m, length(tuples) / spec$m)
    tuples
  }
  tuples <- if (spec$m == 1) t(spec$data$x) else list_tuples("shuffled")
  caller <- add_result_unit(caller, tuples)
  values <- evaluate_g(caller, tuples)
  has_one_order <- identical(spec$enumeration, "shuffled") && !spec$replace
  if (has_one_order && !is_symmetric(caller, tuples, values)) {
    values <- evaluate_g(caller, list_tuples("all_orders"))
  }
  spec$values <- values
  spec["unit"] <- list(caller$result_unit)
  spec
}

# `scalar(v)` is g of one tuple. If g takes single values, `vectorized(columns)`
# calls it on whole columns of tuples.
wrap_g <- function(g, m, unit) {
  required <- count_required_arguments(g)
  accepted <- names(formals(if (required > 1) args(g) else identity))
  if (required > m || m > length(accepted) && required > 1 &&
    !"..." %in% accepted) {
    abort("`g` takes ", required, " arguments, but `m` is ", m, ".")
  }
  scalar <- g
  if (required > 1) {
    scalar <- function(v) NULL
    arguments <- lapply(seq_len(m), function(j) call("[", quote(v), j))
    body(scalar) <- as.call(c(quote(g), arguments))
  }
  vectorized <- if (required > 1 || m == 1) \(columns) do.call(g, columns)
  list(scalar = scalar, vectorized = vectorized, unit = unit)
}

# For times, g sees the class, and its results are brought to one unit.
add_result_unit <- function(caller, tuples) {
  unit <- caller$unit
  if (is.null(unit)) {
    return(caller)
  }
  scalar <- caller$scalar
  vectorized <- caller$vectorized
  first <- tryCatch(
    scalar(set_unit(tuples[, 1], unit)),
    error = rethrow_timeout
  )
  result_unit <- get_time_unit(first)
  if (!is.null(result_unit$units)) result_unit <- get_duration_unit(unit)
  convert <- function(value) {
    if (is.null(result_unit)) {
      return(value)
    }
    convert_to_unit(value, result_unit, "g")
  }
  list(
    scalar = function(v) convert(scalar(set_unit(v, unit))),
    vectorized = if (!is.null(vectorized)) {
      function(columns) convert(vectorized(lapply(columns, set_unit, unit)))
    },
    result_unit = result_unit
  )
}

# g of each column of `tuples`.
evaluate_g <- function(caller, tuples) {
  is_candidate <- !is.null(caller$vectorized)
  values <- if (is_candidate) evaluate_g_vectorized(caller, tuples)
  if (is.null(values)) values <- evaluate_g_scalar(caller$scalar, tuples)
  scan <- ffi_scan_values(values)
  if (!scan$finite || max(-scan$low, scan$high) > 1e300) {
    index <- which(is.na(values) | abs(values) > 1e300)[[1]]
    abort_g(tuples[, index], paste("returned", values[[index]]))
  }
  values
}

evaluate_g_scalar <- function(scalar, tuples) {
  m <- nrow(tuples)
  values <- double(ncol(tuples))
  progress <- new_progress("evaluating g", length(values))
  on.exit(progress(NA))
  # Splitting a batch at once is quicker than taking each column. Batches grow
  # with the progress, so that a slow g shows progress too.
  groups <- gl(min(length(values), 1024L), m)
  completed <- 0L
  while (completed < length(values)) {
    batch <- min(max(completed %/% 2L, 16L), 1024L, length(values) - completed)
    cells <- completed * m + seq_len(m * batch)
    arguments <- split.default(tuples[cells], groups[seq_along(cells)])
    value <- 0
    withCallingHandlers(
      for (tuple in arguments[seq_len(batch)]) {
        value <- scalar(tuple)
        if (length(value) != 1L || !is.numeric(value)) break
        if (is.object(value)) value <- as.double(value)
        values[[completed <- completed + 1L]] <- value
      },
      error = function(e) {
        cause <- toString(conditionMessage(e))
        if (!is_timeout(e)) abort_g(tuple, "failed", cause)
      }
    )
    if (length(value) != 1 || !is.numeric(value)) {
      abort_g(tuple, paste("returned", describe_value(value)))
    }
    progress(completed)
  }
  values
}

abort_g <- function(tuple, outcome,
                    cause = "it must return one finite number.") {
  text <- toString(as.character(signif(utils::head(tuple, 12), 10)))
  abort(
    "`g` ", outcome, " when given ", text, if (length(tuple) > 12) ", ...",
    ": ", cause, if (length(tuple) == 1) " `m` is 1.",
    kind = "bad_g"
  )
}

# g on whole columns, or NULL unless that agrees with single calls and does not
# depend on which tuples are passed together.
evaluate_g_vectorized <- function(caller, tuples) {
  try_columns <- function(columns) {
    values <- tryCatch(
      caller$vectorized(columns),
      error = rethrow_timeout, warning = function(w) NULL
    )
    if (is.numeric(values) && length(values) == length(columns[[1]])) {
      as.double(values)
    }
  }
  columns <- lapply(seq_len(nrow(tuples)), function(j) tuples[j, ])
  evaluate_rows <- function(rows) try_columns(lapply(columns, `[`, rows))
  evaluate_each <- function(rows) {
    evaluate_g_scalar(caller$scalar, tuples[, rows, drop = FALSE])
  }
  # A few tuples come first, in case g's cost grows fast with their number.
  indices <- select_test_indices(ncol(tuples), columns, 64)
  if (!is_nearly_equal(evaluate_rows(indices), evaluate_each(indices))) {
    return(NULL)
  }
  values <- try_columns(columns)
  indices <- select_test_indices(ncol(tuples), c(columns, list(values)), 256)
  quarter <- seq_len(ceiling(ncol(tuples) / 4))
  matches <- is_nearly_equal(values[indices], evaluate_each(indices))
  if (matches && is_nearly_equal(values[quarter], evaluate_rows(quarter))) {
    values
  }
}

# A swap and a rotation generate every order. A few tuples come first, since
# they expose most asymmetries. The rest follow unless g takes a vector of 3 or
# more values, where that would triple the slowest kind of evaluation.
is_symmetric <- function(caller, tuples, values) {
  m <- nrow(tuples)
  orders <- unique(list(c(2L, 1L, seq_len(m)[-(1:2)]), c(seq_len(m)[-1], 1L)))
  is_invariant <- function(indices) {
    all(vapply(orders, function(order) {
      reordered <- evaluate_g(caller, tuples[order, indices, drop = FALSE])
      is_nearly_equal(values[indices], reordered)
    }, NA))
  }
  indices <- select_test_indices(ncol(tuples), list(values), 1000)
  is_final <- length(indices) == ncol(tuples) ||
    m > 2 && is.null(caller$vectorized)
  is_invariant(indices) && (is_final || is_invariant(-indices))
}

# Up to `size` positions spread over 1:count, and the extremes of each vector.
select_test_indices <- function(count, vectors, size) {
  spread <- round(seq(1, count, length.out = min(count, size)))
  extremes <- lapply(vectors, function(v) c(which.min(v), which.max(v)))
  unique(c(spread, unlist(extremes)))
}

is_nearly_equal <- function(a, b) {
  if (length(a) != length(b) || identical(a, b)) {
    return(identical(a, b))
  }
  spread <- stats::median(abs(a - stats::median(a)))
  isTRUE(all(abs(a - b) <= 1e-13 * abs(a) + 1e-9 * spread))
}
