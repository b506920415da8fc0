max_candidates <- 100

#' Stacked kernel density estimates
#'
#' Smyth and Wolpert's mixture of estimates, one for each pair of a kernel and a
#' bandwidth. The coefficients maximise the likelihood of the observations, each
#' held out from its own estimate.
#'
#' Observations whose held-out density is zero for every candidate are ignored.
#' Past 20,000 rows, a few thousand points that represent them are held out.
#' There may be at most 100 candidates.
#'
#' @param x A numeric or time vector, or a matrix or data frame of up to six
#'   such columns. For `print()` and `plot()`, a stacked fit.
#' @param bw The candidate bandwidths: numbers for one variable, and for
#'   several a matrix with a row for each candidate. Or the name of a method of
#'   [hsel()], whose choice is taken times `1 / sqrt(2)`, 1 and `sqrt(2)`; on
#'   tied data none goes below that choice.
#' @param kernel Character: the candidate kernels, named as in [ukde()]. On tied
#'   data the default is the Gaussian alone, since held-out likelihood would put
#'   a corner on each tie.
#' @param main Character: the title.
#' @inheritParams boost_kde
#' @return A fit that inherits from `ukde`, and works with [dukde()],
#'   [predict()][predict.ukde] and, for one variable, every other query. Its
#'   `coefficients`, `kernel` and `bw` have an entry, or a row, for each
#'   candidate.
#' @references P. Smyth and D. Wolpert (1999), "Linearly combining density
#'   estimators via stacking", *Machine Learning* 36, 59-83.
#' @seealso [boost_kde()], [bag_kde()]
#' @examples
#' fit <- stack_kde(faithful$eruptions, bw = c(0.05, 0.1, 0.2, 0.4))
#' fit
#' plot(fit)
#'
#' coef(stack_kde(craters))
#' @export
stack_kde <- function(x, bw = "plugin", kernel = c("gaussian", "triangular"),
                      ..., n = NULL, from = NULL, to = NULL, counts = NULL,
                      atoms = TRUE, na.rm = FALSE) {
  check_no_dots(...)
  partition <- partition_data(
    x, deparse_variable(substitute(x)), counts, atoms, na.rm
  )
  data <- partition$continuous
  if (!is.character(kernel) || !length(kernel) %in% seq_along(kernel_names)) {
    abort(
      "`kernel` must be 1 to 8 kernel names, not ", describe_value(kernel), "."
    )
  }
  is_default_kernel <- missing(kernel)
  kernel <- unique(vapply(kernel, check_choice, "", "kernel", kernel_names))
  candidates <- resolve_candidates(data, bw, max_candidates %/% length(kernel))
  if (is_default_kernel && candidates$is_tied) kernel <- "gaussian"
  kernel <- rep(kernel, each = length(candidates$bw))
  components <- Map(new_component, lapply(kernel, new_kernel), candidates$bw)
  components <- unname(components)
  weights <- ffi_query_ensemble(data, list(coefficients = components))
  fields <- list(
    bw = collect_bandwidths(unlist(lapply(components, `[[`, "bw")), data),
    kernel = kernel, coefficients = weights,
    estimate = list(
      kernels = Map(replace, components, "weight", weights)[weights > 0]
    )
  )
  grid <- list(n = n, from = from, to = to)
  new_ensemble(partition, fields, "ukde_stack", grid)
}

# `bw` lists the bandwidths of each candidate, and `is_tied` says whether ties
# limited them.
resolve_candidates <- function(data, bw, max_count) {
  if (is.character(bw)) {
    query <- list(candidates = resolve_bandwidths(data, bw))
    return(ffi_query_ensemble(data, query))
  }
  is_list <- is.matrix(bw) || is.atomic(bw) && count_variables(data) == 1
  count <- if (is_list) NROW(bw) else 1
  if (!count %in% seq_len(max_count)) {
    abort("`bw` must have 1 to ", max_count, " candidates, not ", count, ".")
  }
  bandwidths <- lapply(seq_len(count), function(i) {
    candidate <- if (is.matrix(bw)) bw[i, ] else if (is_list) bw[i] else bw
    check_bw(candidate, new_spec(data))
  })
  list(bw = bandwidths, is_tied = FALSE)
}

#' @rdname stack_kde
#' @export
print.ukde_stack <- function(x, digits = 4, ...) {
  x <- check_fit(x, "x")
  print_ensemble(x, "Stacked", c(Candidates = length(x$coefficients)))
  bw <- apply(as.matrix(x$bw), 1, format_bandwidth, fit = x, digits = digits)
  coefficients <- formatC(x$coefficients, digits = 3, format = "f")
  cat("\n")
  print(
    data.frame(kernel = x$kernel, bandwidth = bw, coefficient = coefficients),
    row.names = FALSE
  )
  invisible(x)
}

#' @rdname stack_kde
#' @export
plot.ukde_stack <- function(x, ..., main = "Stacked kernel density estimate") {
  NextMethod(main = main)
}
