# The dbplyr queries that compute a `Histogram` in a database. They follow
# src/rust/core/src/data/histogram.rs, and give the same bins.

# Applies the dplyr `verb` to a list of expressions.
apply_verb <- function(table, verb, expressions) {
  verb(table, !!!as.list(expressions))
}

add_lazy_columns <- function(table, ...) {
  apply_verb(table, dplyr::mutate, c(...))
}

aggregate_rows <- function(table, by, expressions) {
  table <- apply_verb(table, dplyr::group_by, lapply(by, as.name))
  dplyr::summarise(table, !!!as.list(expressions), .groups = "drop")
}

# dbplyr would write only 15 digits.
quote_double <- function(value) dbplyr::sql(sprintf("(%.17e)", value))

build_range_test <- function(low, high, x = quote(x)) {
  bquote(.(x) >= .(quote_double(low)) & .(x) <= .(quote_double(high)))
}

# The columns of the quosures `inputs`, whose names start with "ukde_" so that
# they mask no column that a later one reads. `x` is added as the response of
# the rows that count, with its `weight` and `count`, and `is_named` marks the
# values in `atoms`.
select_lazy_rows <- function(table, inputs, atoms) {
  table <- dplyr::ungroup(dplyr::arrange(table))
  convert <- function(name) {
    call("as.numeric", if (name %in% names(inputs)) as.name(name) else 1L)
  }
  weight <- convert("ukde_weights")
  count <- convert("ukde_counts")
  x <- convert("ukde_response")
  margins <- 4e-15 * abs(atoms)
  tests <- Map(build_range_test, atoms - margins, atoms + margins, list(x))
  is_named <- Reduce(function(a, b) call("|", a, b), tests, quote(0L == 1L))
  add_lazy_columns(
    apply_verb(table, dplyr::transmute, inputs),
    x = bquote(case_when(.(weight) > 0 & .(count) > 0 ~ .(x))),
    weight = weight, count = count,
    is_named = bquote(case_when(.(is_named) ~ 1L, TRUE ~ 0L))
  )
}

# The columns that binning reads.
select_binned_columns <- function(rows, by) {
  dplyr::select(rows, dplyr::all_of(c(by, "x", "weight", "count", "is_named")))
}

# A row of `aggregates` for each combination of the columns `by`, numbered by
# `part`. dbplyr 2.3 cannot number the rows of a summary with no aggregate.
summarize_parts <- function(rows, by, aggregates = expression(size = n())) {
  parts <- aggregate_rows(rows, by, aggregates)
  parts <- apply_verb(parts, dbplyr::window_order, lapply(by, as.name))
  dbplyr::window_order(add_lazy_columns(parts, expression(part = row_number())))
}

# Each part's size and the anchors of its bins, without its named point masses.
compute_anchors <- function(rows, by) {
  rows <- add_lazy_columns(rows, expression(x = case_when(is_named == 0L ~ x)))
  parts <- summarize_parts(rows, by, expression(
    low = min(x, na.rm = TRUE), high = max(x, na.rm = TRUE),
    average = sum(weight * count * x, na.rm = TRUE) /
      sum(weight * count + 0 * x, na.rm = TRUE),
    size = sum(count + 0 * x, na.rm = TRUE)
  ))
  add_lazy_columns(parts, expression(
    center = case_when(low < 0 & high > 0 ~ 0, TRUE ~ average)
  ))
}

# The aggregates from which `check_lazy_groups()` validates the column `name`.
build_check_aggregates <- function(name) {
  column <- as.name(name)
  aggregates <- list(
    missing = bquote(max(case_when(is.na(.(column)) ~ 1L), na.rm = TRUE)),
    low = bquote(min(.(column), na.rm = TRUE)),
    high = bquote(max(.(column), na.rm = TRUE)),
    fraction = if (name == "ukde_counts") {
      quote(max(count - floor(count), na.rm = TRUE))
    }
  )
  unlist(stats::setNames(aggregates, paste0(name, "_", names(aggregates))))
}

# The piecewise linear base-2 logarithm that the bits of a float are, plus 1. An
# exponent that rounding error puts off by 1 at a power of 2 gives the same sum.
build_float_logarithm <- function(value) {
  bquote(exponent + .(value) / 2^exponent)
}

