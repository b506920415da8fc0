# Calls into Rust. src/rust/src/decode.rs says how R values map to Rust types.

#' @useDynLib ukde, .registration = TRUE
NULL

# Calls the entry point `routine` with `...` as the fields of its request. Rust
# returns failures as data, and they are raised here.
call_core <- function(routine, ...) {
  result <- .Call(dontCheck(routine), get_runtime_options(), list(...))
  if (is.object(result)) raise_failure(result$kind, result$detail)
  result
}

get_runtime_options <- function() {
  threads <- getOption("ukde.threads")
  if (!is.null(threads)) {
    threads <- check_integer(threads, "options(ukde.threads)", high = 1024)
  }
  # future sets `mc.cores` to 1 on its workers.
  cores <- getOption("mc.cores")
  max_threads <- if (!is.null(cores) && is_number(cores)) {
    floor(min(max(cores, 1), 1024))
  }
  list(threads = threads, max_threads = max_threads, progress = interactive())
}

raise_failure <- function(kind, detail) {
  if (kind == "condition") {
    # What R would have done had Rust not caught the condition.
    if (inherits(detail, "error")) stop(detail)
    signalCondition(detail)
    invokeRestart("abort")
  }
  abort(
    if (kind == "internal") "ukde failed internally, or the fit is damaged: ",
    detail,
    kind = kind
  )
}

# A seed for Rust's generator, drawn from R's.
draw_seed <- function() {
  sum(floor(stats::runif(2) * 2^26) * c(1, 2^26))
}

ffi_scan_values <- function(values) {
  call_core(wrap__scan_values, values = values)
}

# `query` is a variant of `Query` in src/rust/src/entry_points/density.rs.
ffi_query_density <- function(fit, query, points = double(), upper = FALSE,
                              source = NULL) {
  call_core(
    wrap__query_density,
    density = fit$density, query = query, points = points, upper = upper,
    source = source
  )
}

# `query` is a variant of `Query` in src/rust/src/entry_points/kernel.rs.
ffi_query_kernel <- function(spec, query) {
  call_core(wrap__query_kernel, spec = spec, query = query)
}
