# A function g of m rows of several variables. Its values are numbers, so each
# estimator is reduced to a univariate one.

# The most tuples of draws on which the adaptive estimator evaluates g, and the
# most tuples of rows behind its standard errors.
max_row_tuples <- 2^16

# A built-in g of a matrix that is the same g of these values of its rows.
row_reducers <- list(
  sum = rowSums, mean = rowMeans,
  max = function(x) do.call(pmax, unname(asplit(x, 2))),
  min = function(x) do.call(pmin, unname(asplit(x, 2)))
)

is_g_of_rows <- function(data, settings) {
  count_variables(data) > 1 &&
    !(identical(settings$m, 1) && settings$g_name == "sum")
}

fit_g_of_rows <- function(data, settings) {
  is_reducible <- identical(settings$m, 1) ||
    settings$g_name %in% names(row_reducers)
  if (!is_reducible && !is.null(settings$pareto_threshold)) {
    abort("`pareto_threshold` does not apply to this `g` of several columns.")
  }
  if (!is_reducible && settings$estimator == "adaptive") {
    return(fit_g_of_draws(data, settings))
  }
  problem <- reduce_rows(data, settings)
  report_rows(fit_data(problem$data, problem$settings))
}

# The `data` and `settings` of a univariate problem with the same values of g.
# Its observations are a value for each row, or else the rows' indices.
reduce_rows <- function(data, settings) {
  x <- data$x
  colnames(x) <- data$names
  reduce <- row_reducers[[settings$g_name]]
  has_one_unit <- !is.null(reduce) && length(unique(data$units)) == 1
  data$units <- if (has_one_unit) data$units[1] else list(NULL)
  data["names"] <- list(NULL)
  if (!is.null(reduce)) {
    data$x <- as.vector(reduce(x))
  } else if (identical(settings$m, 1)) {
    data$x <- evaluate_g_of_rows(settings$g, x, 1)
    settings[c("g", "g_name")] <- list(sum, "sum")
  } else {
    data$x <- index_distinct_rows(x)
    settings$g <- wrap_g_of_rows(settings$g, x, settings$m)
    settings$g_name <- "function"
  }
  if (identical(settings$m, 1)) {
    parts <- c(settings$label, "each row", data$label)
    data$label <- paste(parts, collapse = " of ")
  }
  list(data = data, settings = settings)
}

# For each row, the index of the first that equals it, so that repeats are ties.
index_distinct_rows <- function(x) {
  indices <- 0
  for (k in seq_len(ncol(x))) {
    keys <- complex(real = indices, imaginary = x[, k])
    indices <- match(keys, keys)
  }
  as.double(indices)
}

# g as a function of the indices of its rows in `x`.
wrap_g_of_rows <- function(g, x, m) {
  if (!is.numeric(m)) {
    abort(
      "With several columns, a random `m` needs `g` to be `sum`, `mean`, ",
      "`max` or `min`."
    )
  }
  argument_count <- count_required_arguments(g)
  if (identical(g, stats::dist) && m == 2) {
    function(i, j) {
      sqrt(rowSums((x[i, , drop = FALSE] - x[j, , drop = FALSE])^2))
    }
  } else if (argument_count <= 1) {
    function(rows) g(x[rows, ])
  } else if (argument_count == m) {
    function(rows) do.call(g, lapply(rows, function(row) x[row, ]))
  } else if (argument_count == ncol(x) && m == 1) {
    function(rows) do.call(g, as.list(unname(x[rows, ])))
  } else {
    abort(
      "`g` takes ", argument_count, " arguments, but it must take a matrix of ",
      "`m` rows, or each of the ", m, " rows."
    )
  }
}

# g of each run of `m` consecutive rows.
evaluate_g_of_rows <- function(g, x, m) {
  caller <- wrap_g(wrap_g_of_rows(g, x, m), m, NULL)
  if (m == 1) caller$vectorized <- NULL
  report_rows(evaluate_g(caller, matrix(as.double(seq_len(nrow(x))), m)))
}

