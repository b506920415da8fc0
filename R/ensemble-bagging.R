max_resamples <- 10000

#' Bagged kernel density estimates
#'
#' The mean of Gaussian estimates from bootstrap resamples of the data, each
#' with its own bandwidth. It averages over the uncertainty in that bandwidth,
#' and is otherwise close to the plain estimate.
#'
#' A selector takes ties for fine structure, and a resample is full of them. So
#' an observation that is drawn k times goes to the selector once, with weight
#' k, and the bandwidth is rescaled from the resample's effective size to n. A
#' resample on which the method fails takes the bandwidth of the whole sample.
#' `set.seed()` reproduces the result, whatever the order of the rows.
#'
#' A fit of several variables holds the seed of each resample, and draws it
#' again for every query. A fit of one variable holds a few weighted points for
#' each resample, which makes `dukde(log = TRUE)` approximate far from the data.
#'
#' @param x A numeric or time vector, or a matrix or data frame of up to six
#'   such columns. For `print()` and `plot()`, a bagged fit.
#' @param times A whole number from 1 to 10,000: the number of resamples.
#' @param bw The name of a method of [hsel()], which each resample runs; or
#'   positive numbers that all share: one, or one for each column.
#' @param main Character: the title.
#' @inheritParams boost_kde
#' @return A fit that inherits from `ukde`, and works with [dukde()],
#'   [predict()][predict.ukde] and, for one variable, every other query. Its
#'   `bw` has the bandwidth of each resample, or for several variables a row for
#'   each. It also holds `times`.
#' @seealso [boost_kde()], [stack_kde()]
#' @examples
#' set.seed(1)
#' fit <- bag_kde(faithful$waiting)
#' fit
#' plot(fit)
#' lines(ukde(faithful$waiting, bw = "plugin"), lty = 2)
#' @export
bag_kde <- function(x, times = 100, bw = "plugin", ..., n = NULL, from = NULL,
                    to = NULL, counts = NULL, atoms = TRUE, na.rm = FALSE) {
  check_no_dots(...)
  partition <- partition_data(
    x, deparse_variable(substitute(x)), counts, atoms, na.rm
  )
  data <- partition$continuous
  times <- check_integer(times, "times", high = max_resamples)
  kernel <- new_kernel("gaussian")
  query <- list(
    base = new_component(kernel, resolve_bandwidths(data, bw))$bw,
    times = times, seed = draw_seed(),
    method = if (is.character(bw)) {
      check_choice(bw, "bw", list_gaussian_selectors())
    }
  )
  spec <- partition$spec
  spec["method"] <- list(query$method)
  grid <- list(n = n, from = from, to = to)
  if (!is_multivariate(spec)) query$grid <- check_grid(grid, spec$unit)
  fields <- ffi_query_ensemble(data, list(bagging = c(query, partition$atoms)))
  fields[c("bw", "times")] <- list(collect_bandwidths(fields$bw, data), times)
  class <- c("ukde_bag", "ukde_ensemble")
  if (!is_multivariate(spec)) {
    return(new_ukde(fields, spec, class))
  }
  fields$estimate$kernels <- lapply(seq_len(times), function(k) {
    new_component(kernel, fields$bw[k, ], 1 / times, seed = query$seed + k - 1)
  })
  new_multivariate_fit(fields, spec, grid, class)
}

#' @rdname bag_kde
#' @export
print.ukde_bag <- function(x, digits = 4, ...) {
  x <- check_fit(x, "x")
  format_summary <- function(f) {
    format_bandwidth(x, apply(as.matrix(x$bw), 2, f), digits)
  }
  method <- x$spec$method
  print_ensemble(x, "Bagged", c(
    Resamples = format(x$times, big.mark = ","),
    if (is.null(method)) {
      c(Bandwidth = format_summary(min))
    } else {
      c(
        "Median bandwidth" = format_summary(stats::median),
        Smallest = format_summary(min), Largest = format_summary(max),
        Method = paste0(method, " (", method_titles[[method]], ")")
      )
    }
  ))
}

#' @rdname bag_kde
#' @export
plot.ukde_bag <- function(x, ..., main = "Bagged kernel density estimate") {
  NextMethod(main = main)
}
