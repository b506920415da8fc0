#' Marginal densities
#'
#' The fit of some of the variables of a joint fit: its density, integrated over
#' the others. That is exact, except for a boosted fit, whose marginals are
#' smoothed from 20,000 fixed draws.
#'
#' @param fit A fit of two to six variables.
#' @param variables Character or numeric vector: the names or the indices of the
#'   variables to keep, in the order of the result.
#' @return A fit of class `ukde`. For one variable it works with every query of
#'   a univariate fit. Only a kernel estimate then has an `interval`.
#' @seealso [ukde-columns]
#' @examples
#' fit <- ukde(iris[1:4])
#' plot(get_marginal(fit, c("Petal.Length", "Sepal.Width")))
#' quantile(get_marginal(fit, "Petal.Length"))
#' @export
get_marginal <- function(fit, variables) {
  fit <- check_fit(fit)
  if (!is_multivariate(fit)) {
    abort("`get_marginal()` needs `fit` to have several variables, not one.")
  }
  if (missing(variables)) abort("`variables` is missing.")
  variables <- check_variables(variables, fit$spec$data)
  if (identical(variables, seq_len(count_variables(fit$spec$data)))) {
    return(fit)
  }
  build_marginal(fit, variables)
}

check_variables <- function(variables, data) {
  labels <- get_variable_labels(data)
  indices <- if (is.character(variables)) {
    match(variables, labels)
  } else if (is.numeric(variables)) {
    match(variables, seq_along(labels))
  }
  if (length(indices) == 0 || anyNA(indices) || anyDuplicated(indices) > 0) {
    abort(
      "`variables` must be distinct names from ", quote_strings(labels),
      ", or indices from 1 to ", length(labels), ", not ",
      describe_value(variables), "."
    )
  }
  indices
}

# `...` is passed to `select_variables()`.
build_marginal <- function(fit, variables, ...) {
  marginal <- select_variables(fit, variables, ...)
  fields <- unclass(marginal)[setdiff(names(marginal), "spec")]
  class <- if (inherits(fit, "ukde_ensemble")) {
    c("ukde_marginal", "ukde_ensemble")
  }
  if (length(variables) > 1) {
    return(new_multivariate_fit(fields, marginal$spec, class = class))
  }
  if (fit$spec$estimator == "adaptive") class <- "ukde_marginal"
  no_atoms <- list(value = double(), mass = double())
  new_univariate_fit(fields, marginal$spec, no_atoms, list(), class)
}

# The univariate fit of `fields$estimate`, with these point masses beside it.
new_univariate_fit <- function(fields, spec, atoms, grid, class) {
  query <- c(atoms, list(grid = check_grid(grid, spec$unit)))
  source <- c(fields, list(spec = spec, atoms = atoms))
  converted <- ffi_query_estimate(source, list(univariate = query))
  new_ukde(c(converted, fields), spec, class)
}

# The spec and the estimate of some variables, without a grid.
select_variables <- function(fit, variables, draws = draw_fixed_rows(fit)) {
  marginal <- list(estimate = select_estimate(fit, variables, draws))
  marginal$bw <- if (!is.null(marginal$estimate$full)) {
    marginal$estimate$full
  } else {
    unname(get_axis_bandwidths(fit)[variables])
  }
  if (!is.null(fit$smoothing)) {
    marginal[c("smoothing", "dispersion")] <- fit[c("smoothing", "dispersion")]
    marginal$smoothing$bounds <- fit$smoothing$bounds[, variables, drop = FALSE]
  }
  spec <- fit$spec
  data <- spec$data
  # Seeded resamples are defined by the order of the rows in all the variables.
  if (inherits(fit, "ukde_bag")) spec$data$sort_keys <- data$x
  spec$data$x <- data$x[, variables]
  spec$data$names <- data$names[variables]
  spec$data$units <- data$units[variables]
  spec$data$label <- if (length(variables) == 1) {
    get_variable_labels(data)[[variables]]
  }
  spec["unit"] <- list(spec$data$units[[1]])
  class(spec) <- get_spec_class(spec$data)
  structure(c(marginal, list(spec = spec)), class = c("ukde_columns", "ukde"))
}

select_estimate <- function(fit, variables, draws) {
  estimate <- fit$estimate
  dimension <- count_variables(fit$spec$data)
  switch(names(estimate),
    adaptive = list(adaptive = select_adaptive(estimate$adaptive, variables)),
    full = if (length(variables) > 1) {
      list(full = estimate$full[variables, variables])
    } else {
      bw <- sqrt(estimate$full[variables, variables])
      list(kernels = list(new_component(fit$spec$kernel, bw)))
    },
    kernels = list(kernels = lapply(estimate$kernels, function(component) {
      component$bw <- component$bw[variables]
      if (!is.null(component[["x"]])) {
        component$x <- matrix(component$x, ncol = dimension)[, variables]
      }
      component
    })),
    # The kernel on the draws is narrow beside those of the product.
    product = list(kernels = list(new_component(
      fit$spec$kernel, 0.4 * fit$bw[variables] / sqrt(fit$steps + 1),
      x = draws[, variables], weights = rep(1 / nrow(draws), nrow(draws))
    )))
  )
}

select_adaptive <- function(adaptive, variables) {
  dimension <- length(adaptive$marginals)
  adaptive$marginals <- adaptive$marginals[variables]
  adaptive$mixtures <- lapply(adaptive$mixtures, function(mixture) {
    shape <- c(dimension, dimension, length(mixture$weights))
    mixture$means <- matrix(mixture$means, dimension)[variables, ]
    covariances <- array(mixture$covariances, shape)
    mixture$covariances <- covariances[variables, variables, ]
    mixture
  })
  adaptive
}

#' @export
compute_se.ukde_marginal <- function(fit, x) { # nolint: object_name_linter.
  abort("This marginal has no `interval`. Use `ukde()` of its columns.")
}

#' @export
print.ukde_marginal <- function(x, ...) {
  kind <- if (inherits(x, "ukde_ensemble")) "an ensemble" else "an adaptive fit"
  metadata <- get_metadata(x$spec)
  cat("Marginal density of ", format_statistic(metadata), "\n", sep = "")
  print_fields(c(Source = kind, format_sample_fields(metadata)))
  invisible(x)
}