# Errors of a wrapped g give the indices of rows where they would give values.
report_rows <- function(code) {
  withCallingHandlers(code, ukde_bad_g = function(error) {
    error$message <- sub("when given (?!rows)", "when given rows ",
      error$message,
      perl = TRUE
    )
    stop(error)
  })
}

# Smooths the rows, and then the values of g on tuples of independent draws.
fit_g_of_draws <- function(data, settings) {
  m <- settings$m
  problem <- reduce_rows(data, settings)
  max_m <- 2.5e5 %/% count_variables(data)
  if (m > max_m) {
    abort("`m` must be at most ", format_number(max_m), ".", kind = "limit")
  }
  settings$subsets <- min(settings$subsets, max_row_tuples, (100 * max_m) %/% m)
  joint <- fit_joint_adaptive(data, list(adjust = settings$adjust))
  query <- list(
    density = joint$estimate$adaptive, m = m, count = settings$subsets
  )
  draws <- ffi_query_multivariate(data, list(tuples = query))
  draws <- matrix(draws, ncol = ncol(data$x), dimnames = list(NULL, data$names))
  values <- evaluate_g_of_rows(settings$g, draws, m)
  values <- check_data(values, NULL, NULL, FALSE)
  single <- list(g = sum, g_name = "sum", m = 1, adjust = 1, weights = NULL)
  fit <- fit_model(values, replace(settings, names(single), single))
  fit$spec$data <- new_model_spec(problem$data, settings)$data
  fit$spec$data[c("x", "weights", "counts")] <- NULL
  fit$spec[c("g", "m")] <- list("function", m)
  fit$jackknife <- fit_jackknife_source(problem$data, problem$settings)
  class(fit) <- c("ukde_rows", class(fit))
  set_sample_size(fit, compute_effective_size(data) / joint$dispersion / m)
}

# The kernel estimate on tuples of the rows themselves, whose jackknife allows
# for the rows that tuples share.
fit_jackknife_source <- function(data, settings) {
  kernel_settings <- list(
    estimator = "kernel", method = "plugin", adjust = 1, bounds = NULL,
    atoms = TRUE, grid = list(n = 2),
    replace = !is.null(data$weights) || 2 * settings$m > data$n,
    weights = NULL, subsets = min(settings$subsets, max_row_tuples)
  )
  settings[names(kernel_settings)] <- kernel_settings
  tryCatch(fit_data(data, settings), ukde_error = function(error) NULL)
}

# The tuples are many, but have no more information than `size` disjoint tuples
# of rows (Hoeffding 1948), which posterior intervals must reflect.
set_sample_size <- function(fit, size) {
  leaf <- fit$spec$steps[[1]]$leaf
  attr(leaf, "rows") <- NULL
  fit$diagnostics$tuple_count <- leaf$summary$effective_size
  ratio <- min(size / leaf$summary$effective_size, 1)
  leaf$summary$effective_size <- ratio * leaf$summary$effective_size
  leaf$summary$atom_counts <- ratio * leaf$summary$atom_counts
  sample <- leaf$summary[["continuous"]]
  if (!is.null(sample)) {
    sample$effective_size <- ratio * sample$effective_size
    sample$points$weight <- ratio * sample$points$weight
    leaf$summary$continuous <- sample
  }
  fit$spec$steps[[1]]$leaf <- leaf
  fit$diagnostics$sample_size <- leaf$summary$effective_size
  tails <- fit$diagnostics$extrapolated_tails
  fit$diagnostics$extrapolated_tails <- pmin(tails / ratio, 1)
  fit
}

# nolint start: object_name_linter. Internal S3 method.

#' @export
compute_band.ukde_rows <- function(fit, x, density, level) {
  if (is.null(fit$jackknife) || is_discrete(fit)) {
    return(NextMethod())
  }
  compute_band(fit$jackknife, x, density, level)
}

# nolint end