build_exponent <- function(value) bquote(floor(log(.(value)) / log(2)))

bin_aggregates <- expression(
  bin_low = min(x, na.rm = TRUE), bin_high = max(x, na.rm = TRUE),
  bin_sum = sum(weight * count * x, na.rm = TRUE),
  bin_weight = sum(weight * count, na.rm = TRUE),
  bin_count = sum(count, na.rm = TRUE),
  bin_squares = sum(weight * weight * count, na.rm = TRUE)
)

merge_aggregates <- expression(
  low = min(bin_low, na.rm = TRUE), high = max(bin_high, na.rm = TRUE),
  total = sum(bin_sum, na.rm = TRUE), weight = sum(bin_weight, na.rm = TRUE),
  count = sum(bin_count, na.rm = TRUE),
  squared_weight = sum(bin_squares, na.rm = TRUE)
)

# The bins of each part of `rows`. Side 4 has a bin for each value: it holds the
# named point masses, and the parts with up to `max_table_length` observations.
# `coarsening` is an expression in `part` for the number of bins to join.
bin_lazy_rows <- function(rows, by, max_table_length, coarsening = 1) {
  rows <- select_binned_columns(rows, by)
  rows <- dplyr::inner_join(rows, compute_anchors(rows, by), by = by)
  rows <- add_lazy_columns(
    apply_verb(rows, dplyr::filter, expression(!is.na(x))),
    side = bquote(case_when(
      is_named == 1L | size <= .(max_table_length) ~ 4L,
      x >= center + 0.5 * (high - center) ~ 3L, x >= center ~ 2L,
      x >= low + 0.5 * (center - low) ~ 1L, TRUE ~ 0L
    )),
    ratio = quote(case_when(
      side == 0L ~ (x - low) / (0.5 * (center - low) + 1e-300),
      side == 1L ~ (center - x) / (0.5 * (center - low) + 1e-300),
      side == 2L ~ (x - center) / (0.5 * (high - center) + 1e-300),
      side == 3L ~ (high - x) / (0.5 * (high - center) + 1e-300)
    )),
    exponent = bquote(
      case_when(ratio > .(2^-252) ~ .(build_exponent(quote(ratio))))
    ),
    depth = bquote(case_when(
      side == 4L ~ x, is.na(exponent) ~ 32767,
      TRUE ~ floor(640 - 128 * (.(build_float_logarithm(quote(ratio)))))
    ))
  )
  # The second logarithm is taken of a few thousand bins, not of every row.
  bins <- add_lazy_columns(
    aggregate_rows(rows, c("part", "side", "depth"), bin_aggregates),
    exponent = bquote(case_when(side < 4L ~ .(build_exponent(quote(depth))))),
    bin_index = bquote(case_when(
      side == 4L ~ depth,
      TRUE ~ floor(
        512 * (.(build_float_logarithm(quote(depth)))) / .(coarsening)
      )
    ))
  )
  aggregate_rows(bins, c("part", "side", "bin_index"), merge_aggregates)
}

# The bins of the rows in each of `ranges`, a data frame of `part`, `low`,
# `high` and `coarsening`. The result's `part` is the row number in `ranges`.
bin_lazy_ranges <- function(rows, by, ranges) {
  rows <- select_binned_columns(rows, by)
  indices <- seq_len(nrow(ranges))
  cases <- lapply(indices, function(i) {
    test <- build_range_test(ranges$low[[i]], ranges$high[[i]])
    bquote(part == .(ranges$part[[i]]) & .(test) ~ .(i))
  })
  rows <- add_lazy_columns(
    dplyr::inner_join(rows, summarize_parts(rows, by), by = by),
    range_index = as.call(c(quote(case_when), cases))
  )
  rows <- apply_verb(
    rows, dplyr::filter, expression(!is.na(range_index), is_named == 0L)
  )
  factors <- Map(
    function(i, factor) bquote(part == .(i) ~ .(factor)),
    indices, ranges$coarsening
  )
  bin_lazy_rows(rows, "range_index", 0, as.call(c(quote(case_when), factors)))
}
