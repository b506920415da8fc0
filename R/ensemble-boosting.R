max_steps <- 1000
# The most numbers in the weights of a fit.
max_stored_weights <- 5e7

#' Boosted kernel density estimates
#'
#' Multiplies `steps + 1` weighted Gaussian estimates and scales the product to
#' have mass one. Each step raises the weights of the observations that the
#' others predict badly. One step cancels the leading term of the bias, so a
#' wider bandwidth can be used, and the error falls faster with n.
#'
#' The first factor weighs each observation 1/n. A step adds to that weight the
#' log of the factor at the observation over the factor without it, but at most
#' `cap`: equations (6) to (9) of Siloko et al. A weight that would turn
#' negative stays at zero. Without the cap, one far outlier can take most of the
#' mass.
#'
#' With `bw = "cv"`, least-squares cross-validation chooses a common multiple of
#' the bandwidths `base`. On tied data it stays above `base`, and it passes over
#' any multiple at which one observation alone would hold more than 1.5% of the
#' mass and more than three times 1/n. With `bw = "multiplier"` the
#' bandwidths are `base` times `sqrt(2 * (steps + 1))`, their equation (12), or
#' `base` itself for no steps. That rule tends to smooth real features away.
#'
#' One step is nearly always best. Further steps keep raising the weights of the
#' outermost observations, and past about five the mass piles up on them unless
#' the bandwidth is very wide.
#'
#' @section Accuracy and limits:
#' In one or two variables, and for at most one step on at most 10,000 rows, the
#' normalising constant is computed. Otherwise it comes from importance
#' sampling, which `set.seed()` reproduces, and the fit holds and prints its
#' error. In three or more variables the search for a bandwidth samples too, and
#' past 10,000 rows the weights come from 2048 groups of rows, so that time is
#' linear in the rows. The rows times the factors may be at most 50 million, and
#' no value may lie more than 1e13 bandwidths from zero.
#'
#' @param x A numeric or time vector, or a matrix or data frame of up to six
#'   such columns. For `print()` and `plot()`, a boosted fit.
#' @param steps A whole number from 0 to 1000: the number of weight updates. For
#'   `plot()`, the steps to draw side by side; by default all of them, or six
#'   spread evenly, or in three or more variables only the last.
#' @param bw `"cv"`, `"multiplier"`, or positive numbers: one, or one for each
#'   column.
#' @param base The bandwidths of the plain estimate: numbers, or the name of a
#'   method of [hsel()]. `NULL` means `"plugin"` for `"cv"`, and `"amise"` for
#'   `"multiplier"`.
#' @param cap A positive number: the most that one step adds to a weight. `Inf`
#'   gives the update of the paper.
#' @param ... For `plot()`, passed to [plot.ukde()] or [plot.ukde_columns()].
#'   Otherwise it must be empty.
#' @inheritParams ukde
#' @param digits A whole number: the significant digits to print.
#' @return A fit that inherits from `ukde`, and works with [dukde()],
#'   [predict()][predict.ukde] and, for one variable, every other query.
#'   Beside the fields of [ukde()] it has `steps`; `weights`, a matrix of the
#'   weight of one observation in each row, with a column for each factor; and
#'   `error`, the relative standard error of the constant.
#'
#'   Each earlier step that `plot()` and [amise()] show is the fit that stops
#'   there. It has that step's multiplier, if the bandwidths came from that
#'   rule, and step 0 is the plain estimate at `base`, if there is one.
#' @references I. U. Siloko, C. C. Ishiekwene and F. O. Oyegue (2017), The
#'   effect of smoothing parameter in kernels aggregation. *Canadian Journal of
#'   Pure and Applied Sciences*.
#' @seealso [bag_kde()], [stack_kde()], [amise()]
#' @examples
#' fit <- boost_kde(faithful)
#' fit
#' plot(fit)
#'
#' # The paper's rule merges the two clusters of craters.
#' paper <- boost_kde(scale(craters), steps = 2, bw = "multiplier", base = 0.48)
#' plot(paper, type = "persp")
#'
#' qukde(0.9, boost_kde(faithful$waiting))
#' @export
boost_kde <- function(x, steps = 1, bw = "cv", base = NULL, cap = 1, ...,
                      n = NULL, from = NULL, to = NULL, counts = NULL,
                      atoms = TRUE, na.rm = FALSE) {
  check_no_dots(...)
  partition <- partition_data(
    x, deparse_variable(substitute(x)), counts, atoms, na.rm
  )
  data <- partition$continuous
  settings <- check_boosting(data, steps, cap, is.character(bw))
  rule <- if (is.character(bw)) check_choice(bw, "bw", c("cv", "multiplier"))
  if (is.null(rule)) {
    if (!is.null(base)) abort("`base` is not used when `bw` is a number.")
    bw <- resolve_bandwidths(data, bw)
  } else {
    if (is.null(base)) base <- if (rule == "cv") "plugin" else "amise"
    base <- resolve_bandwidths(data, base, "base")
  }
  is_sampled <- identical(rule, "cv") || settings$steps > 1 ||
    NROW(data$x) > 10000
  if (NCOL(data$x) > 2 && is_sampled) settings$seed <- draw_seed()
  if (!is.null(rule)) {
    bw <- switch(rule,
      cv = ffi_query_ensemble(
        data, list(boosting_bandwidth = list(base = base, settings = settings))
      ),
      multiplier = base * compute_multiplier(settings$steps)
    )
  }
  grid <- list(n = n, from = from, to = to)
  fit <- fit_boosted(partition, bw, settings, grid)
  fit$boosting <- c(settings, list(rule = rule, base = base))
  fit
}

