# The adaptive and the unsmoothed estimator. A fit keeps its expression as
# `spec$steps`: a list of `Step`s in postfix order (src/rust/core/src/model).

# A fit keeps at most this many rows, for the rug and `risk(smooth = FALSE)`.
max_stored_rows <- 5000

# The fit of one variable. `data` is from `check_data()`, and may also have
# `events` and `entries`.
fit_model <- function(data, settings) {
  spec <- new_model_spec(data, settings)
  is_plain <- is.null(data$events) && is.null(settings$pareto_threshold)
  if (is_plain && spec$g == "function" && identical(spec$m, 1)) {
    # The values of g are a sample themselves, and are smoothed directly.
    result <- evaluate_tuples(settings, spec$unit, list(arguments = data$x))
    data$x <- result$values
    spec["unit"] <- list(result$unit)
    settings$g_name <- "sum"
  }
  rows <- list(
    data = list(x = data$x, weights = data$weights, counts = data$counts),
    events = data$events, entries = data$entries
  )
  if (is.null(data$weights) && !is.null(settings$weights) &&
    length(data$x) <= max_stored_rows) {
    # Equal weights still mark a probability table.
    rows$data$weights <- rep(1, length(data$x))
  }
  leaf <- build_leaf(rows, resolve_leaf_settings(settings, spec$unit, data$x))
  fit <- apply_statistic(NULL, list(list(leaf = leaf)), spec, settings)
  if (length(data$x) > max_stored_rows) {
    attr(fit$spec$steps[[1]]$leaf, "rows") <- NULL
  }
  fit
}

# The same from a `SampleSummary`, when the rows are not in memory.
fit_summary <- function(summary, data, settings) {
  spec <- new_model_spec(data, settings)
  leaf <- resolve_leaf_settings(settings, spec$unit, summary$atom_values)
  ends <- range(summary$atom_values, summary[["continuous"]][c("low", "high")])
  if (any(c(-1, 1) * (ends - leaf$bounds) > 0)) {
    abort(
      "`bounds` must hold every value of `g`, but `x` ranges from ",
      format_interval(ends, spec$unit), "."
    )
  }
  leaf <- list(summary = summary, bounds = leaf$bounds, adjust = leaf$adjust)
  apply_statistic(NULL, list(list(leaf = leaf)), spec, settings)
}

new_model_spec <- function(data, settings) {
  data$weighted <- isTRUE(data$weighted) || !is.null(data$weights)
  if (length(data[["x"]]) > max_stored_rows) {
    data[c("x", "weights", "counts")] <- NULL
  }
  data[c("events", "entries")] <- NULL
  spec <- list(
    data = data, estimator = settings$estimator, g = settings$g_name,
    label = settings$label, m = settings$m, replace = TRUE,
    unit = data$units[[1]]
  )
  class(spec) <- "model_spec"
  spec
}

# The fields of `LeafSpec` that do not hold rows.
resolve_leaf_settings <- function(settings, unit, values) {
  is_direct <- settings$g_name %in% direct_builtins ||
    settings$g_name == "prod" && identical(settings$m, 1)
  atoms <- if (!isTRUE(settings$atoms)) {
    check_atoms(settings$atoms, unit)
  }
  # Named point masses of another g are found among its values.
  if (!is_direct && length(atoms) > 0) atoms <- intersect(atoms, values)
  bounds <- if (!is.null(settings$bounds)) {
    convert_to_draw_bounds(settings, unit, is_direct)
  }
  list(
    is_smoothed = settings$estimator == "adaptive", atoms = atoms,
    bounds = bounds, adjust = settings$adjust,
    pareto_threshold = if (!is.null(settings$pareto_threshold)) {
      check_pareto_threshold(settings$pareto_threshold, unit, bounds)
    }
  )
}

# The statistics whose limits determine those of one draw.
direct_builtins <- c("sum", "mean", "max", "min", "median")

