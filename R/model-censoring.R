# Censored and truncated data, as `survival::Surv` objects.

#' @export
fit_input.Surv <- function(x, settings) { # nolint: object_name_linter.
  type <- attr(x, "type")
  if (!isTRUE(type %in% c("right", "counting"))) {
    abort(
      "`x` is a `Surv` object of type ", describe_value(type), ". Only right ",
      "censoring is supported, with or without left truncation."
    )
  }
  if (settings$estimator == "kernel") {
    abort(
      "`x` is censored, which the kernel estimator does not support. ",
      "Use the default `bw`, or `bw = 0`."
    )
  }
  columns <- matrix(as.double(unclass(x)), ncol = 2 + (type == "counting"))
  data <- check_data(columns, settings$weights, settings$counts, settings$na.rm)
  columns <- data$x
  data$x <- columns[, ncol(columns) - 1]
  data$units <- list(NULL)
  data$label <- settings$variable
  events <- columns[, ncol(columns)]
  if (type == "counting" || any(events == 0)) {
    data$events <- events
    data$entries <- if (type == "counting") columns[, 1]
    counts <- if (is.null(data$counts)) 1 else data$counts
    data$censoring <- paste0(
      format_count(sum((1 - events) * counts), "right-censored observation"),
      if (type == "counting") "; left-truncated"
    )
  }
  fit_model(data, settings)
}