check_boosting <- function(data, steps, cap, is_selected) {
  steps <- check_integer(steps, "steps", 0, max_steps)
  if (!is_number(cap) || cap <= 0) {
    abort(
      "`cap` must be a positive number or Inf, not ", describe_value(cap), "."
    )
  }
  if (data$n < 2 && (steps > 0 || is_selected)) {
    abort("`x` has 1 value to smooth, and boosting needs at least 2.")
  }
  if (NROW(data$x) * (steps + 1) > max_stored_weights) {
    abort(
      "`steps` is too large for ", format_count(NROW(data$x), "row"),
      ": the fit would hold more than 50 million weights.",
      kind = "limit"
    )
  }
  list(steps = steps, cap = as.double(cap), seed = 0)
}

# Siloko et al. (12) and (13).
compute_multiplier <- function(steps) {
  if (steps == 0) 1 else sqrt(2 * (steps + 1))
}

fit_boosted <- function(partition, bw, settings, grid = list()) {
  bw <- new_component(NULL, bw)$bw
  query <- list(boosting = list(bw = bw, settings = settings))
  result <- ffi_query_ensemble(partition$continuous, query)
  weights <- result$weights
  dim(weights) <- c(NROW(partition$continuous$x), settings$steps + 1)
  if (length(partition$atoms$mass) > 0) {
    # Rows at point masses have no weight.
    x <- partition$spec$data$x
    padded <- matrix(0, length(x), ncol(weights))
    padded[!x %in% partition$atoms$value, ] <- weights
    weights <- padded
  }
  product <- list(bw = bw, log_normalizer = result$log_normalizer)
  fields <- list(
    bw = bw, steps = settings$steps, weights = weights, error = result$error,
    estimate = list(product = product)
  )
  new_ensemble(partition, fields, "ukde_boost", grid)
}

# The bandwidths of the fit that stops at `step`.
get_step_bandwidths <- function(fit, step) {
  settings <- fit$boosting
  if (identical(settings$rule, "multiplier")) {
    settings$base * compute_multiplier(step)
  } else if (step == 0 && fit$steps > 0 && !is.null(settings$base)) {
    settings$base
  } else {
    fit$bw
  }
}

#' @rdname boost_kde
#' @export
print.ukde_boost <- function(x, digits = 4, ...) {
  x <- check_fit(x, "x")
  settings <- x$boosting
  rules <- c(cv = "cross-validation", multiplier = "the multiplier rule")
  format_ratio <- function() format(min(x$bw / settings$base), digits = 3)
  print_ensemble(x, "Boosted", c(
    Steps = paste0(
      x$steps, " (", format_count(x$steps + 1, "Gaussian factor"), "; cap ",
      format(settings$cap, digits = digits), ")"
    ),
    Bandwidth = format_bandwidth(x, x$bw, digits),
    Method = if (!is.null(settings$rule)) {
      paste0(
        rules[[settings$rule]], ", ", format_ratio(),
        " times the plain bandwidth"
      )
    },
    Error = if (x$error > 0) {
      paste(
        format_percent(x$error, 2), "standard error in the normalising constant"
      )
    }
  ))
}