# `bounds` are the limits of g. Returns those that they imply for one draw.
convert_to_draw_bounds <- function(settings, unit, is_direct) {
  if (!is_direct) {
    return(if (identical(settings$bounds, c(-Inf, Inf))) settings$bounds)
  }
  bounds <- check_bounds(settings$bounds, unit)
  m <- settings$m
  if (settings$g_name != "sum" || identical(m, 1)) {
    return(bounds)
  }
  max_count <- if (is.numeric(m)) m else if (is.null(m$size)) Inf else m$size
  # The margin keeps rounding from excluding a value that is at its limit.
  limits <- bounds / max_count * (1 + c(-1e-14, 1e-14) * sign(bounds))
  ifelse(is.finite(bounds), limits, bounds)
}

check_pareto_threshold <- function(threshold, unit, bounds) {
  if (any(is.finite(bounds[2]))) {
    abort(
      "`pareto_threshold` needs an infinite upper limit in `bounds`. ",
      "To cap the values, use `apply_layer()`."
    )
  }
  if (is.character(threshold)) {
    return(check_choice(threshold, "pareto_threshold", "auto"))
  }
  list(value = check_grid_limit(threshold, unit, "pareto_threshold"))
}

build_leaf <- function(rows, settings) {
  leaf <- ffi_query_model(list(leaf = c(rows, settings)))
  attr(leaf, "rows") <- rows
  leaf
}

# The fit of `steps` applied to the fits in `sources`. `spec$steps` is the whole
# expression.
run_steps <- function(sources, steps, spec, grid = list()) {
  fields <- ffi_query_model(list(fit = list(
    sources = lapply(sources, encode_source), steps = steps,
    grid = check_grid(grid, spec$unit)
  )))
  fields$bw <- fields$diagnostics$bandwidth
  fields$error <- fields$diagnostics$error
  new_ukde(fields, spec, "ukde_model")
}

# The `density` and `diagnostics` of a whole expression.
evaluate_steps <- function(steps) {
  ffi_query_model(list(fit = list(sources = list(), steps = steps)))
}

encode_source <- function(fit) {
  list(density = fit$density, diagnostics = get_diagnostics(fit))
}

# `Diagnostics` in src/rust/core/src/model/estimate.rs, for any univariate fit.
get_diagnostics <- function(fit) {
  if (!is.null(fit$diagnostics)) {
    return(fit$diagnostics)
  }
  size <- compute_effective_size(fit$spec$data) / fit$spec$m
  list(
    bandwidth = fit$bw[[1]], error = fit$error,
    tuple_count = min(get_metadata(fit$spec)$sampled, Inf), sample_size = size,
    extrapolated_tails = rep(1 / size, 2)
  )
}

# `query` is a variant of `Query` in src/rust/src/entry_points/model.rs.
ffi_query_model <- function(query) call_core(wrap__query_model, query = query)

# What a printout needs of the expression behind `fit`.
get_model_metadata <- function(fit) {
  spec <- fit$spec
  tails <- lapply(spec$steps, function(step) step$leaf$tail)
  list(
    counts = spec$counts, tails = tails[lengths(tails) > 0],
    unit = spec$data$units[[1]], censoring = spec$data$censoring,
    tuple_count = fit$diagnostics$tuple_count, domain = spec$domain
  )
}

format_model_fields <- function(model, digits) {
  # A line for each distinct item, up to 5.
  format_lines <- function(name, items, format_item, ...) {
    lines <- vapply(utils::head(unique(items), 5), format_item, "", ...)
    stats::setNames(lines, rep(name, length(lines)))
  }
  c(
    Censoring = model$censoring,
    format_lines("Tail", model$tails, format_tail, model$unit, digits),
    format_lines("Count N", model$counts, format, digits),
    Tuples = if (any(is.finite(model$tuple_count))) {
      paste(format_number(model$tuple_count), "from a low-discrepancy sequence")
    },
    Domain = model$domain
  )
}

format_tail <- function(tail, unit, digits) {
  paste0(
    "generalised Pareto above ",
    format_values(tail$exceedances$threshold, unit, digits + 3), " (",
    format_percent(tail$mass), "), shape ", format_number(tail$shape, digits),
    ", scale ", format_values(tail$scale, get_duration_unit(unit), digits)
  )
}
