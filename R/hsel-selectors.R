# The bandwidth selectors, and where each applies.

method_titles <- c(
  plugin = "estimated MISE",
  lscv = "least-squares cross-validation",
  ucv = "cross-validation on disjoint subsets",
  contrast = "kernel contrast",
  amise = "estimated AMISE",
  normal = "MISE for normal data",
  sj = "Sheather-Jones",
  bcv = "biased cross-validation",
  scv = "smoothed cross-validation",
  rootn = "root-n plug-in",
  nrd0 = "Silverman's rule of thumb",
  nrd = "Scott's rule of thumb"
)

check_method <- function(method, name) {
  check_choice(method, name, names(method_titles))
}

get_default_kernel <- function(method) {
  if (identical(method, "contrast")) kernel_mix(scale = 1:2) else "gaussian"
}

check_preconditions <- function(spec) {
  if (spec$data$n < 2) {
    abort(
      "`x` has 1 value, and choosing a bandwidth needs at least 2. ",
      "Give `bw` as a number."
    )
  }
  requirement <- if (spec$method != "plugin") find_failed_precondition(spec)
  if (!is.null(requirement)) {
    abort(
      "The `method` ", quote_strings(spec$method), " needs ", requirement,
      ". The default, \"plugin\", works here."
    )
  }
}
