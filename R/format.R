# The text that printouts and plots share.

# What a printout needs of a spec, without its data.
get_metadata <- function(spec) {
  data <- spec$data
  is_kernel <- identical(spec$estimator, "kernel")
  list(
    estimator = spec$estimator, kernel = spec$kernel, method = spec$method,
    g = spec$g, label = spec$label, m = spec$m, replace = spec$replace,
    unit = spec$unit, title = spec$title, bounds = spec$bounds, n = data$n,
    weighted = isTRUE(data$weighted) || !is.null(data$weights),
    columns = count_variables(data), names = data$names,
    variable = get_variable_name(data),
    sampled = if (is.list(spec$enumeration)) spec$enumeration$sampled$count,
    ln_tuples = if (is_kernel) count_log_tuples(spec)
  )
}

# The column's name, or else the expression that was passed as `x`, or NULL.
get_variable_name <- function(data) {
  name <- data$names
  if (is_string(name) && nzchar(name)) name else data$label
}

builtin_titles <- c(
  sum = "sum", mean = "mean", max = "maximum", min = "minimum",
  median = "median", prod = "product", var = "variance",
  sd = "standard deviation"
)

# Whether the estimate is of the data themselves, rather than of a function.
is_identity <- function(metadata) {
  is.null(metadata$title) && identical(metadata$m, 1) &&
    metadata$g != "function"
}

# "precip", or "the sum of 2 observations of insurance".
format_statistic <- function(metadata) {
  variable <- metadata$variable
  if (!is.null(metadata$title)) {
    return(metadata$title)
  }
  if (is_identity(metadata)) {
    count <- format_count(metadata$columns, "variable")
    return(if (is.null(variable)) count else variable)
  }
  if (identical(metadata$m, 1) && !is.null(variable)) {
    return(paste0(metadata$label, "(", variable, ")"))
  }
  count <- if (is.numeric(metadata$m)) {
    format_count(metadata$m, "observation")
  } else {
    "N draws"
  }
  paste(c(format_g(metadata), count, variable), collapse = " of ")
}

format_title <- function(metadata, title = "Density") {
  if (is_identity(metadata) && is.null(metadata$variable) &&
    metadata$columns == 1) {
    return(title)
  }
  paste(title, "of", format_statistic(metadata))
}

format_g <- function(metadata) {
  label <- metadata$label
  if (metadata$g != "function") {
    paste("the", builtin_titles[[metadata$g]])
  } else if (make.names(label) == label) {
    paste0(label, "()")
  } else {
    quote_strings(label)
  }
}

# The estimator of a univariate fit, in a few words.
format_estimator <- function(fit, digits = 3) {
  if (is_discrete(fit) || fit$spec$estimator == "exact") {
    return("unsmoothed")
  }
  if (fit$spec$estimator != "kernel") {
    return(fit$spec$estimator)
  }
  unit <- get_duration_unit(fit$spec$unit)
  bw <- unique(format_values(range(fit$bw), unit, digits))
  paste("bandwidth", paste(bw, collapse = " to "))
}

capitalize_text <- function(text) {
  paste0(toupper(substr(text, 1, 1)), substring(text, 2))
}

format_percent <- function(fraction, digits = 3) {
  paste0(vapply(100 * fraction, format, "", digits = digits), "%")
}

# Each value to its own digits, with its time class if it has one.
format_values <- function(values, unit = NULL, digits = 4) {
  digits <- check_digits(digits)
  format_value <- function(value) {
    if (is.null(unit) || !is.finite(value)) {
      return(format_number(value, digits))
    }
    if (is.null(unit$units)) digits <- NULL
    format(set_unit(value, unit), digits = digits)
  }
  vapply(values, format_value, "", USE.NAMES = FALSE)
}

format_bandwidth_fields <- function(metadata, bw, digits) {
  unit <- if (metadata$columns == 1) get_duration_unit(metadata$unit)
  shown <- format_values(bw, unit, digits)
  if (metadata$columns > 1 && !is.null(metadata$names)) {
    shown <- paste0(shown, " (", metadata$names, ")")
  }
  kernel <- format_kernel(metadata$kernel)
  if (length(metadata$kernel$scale) > 1) {
    sds <- format_values(bw * compute_kernel_sd(metadata$kernel), unit, digits)
    kernel <- paste0(kernel, "; standard deviation ", toString(sds))
  }
  c(
    Bandwidth = toString(shown),
    Method = if (is.null(metadata$method)) {
      "given"
    } else {
      paste0(metadata$method, " (", method_titles[[metadata$method]], ")")
    },
    Kernel = kernel
  )
}

format_sample_fields <- function(metadata) {
  c(
    Data = if (!is.null(metadata$n)) {
      paste0(
        format_count(metadata$n, "observation"),
        if (metadata$weighted) ", weighted"
      )
    },
    Subsets = if (!is.null(metadata$ln_tuples) && metadata$m > 1) {
      format_tuple_count(metadata)
    },
    Bounds = format_interval(metadata$bounds, metadata$unit)
  )
}

# NULL if neither end is finite.
format_interval <- function(ends, unit) {
  if (any(is.finite(ends))) {
    digits <- 4 + count_shared_digits(ends)
    paste(format_values(ends, unit, digits), collapse = " to ")
  }
}

# The number of leading digits in which the finite `values` agree, up to 11.
count_shared_digits <- function(values) {
  values <- values[is.finite(values)]
  spread <- if (length(values) > 0) diff(range(values)) else 0
  if (spread == 0) {
    return(0)
  }
  min(max(floor(log10(max(abs(values)) / spread)), 0), 11)
}

format_tuple_count <- function(metadata) {
  count <- if (metadata$ln_tuples < log(1e13)) {
    format_number(round(exp(metadata$ln_tuples)))
  } else {
    power <- metadata$ln_tuples / log(10)
    sprintf("%.1fe%.0f", 10^(power %% 1), floor(power))
  }
  selection <- if (is.null(metadata$sampled)) {
    "all"
  } else {
    paste(format_number(metadata$sampled), "sampled at random from")
  }
  paste0(
    selection, " ", count, ", ", if (metadata$replace) "with" else "without",
    " replacement"
  )
}

print_fields <- function(fields) {
  cat(paste0("  ", format(paste0(names(fields), ":")), " ", fields), sep = "\n")
}
