#' A random number of observations
#'
#' `define_count()` describes how many values enter `g`, such as the number of
#' claims in a year. Give the result to [ukde()] as `m`.
#'
#' Observed counts are fitted by their mean and variance: a negative binomial
#' distribution if the variance exceeds the mean, and otherwise a Poisson
#' distribution. Confidence intervals then include the uncertainty of that fit.
#'
#' @param x String: `"poisson"`, `"negbin"` or `"binomial"`. Or a numeric vector
#'   or table of observed counts, one for each period. Include periods with a
#'   count of zero.
#' @param ... The numeric parameters of the distribution, by name or in order:
#'   * `"poisson"`: `mean`, from 0 to 10,000,000.
#'   * `"negbin"`: `mean`, and a `variance` of at least `mean`.
#'   * `"binomial"`: a whole number `size`, and `prob`, from 0 to 1.
#' @return An object of class `ukde_count`: a list with the `family`, `mean` and
#'   `variance`. A binomial count also has `size` and `prob`. A fitted count has
#'   `period_count`, the number of observed counts.
#' @examples
#' yearly <- define_count("poisson", mean = 12)
#' risk(ukde(insurance, sum, yearly), 0.9)
#'
#' # These counts have the same mean but vary more, which raises the risk.
#' observed <- define_count(c(5, 19, 8, 22, 11, 7))
#' observed
#' risk(ukde(insurance, sum, observed), 0.9)
#' @export
define_count <- function(x, ...) {
  if (missing(x)) {
    abort("`x` must be the name of a distribution, or observed counts.")
  }
  if (!is.character(x)) {
    if (...length() > 0) {
      abort("`x` holds observed counts, so it takes no other arguments.")
    }
    return(fit_count(x))
  }
  family <- check_choice(x, "x", names(count_families))
  define <- count_families[[family]]
  parameters <- match_count_parameters(list(...), family)
  new_count(family, do.call(define, parameters, quote = TRUE))
}

new_count <- function(family, fields) {
  structure(c(list(family = family), fields), class = "ukde_count")
}

# `MAX_MEAN_COUNT` of the core.
max_mean_count <- 1e7

# For each family, a function that checks its parameters and returns its fields.
count_families <- list(
  poisson = function(mean) {
    mean <- check_between(mean, "mean", 0, max_mean_count)
    list(mean = mean, variance = mean)
  },
  negbin = function(mean, variance) {
    mean <- check_between(mean, "mean", 0, max_mean_count)
    variance <- check_between(variance, "variance", mean, mean * max_mean_count)
    list(mean = mean, variance = variance)
  },
  binomial = function(size, prob) {
    prob <- check_between(prob, "prob", 0, 1)
    size <- check_integer(size, "size", 0, min(max_mean_count %/% prob, 1e15))
    mean <- size * prob
    list(mean = mean, variance = mean * (1 - prob), size = size, prob = prob)
  }
)

check_between <- function(value, name, low, high) {
  if (!is_number(value) || value < low || value > high) {
    abort(
      "`", name, "` must be a number from ", format_number(low, 15), " to ",
      format_number(high), ", not ", describe_value(value), "."
    )
  }
  as.double(value)
}

# Names the unnamed `parameters` in the order that `family` takes them.
match_count_parameters <- function(parameters, family) {
  expected <- names(formals(count_families[[family]]))
  given <- names(parameters)
  if (is.null(given)) given <- character(length(parameters))
  is_unnamed <- given == ""
  given[is_unnamed] <- setdiff(expected, given)[seq_len(sum(is_unnamed))]
  if (length(given) != length(expected) || !setequal(given, expected)) {
    unknown <- setdiff(given, c(expected, NA))
    abort(
      "A ", quote_strings(family), " count takes exactly ",
      paste0("`", expected, "`", collapse = " and "),
      if (length(unknown) > 0) paste0(", not `", unknown[[1]], "`"), "."
    )
  }
  stats::setNames(parameters, given)
}

fit_count <- function(observed) {
  if (is.data.frame(observed) && length(observed) == 1) {
    observed <- observed[[1]]
  }
  if (!is.numeric(observed) || length(observed) == 0) {
    abort(
      "`x` must be the name of a distribution, or observed counts, not ",
      describe_value(observed), "."
    )
  }
  observed <- as.double(observed)
  is_valid <- !is.na(observed) & observed >= 0 & observed <= max_mean_count &
    abs(observed - round(observed)) < 1e-7
  if (!all(is_valid)) {
    index <- which.min(is_valid)
    abort(
      "`x` must hold whole numbers from 0 to ", format_number(max_mean_count),
      ", but element ", index, " is ", describe_value(observed[[index]]), "."
    )
  }
  mean <- mean(round(observed))
  variance <- max(stats::var(round(observed)), mean, na.rm = TRUE)
  new_count(
    if (variance > mean) "negbin" else "poisson",
    list(mean = mean, variance = variance, period_count = length(observed))
  )
}

count_titles <- c(
  poisson = "Poisson", negbin = "negative binomial", binomial = "binomial"
)

#' @export
format.ukde_count <- function(x, digits = 4, ...) {
  names <- names(formals(count_families[[x$family]]))
  values <- format_values(unlist(x[names]), digits = digits)
  parameters <- toString(paste(names, "=", values))
  paste0(count_titles[[x$family]], "(", parameters, ")")
}

#' @export
print.ukde_count <- function(x, digits = 4, ...) {
  cat(capitalize_text(count_titles[[x$family]]), "count\n")
  labels <- c(
    size = "Size", prob = "Probability", mean = "Mean", variance = "Variance"
  )
  values <- unlist(x[intersect(names(labels), names(x))])
  print_fields(c(
    stats::setNames(format_values(values, NULL, digits), labels[names(values)]),
    `Fitted to` = if (!is.null(x$period_count)) {
      format_count(x$period_count, "observed count")
    }
  ))
  invisible(x)
}
