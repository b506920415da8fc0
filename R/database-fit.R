#' Data in a database
#'
#' With a lazy dbplyr table as `data`, [ukde()] never collects the rows. The
#' database computes the histogram that an in-memory fit would use, and a few
#' thousand rows come back for each group. The result is the fit of the same
#' rows in memory, to within 1e-4 in the distribution function.
#'
#' The formula has one numeric response and any grouping terms. These, `weights`
#' and `counts` are columns or expressions that dbplyr can translate. Any `g`
#' and `m` work, with `bounds`, `atoms` and `adjust`, and `NULL`s follow
#' `na.rm`. Other values of `bw`, `pareto_threshold` and several variables need
#' the rows in memory.
#'
#' A fit sends two queries. It sends a third where a narrow cluster or a heap
#' holds over 0.5% of a group inside one bin, and more only if a tenth of the
#' group is still in one bin after that. The table must not change in between.
#' A query that fails raises an error of class `ukde_database`.
#'
#' The database needs window functions, `LOG`, `POWER` and `FLOOR`. SQLite,
#' DuckDB and Spark are tested.
#' @examples
#' if (requireNamespace("dbplyr") && requireNamespace("RSQLite")) {
#'   connection <- DBI::dbConnect(RSQLite::SQLite())
#'   flowers <- dplyr::copy_to(connection, iris)
#'   print(ukde(Sepal.Length ~ Species, data = flowers))
#'   DBI::dbDisconnect(connection)
#' }
#' @name ukde-databases
NULL

# `MAX_TABLE_LENGTH` in src/rust/core/src/data/sample.rs.
max_table_length <- 2048

# `prepare_groups()` for a lazy table.
prepare_lazy_groups <- function(terms, settings) {
  columns <- list_lazy_columns(terms, settings)
  keys <- lapply(unname(terms$groups), rlang::new_quosure, terms$env)
  if (length(keys) == 0) keys <- list(1L)
  by <- names(keys) <- paste0("ukde_key", seq_along(keys))
  atoms <- as.double(check_atoms(settings$atoms, NULL))
  rows <- catch_database_error(
    select_lazy_rows(settings$data, c(keys, columns), atoms)
  )
  groups <- collect_lazy_groups(rows, by, names(columns))
  labels <- if (length(terms$groups) == 0) by else names(terms$groups)
  groups <- check_lazy_groups(groups, by, labels, settings)
  bins <- collect_bins(bin_lazy_rows(rows, by, max_table_length))
  if (nrow(bins) == 0) abort("`data` has no values left to use.")
  histograms <- split(bins, factor(bins$part, groups$part))
  histograms <- refine_histograms(histograms, groups$part, rows, by)
  indexed <- index_groups(as.list(groups[by]))
  histograms <- histograms[unlist(indexed$rows)]
  list(
    keys = stats::setNames(indexed$keys, labels),
    fit_subset = function(indices, settings) {
      fit_histograms(histograms[indices], settings)
    }
  )
}

# The quosures of the response, and of any weights and counts.
list_lazy_columns <- function(terms, settings) {
  if (length(terms$response) != 1) {
    abort("With a lazy table as `data`, the formula needs exactly 1 response.")
  }
  if (settings$estimator != "adaptive" || !is.null(settings$pareto_threshold)) {
    abort(
      "A lazy table as `data` needs `bw = \"adaptive\"` and no ",
      "`pareto_threshold`. For other estimators, `collect()` the rows first."
    )
  }
  quote_column <- function(name) {
    value <- settings[[name]]
    if (!is.null(value) && !is.language(value)) {
      abort("`", name, "` must be a column of the lazy table `data`.")
    }
    if (!is.null(value)) rlang::new_quosure(value, settings$env)
  }
  Filter(Negate(is.null), list(
    ukde_response = rlang::new_quosure(terms$response[[1]], terms$env),
    ukde_weights = quote_column("weights"), ukde_counts = quote_column("counts")
  ))
}

catch_database_error <- function(code) {
  tryCatch(code, error = function(error) {
    rethrow_timeout(error)
    abort(
      "The query of `data` failed: ", conditionMessage(error),
      kind = "database"
    )
  })
}

collect_rows <- function(query) {
  # As nested subqueries, the steps would overflow the stack of SQLite's parser.
  catch_database_error(as.data.frame(dplyr::collect(query, cte = TRUE)))
}

collect_lazy_groups <- function(rows, by, column_names) {
  checks <- unlist(lapply(column_names, build_check_aggregates))
  collect_rows(utils::head(summarize_parts(rows, by, checks), max_groups + 1))
}

