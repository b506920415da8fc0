# Calls into Rust for several variables and for ensembles. Each `query` is a
# variant of an enum in src/rust/src/entry_points/.

ffi_query_multivariate <- function(data, query,
                                   routine = wrap__query_multivariate) {
  call_core(
    routine,
    data = data, dimension = NCOL(data$x), sort_keys = data$sort_keys,
    query = query
  )
}

ffi_query_ensemble <- function(data, query) {
  ffi_query_multivariate(data, query, wrap__query_ensemble)
}

# `fit$estimate` is a variant of `StoredEstimate`. A product's weights are
# stored once, as `fit$weights`, and are zero at point masses.
ffi_query_estimate <- function(fit, query) {
  estimate <- fit$estimate
  data <- fit$spec$data
  if (is.null(estimate$product)) {
    data <- remove_atoms(data, fit$atoms)
  } else {
    estimate$product$weights <- fit$weights
  }
  ffi_query_multivariate(
    data, list(estimate = list(density = estimate, query = query))
  )
}

ffi_evaluate_grid <- function(fit, x, y) {
  z <- ffi_query_estimate(fit, list(grid = list(x = x, y = y)))
  dim(z) <- c(length(x), length(y))
  z
}

ffi_draw_rows <- function(fit, count, seed) {
  query <- list(draw = list(count = count, seed = seed))
  draws <- ffi_query_estimate(fit, query)
  dim(draws) <- c(count, count_variables(fit$spec$data))
  draws
}

# A kernel estimate with weight `weight` in a mixture. Its points are the data,
# or a resample with `seed`, or `x` with `weights`.
new_component <- function(kernel, bw, weight = 1, ...) {
  if (!all(bw > 1e-290 & bw < 1e300)) {
    abort("`bw` must lie between 1e-290 and 1e300.", kind = "limit")
  }
  list(kernel = kernel, bw = as.double(bw), weight = weight, ...)
}

remove_atoms <- function(data, atoms) {
  if (length(atoms$mass) == 0) {
    return(data)
  }
  rest <- filter_rows(data, !data$x %in% as.double(atoms$value))
  rest$n <- if (is.null(rest$counts)) length(rest$x) else sum(rest$counts)
  rest
}

# The same draws for every call, which plots and summaries are computed from.
draw_fixed_rows <- function(fit) ffi_draw_rows(fit, 20000, seed = 1)
