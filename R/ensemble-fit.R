# What boosted, bagged and stacked fits have in common.

# The spec, its point masses, and the `continuous` rest of its data.
partition_data <- function(x, label, counts, atoms, drop_missing) {
  if (missing(x)) abort("`x` is missing.")
  spec <- new_spec(check_data(x, NULL, counts, drop_missing))
  spec$data$label <- label
  if (!is.null(spec$data$weights)) {
    abort("`x` is a table of proportions, but an ensemble needs its counts.")
  }
  point_masses <- list(value = double(), mass = double())
  if (is_multivariate(spec)) {
    check_no_atoms(atoms)
  } else {
    spec["atoms"] <- list(check_atoms(atoms, spec$unit))
    point_masses <- ffi_query_kernel(spec, "atoms")
  }
  list(
    spec = spec, atoms = point_masses,
    continuous = remove_atoms(spec$data, point_masses)
  )
}

# Bandwidths for a Gaussian kernel, from numbers or the name of a method.
resolve_bandwidths <- function(data, bw, name = "bw") {
  spec <- new_spec(data)
  if (!is.character(bw)) {
    return(check_bw(bw, spec, name))
  }
  spec$method <- check_choice(bw, name, list_gaussian_selectors())
  check_preconditions(spec)
  unname(select_bandwidth(spec, curve = FALSE)$bw)
}

list_gaussian_selectors <- function() setdiff(names(method_titles), "contrast")

# `fields` has `estimate`, a density over the continuous rows of `partition`.
new_ensemble <- function(partition, fields, class, grid) {
  class <- c(class, "ukde_ensemble")
  if (is_multivariate(partition$spec)) {
    return(new_multivariate_fit(fields, partition$spec, grid, class))
  }
  new_univariate_fit(fields, partition$spec, partition$atoms, grid, class)
}

# nolint start: object_name_linter, object_length_linter. Internal S3 methods.

# The nodes of `density` are accurate relative to its peak, so the logs of small
# values come from the data.
#' @export
evaluate_density.ukde_ensemble <- function(fit, x, log) {
  if (!log || is_multivariate(fit) || is.null(fit$estimate)) {
    return(NextMethod())
  }
  apply_elementwise(x, check_evaluation_points(x, fit, "x"), function(at) {
    is_finite <- is.finite(at)
    logs <- ffi_query_estimate(fit, list(log_density = at[is_finite]))
    logs <- logs + log1p(-sum(fit$atoms$mass))
    replace(rep(-Inf, length(at)), is_finite, logs)
  })
}

#' @export
compute_se.ukde_ensemble <- function(fit, x) {
  abort("An `interval` needs a fit from `ukde()`, not an ensemble.")
}

# nolint end

# Prints a title, the lines in `fields`, and those that all fits have.
print_ensemble <- function(fit, adjective, fields) {
  metadata <- get_metadata(fit$spec)
  cat(
    adjective, " kernel density estimate of ", format_statistic(metadata), "\n",
    sep = ""
  )
  print_fields(c(
    fields, format_sample_fields(metadata),
    "Point masses" = if (nrow(fit$atoms) > 0) format_atoms(fit)
  ))
  invisible(fit)
}

format_bandwidth <- function(fit, bw, digits) {
  format_bandwidth_fields(get_metadata(fit$spec), bw, digits)[["Bandwidth"]]
}

# `bw` holds the bandwidths of one member after another. Returns a vector for
# one variable, or a matrix with a row for each member.
collect_bandwidths <- function(bw, data) {
  if (count_variables(data) == 1) {
    return(bw)
  }
  t(matrix(bw, ncol(data$x), dimnames = list(data$names, NULL)))
}
