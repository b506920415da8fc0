# What the argument `g` is, and on which tuples it is evaluated.

max_subsets <- 1e7
# The maximum number of values in all enumerated tuples together.
max_tuple_values <- 2.5e7

# `g` as a function. `setting` names the argument that a number or a method
# name in g's place was probably meant for.
check_g <- function(g, env, caller, setting) {
  if (is.function(g)) {
    return(g)
  }
  is_name <- is_string(g) && nchar(g, "bytes") %in% 1:256
  if (is.numeric(g) || is_name && tolower(g) %in% bw_choices) {
    abort_positional(g, caller, setting)
  }
  if (caller == "ukde" && inherits(g, c("data.frame", "tbl", "formula"))) {
    abort(
      "The second argument is `g`, a function. Did you mean ",
      "`ukde(formula, data = ...)`?"
    )
  }
  match <- if (is_name) get0(g, env, mode = "function")
  if (is.null(match)) {
    abort(
      "`g` must be a function or the name of one, not ", describe_value(g), "."
    )
  }
  match
}

abort_positional <- function(g, caller, setting) {
  if (is.numeric(g) && setting == "method") setting <- "m"
  value <- if (length(g) == 1 && !is.object(g)) describe_value(g) else "..."
  is_variable <- length(g) > max_columns && !inherits(g, "hsel")
  abort(
    "The second argument is `g`, a function. Did you mean `", caller, "(",
    if (is_variable) "cbind(x, y)" else paste0("x, ", setting, " = ", value),
    ")`?"
  )
}

get_g_label <- function(expression) {
  if (is.name(expression) || is.character(expression)) {
    return(as.character(expression)[[1]])
  }
  "g"
}

# The number of g's arguments that have no default.
count_required_arguments <- function(g) {
  template <- if (is.primitive(g)) args(g) else g
  arguments <- if (!is.null(template)) formals(template)
  required <- vapply(arguments, identical, NA, formals(identity)$x)
  sum(required[names(arguments) != "..."])
}

infer_m <- function(g) {
  m <- count_required_arguments(g)
  if (m >= 2) {
    return(m)
  }
  if (!is_elementwise(g)) {
    abort(
      "`m` is required with this `g`: it is the number of observations that ",
      "`g` combines. For example, `m = 2`."
    )
  }
  1
}

# A transformation such as `log` maps an empty vector to an empty vector, and a
# statistic such as `sum` does not.
is_elementwise <- function(g) {
  result <- tryCatch(suppressWarnings(g(double())), error = rethrow_timeout)
  is.numeric(result) && length(result) == 0
}

# The name of the built-in that `g` is, by identity, or "function".
identify_builtin <- function(g, m) {
  if (identical(g, sum)) {
    return("sum")
  }
  builtins <- list(
    mean = mean, max = max, min = min, prod = prod, median = stats::median,
    var = stats::var, sd = stats::sd
  )
  if (identical(m, 2)) builtins <- c(builtins, sum = `+`, prod = `*`)
  for (i in seq_along(builtins)) {
    if (identical(g, builtins[[i]])) {
      return(names(builtins)[[i]])
    }
  }
  "function"
}

# Adds g's unit to `spec` and, if g has no fast path, its enumeration.
apply_g <- function(spec, g, subsets) {
  if (spec$g == "function") {
    return(apply_user_g(spec, g, subsets))
  }
  if (spec$m == 1) {
    if (spec$g %in% c("var", "sd")) {
      abort("`m` must be at least 2 for `g = ", spec$g, "`.")
    }
    return(spec)
  }
  if (!is.null(spec$unit)) spec$unit <- get_builtin_unit(spec$g, spec$unit)
  is_enumerated <- spec$g %in% c("prod", "var", "sd") ||
    spec$g == "median" && spec$m %% 2 == 0
  if (is_enumerated) {
    spec$enumeration <- plan_enumeration(spec, subsets, "increasing")
  }
  spec
}

get_builtin_unit <- function(name, unit) {
  is_duration <- identical(unit$class, "difftime")
  if (name %in% c("prod", "var") || name == "sum" && !is_duration) {
    abort(
      "`g = ", name, "` has no meaning for `x` of class ", unit$class[[1]],
      ". Use `mean`, or convert `x` to numbers."
    )
  }
  if (name == "sd") get_duration_unit(unit) else unit
}

# Every tuple in the order `kind`. If there are more than `subsets`, every tuple
# of distinct values, and if there are too many of those, a sample.
plan_enumeration <- function(spec, subsets, kind) {
  max_count <- min(subsets, floor(max_tuple_values / spec$m))
  if (max_count < 100) {
    abort(
      "`m` must be at most 250,000 for a `g` that has no fast path.",
      kind = "limit"
    )
  }
  ln_orders <- if (kind == "all_orders") lfactorial(spec$m) else 0
  if (count_log_tuples(spec) + ln_orders <= log(max_count + 0.5)) {
    return(kind)
  }
  # Only a built-in g is known to be symmetric, and "ucv" needs observations.
  is_symmetric <- kind == "increasing"
  has_few_tuples <- function(x) {
    distinct <- length(unique(x))
    m <- spec$m
    count <- if (is_symmetric) choose(distinct + m - 1, m) else distinct^m
    count <= max_count
  }
  if (!identical(spec$method, "ucv") &&
    has_few_tuples(utils::head(spec$data$x, 1e4)) &&
    has_few_tuples(spec$data$x)) {
    return(if (is_symmetric) "value_multisets" else "value_tuples")
  }
  list(sampled = list(count = max_count, seed = draw_seed()))
}

count_log_tuples <- function(spec) {
  n <- spec$data$n
  if (spec$replace) spec$m * log(n) else lchoose(n, spec$m)
}
