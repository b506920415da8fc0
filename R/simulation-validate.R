# Validates the design of a study before any sample is drawn.

max_study_size <- 1e7
max_study_samples <- 1e6

check_sizes <- function(n, m) {
  if (!is.numeric(n) || !length(n) %in% 1:100) {
    abort("`n` must be 1 to 100 sample sizes, not ", describe_value(n), ".")
  }
  n <- vapply(as.double(n), check_integer, 0, "n", 2, max_study_size)
  if (min(n) <= m) {
    abort("Each `n` must be above `m`, ", m, ", but one is ", min(n), ".")
  }
  sort(unique(n))
}

check_reps <- function(reps, n) {
  reps <- check_integer(reps, "reps", 2, max_study_samples)
  if (reps * length(n) > max_study_samples) {
    abort(
      "`reps * length(n)` must be at most ", format_number(max_study_samples),
      ", not ", format_number(reps * length(n), 15), ".",
      kind = "limit"
    )
  }
  reps
}

# A list of each selector's `method` and `kernel`, named by its label. The
# adaptive estimator has no kernel.
check_selectors <- function(methods, kernel, metadata, n) {
  if (!is.character(methods) || !length(methods) %in% 1:50) {
    abort("`methods` must be 1 to 50 names, not ", describe_value(methods), ".")
  }
  labels <- names(methods)
  methods <- unname(vapply(methods, check_choice, "", "methods", bw_choices))
  named_indices <- which(nzchar(labels) & !is.na(labels))
  labels <- replace(methods, named_indices, labels[named_indices])
  if (anyDuplicated(labels)) {
    abort(
      "`methods` has ", quote_strings(labels[[anyDuplicated(labels)]]),
      " twice. To run a method with two kernels, give each its own name."
    )
  }
  selectors <- Map(function(method, kernel) {
    if (method == "adaptive") {
      return(list(method = method, kernel = NULL))
    }
    if (is.null(kernel)) kernel <- get_default_kernel(method)
    spec <- new_spec(list(n = n), check_kernel(kernel), method)
    spec[c("g", "m")] <- metadata[c("g", "m")]
    check_preconditions(spec)
    spec[c("method", "kernel")]
  }, methods, match_kernels(kernel, labels, methods))
  stats::setNames(selectors, labels)
}

# The kernel given for each selector, or NULL.
match_kernels <- function(kernel, labels, methods) {
  if (!is.list(kernel) || inherits(kernel, "kernel_mix")) {
    if (is.null(names(kernel)) || !is.character(kernel)) {
      return(rep(list(kernel), length(labels)))
    }
    kernel <- as.list(kernel)
  }
  keys <- names(kernel)
  is_method <- !keys %in% labels & tolower(keys) %in% methods
  keys[is_method] <- tolower(keys[is_method])
  has_kernel <- methods != "adaptive"
  is_valid <- keys %in% c(labels[has_kernel], methods[has_kernel]) &
    !duplicated(keys)
  if (sum(is_valid) < length(kernel)) {
    abort(
      "A list for `kernel` must be named by `methods` that have a kernel, ",
      "each at most once: ", quote_strings(labels[has_kernel]), "."
    )
  }
  indices <- match(ifelse(labels %in% keys, labels, methods), keys)
  unname(unclass(kernel)[indices])
}
