# The object that every estimator of several variables returns, and its grid.

max_grid_lines <- 4096

# `fields` has `estimate` and `bw`. `grid` has `n`, `from` and `to`, or NULLs.
new_multivariate_fit <- function(fields, spec, grid = list(), class = NULL) {
  fit <- new_ukde(fields, spec, c(class, "ukde_columns"))
  is_uniform <- any(lengths(grid) > 0)
  if (count_variables(spec$data) > 2) {
    if (is_uniform) {
      abort(
        "`n`, `from` and `to` describe a grid, which only fits of one or two ",
        "variables have. Use `predict()` for values at chosen points."
      )
    }
    return(fit)
  }
  axes <- if (is_uniform) {
    build_uniform_axes(fit, grid$n, grid$from, grid$to)
  } else {
    ffi_query_estimate(fit, "axes")
  }
  if (abs(sum(log10(get_axis_bandwidths(fit)))) > 300) {
    warn(
      "In the units of `x` the density overflows or underflows. Rescale `x`, ",
      "or use `dukde(log = TRUE)`."
    )
  }
  fit[c("x", "y", "z")] <- c(axes, list(ffi_evaluate_grid(fit, axes$x, axes$y)))
  fit
}

# The smallest bandwidth along each axis.
get_axis_bandwidths <- function(fit) {
  if (!is.null(fit$estimate$full)) {
    return(sqrt(diag(fit$bw)))
  }
  if (is.matrix(fit$bw)) apply(fit$bw, 2, min) else fit$bw
}

build_uniform_axes <- function(fit, n, from, to) {
  data <- fit$spec$data
  if (is.null(n)) n <- 151
  if (!is.numeric(n) || !length(n) %in% 1:2) {
    abort("`n` must be 1 or 2 whole numbers, not ", describe_value(n), ".")
  }
  n <- vapply(rep_len(n, 2), check_integer, 0, "n", 2, max_grid_lines)
  if (is.null(from) || is.null(to)) limits <- ffi_query_estimate(fit, "limits")
  from <- if (is.null(from)) limits$from else check_corner(from, "from", data)
  to <- if (is.null(to)) limits$to else check_corner(to, "to", data)
  if (!all(from < to & is.finite(to - from))) {
    abort("`from` must be below `to` for each variable, by a finite distance.")
  }
  list(
    x = as.double(seq.int(from[[1]], to[[1]], length.out = n[[1]])),
    y = as.double(seq.int(from[[2]], to[[2]], length.out = n[[2]]))
  )
}

# One value for both variables or one for each, as two finite numbers.
check_corner <- function(value, name, data) {
  if ((is.atomic(value) || is.list(value)) && length(value) %in% 1:2) {
    corner <- lapply(1:2, function(k) {
      convert_to_unit(value[[min(k, length(value))]], data$units[[k]], name)
    })
    if (all(lengths(corner) == 1) && all(is.finite(unlist(corner)))) {
      return(unlist(corner))
    }
  }
  abort(
    "`", name, "` must be 1 or 2 finite values, not ", describe_value(value),
    "."
  )
}