# Applies the checks of `check_data()`. Returns the groups that have a key.
check_lazy_groups <- function(groups, by, key_labels, settings) {
  if (nrow(groups) == 0) abort("`data` has no rows.")
  if (nrow(groups) > max_groups) {
    abort(
      "The formula `x` defines more than ", format_number(max_groups),
      " groups.",
      kind = "limit"
    )
  }
  drop_missing <- check_flag(settings$na.rm, "na.rm")
  check_complete <- function(is_complete, name) {
    if (!drop_missing && !is_complete) {
      abort(
        "`", name, "` has missing values. ",
        "Use `na.rm = TRUE` to leave those rows out."
      )
    }
  }
  for (name in c("response", "weights", "counts")) {
    get_column <- function(suffix) groups[[paste0("ukde_", name, "_", suffix)]]
    if (is.null(get_column("low"))) next
    is_weight <- name != "response"
    label <- if (is_weight) name else settings$variable
    check_complete(all(is.na(get_column("missing"))), label)
    check_lazy_range(get_column("low"), get_column("high"), label, is_weight)
  }
  if (any(groups$ukde_counts_fraction > 0, na.rm = TRUE)) {
    abort("`counts` must be whole numbers. For other values, use `weights`.")
  }
  Map(check_complete, !vapply(groups[by], anyNA, NA), key_labels)
  groups[stats::complete.cases(groups[by]), ]
}

# `low` and `high` are each group's extremes of the column `name`.
check_lazy_range <- function(low, high, name, is_weight) {
  extremes <- unlist(lapply(list(low, high), function(value) {
    if (is.logical(value) && all(is.na(value))) value <- as.double(value)
    if (!is.numeric(value)) abort_type(value, paste0("`", name, "`"))
    as.double(value)
  }))
  if (any(is.nan(extremes) | is.infinite(extremes))) {
    abort("`", name, "` has infinite or NaN values.")
  }
  if (is_weight && any(extremes < 0, na.rm = TRUE)) {
    abort("`", name, "` has negative values.")
  }
  largest <- max(extremes, 0, na.rm = TRUE)
  if (is_weight && largest > 0 && abs(log10(largest)) > 100) {
    abort(
      "The largest of `", name, "` must lie between 1e-100 and 1e100.",
      kind = "limit"
    )
  }
}

# A data frame of `part`, `side` and the fields of `Bin`, in order of value.
collect_bins <- function(query) {
  bins <- list2DF(lapply(collect_rows(query), as.double))
  bins$mean <- pmin(pmax(bins$total / bins$weight, bins$low), bins$high)
  bins[order(bins$part, bins$low), ]
}

# The loop of `Histogram::new()`, with one query for all groups in each turn.
refine_histograms <- function(histograms, parts, rows, by, refinement = 0) {
  ranges <- do.call(rbind, Map(list_unresolved, histograms, parts, refinement))
  if (is.null(ranges)) {
    return(histograms)
  }
  refined <- collect_bins(bin_lazy_ranges(rows, by, ranges))
  histograms <- Map(function(bins, part) {
    own <- which(ranges$part == part)
    is_replaced <- bins$side < 4 &
      findInterval(bins$low, t(ranges[own, c("low", "high")])) %% 2 == 1
    bins <- rbind(bins[!is_replaced, ], refined[refined$part %in% own, ])
    bins[order(bins$low), ]
  }, histograms, parts)
  refine_histograms(histograms, parts, rows, by, refinement + 1)
}

# The ranges that `bin_lazy_ranges()` takes, or NULL. They end between bins, so
# that no value depends on how the database parses a number.
list_unresolved <- function(bins, part, refinement) {
  bins <- bins[bins$side < 4, ]
  runs <- ffi_query_histogram(bins, list(unresolved = refinement))
  if (length(runs$first) == 0) {
    return(NULL)
  }
  width <- max(bins$high) - min(bins$low)
  below <- c(min(bins$low) - width, bins$high)[runs$first]
  above <- c(bins$low, max(bins$high) + width)[runs$last + 1]
  data.frame(
    part = part, coarsening = runs$coarsening,
    low = bins$low[runs$first] - (bins$low[runs$first] - below) / 3,
    high = bins$high[runs$last] + (above - bins$high[runs$last]) / 3
  )
}

# The fit of the union of the groups that have these `histograms`.
fit_histograms <- function(histograms, settings) {
  bins <- do.call(rbind, unname(histograms))
  if (nrow(bins) == 0) abort("`x` has no values left to use.")
  is_weighted <- !is.null(settings$weights)
  is_table <- all(bins$low == bins$high & (!is_weighted | bins$count == 1))
  # The bins of several groups overlap. Their means serve to find point masses.
  if (is_table || length(histograms) > 1 || settings$estimator == "exact") {
    settings[c("weights", "counts")] <- list(
      if (is_weighted) bins$weight / bins$count, bins$count
    )
    return(fit_input(bins$mean, settings))
  }
  summary <- ffi_query_histogram(bins, list(summary = list(
    atoms = check_atoms(settings$atoms, NULL), has_weights = is_weighted
  )))
  data <- list(
    n = sum(bins$count), units = list(NULL), names = settings$variable,
    label = settings$variable, weighted = is_weighted
  )
  fit_summary(summary, data, settings)
}

# `query` is a variant of `Query` in src/rust/src/entry_points/histogram.rs.
ffi_query_histogram <- function(bins, query) {
  call_core(wrap__query_histogram, bins = as.list(bins), query = query)
}
