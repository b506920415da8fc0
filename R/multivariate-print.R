# Printouts and summaries of fits of several variables.

#' @rdname summary.ukde
#' @export
print.ukde_columns <- function(x, digits = 4, ...) {
  x <- check_fit(x, "x")
  digits <- check_digits(digits)
  metadata <- get_metadata(x$spec)
  is_adaptive <- x$spec$estimator == "adaptive"
  cat(
    if (is_adaptive) "Adaptive" else "Kernel", " density estimate of ",
    format_statistic(metadata), "\n",
    sep = ""
  )
  if (is_adaptive) {
    print_fields(c(
      Variables = toString(get_variable_labels(x$spec$data)),
      format_sample_fields(metadata), Support = format_support(x)
    ))
  } else {
    print_kernel_fields(metadata, x$bw, digits)
  }
  invisible(x)
}

# Prints a bandwidth, or a matrix of them, and the sample that it is for.
print_kernel_fields <- function(metadata, bw, digits) {
  fields <- format_bandwidth_fields(metadata, bw, digits)
  if (is.matrix(bw)) fields[["Bandwidth"]] <- "a matrix (kernel covariance)"
  print_fields(c(fields, format_sample_fields(metadata)))
  if (is.matrix(bw)) {
    cat("\n")
    print(bw, digits = digits)
  }
}

# The limits of the variables that have any, or NULL.
format_support <- function(fit) {
  data <- fit$spec$data
  intervals <- lapply(seq_len(count_variables(data)), function(k) {
    packed <- fit$estimate$adaptive$marginals[[k]]
    ends <- ffi_query_multivariate(data, list(support = packed))
    interval <- format_interval(ends, data$units[[k]])
    if (!is.null(interval)) paste(get_variable_labels(data)[[k]], interval)
  })
  if (any(lengths(intervals) > 0)) paste(unlist(intervals), collapse = "; ")
}

#' @rdname summary.ukde
#' @export
summary.ukde_columns <- function(object, ...) {
  view <- new_view(check_fit(object, "object"))
  labels <- get_variable_labels(view$spec$data)
  marginals <- lapply(seq_along(labels), function(k) {
    marginal <- summary(build_marginal(view, k, view$draws))
    marginal[c("mean", "sd", "mode", "quantiles")]
  })
  correlation <- stats::cor(view$draws, method = "spearman")
  dimnames(correlation) <- list(labels, labels)
  view$draws <- NULL
  structure(
    list(
      fit = view, marginals = stats::setNames(marginals, labels),
      correlation = correlation
    ),
    class = c("summary.ukde_columns", "summary.ukde")
  )
}

#' @export
print.summary.ukde_columns <- function(x, digits = 4, ...) {
  print(x$fit, digits = digits)
  format_marginal <- function(marginal, unit) {
    values <- as.double(c(marginal$quantiles[2:6], marginal$mean))
    values[which(abs(values) < 1e-8 * (values[[4]] - values[[2]]))] <- 0
    precision <- min(digits + count_shared_digits(values), 15)
    c(
      format_values(values, unit, precision),
      format_values(as.double(marginal$sd), get_duration_unit(unit), digits)
    )
  }
  table <- t(mapply(format_marginal, x$marginals, x$fit$spec$data$units))
  colnames(table) <- c(names(x$marginals[[1]]$quantiles)[2:6], "Mean", "SD")
  cat("\n")
  print(table, quote = FALSE, right = TRUE)
  cat("\nRank correlations:\n")
  print(round(x$correlation, 2))
  invisible(x)
}
