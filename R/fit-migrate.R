# Fits that earlier releases saved.

# The version of the layout of a fit. See CONTRIBUTING.md before changing it.
fit_format <- 2L

migrate_fit <- function(fit, name) {
  if (fit$format > fit_format) {
    abort("`", name, "` was saved by a later version of ukde. Update ukde.")
  }
  fit <- rename_fields(fit, model = "spec", estimate = "density")
  listing <- fit$spec$listing
  fit$spec$listing <- NULL
  fit$spec$enumeration <- if (identical(listing$kind, "sampled")) {
    list(sampled = listing[c("count", "seed")])
  } else {
    listing$kind
  }
  fit$spec$estimator <- "kernel"
  class(fit$spec) <- get_spec_class(fit$spec$data)
  class(fit)[class(fit) == "ukde_aggregate"] <- "ukde_ensemble"
  fit$format <- fit_format
  if (is_multivariate(fit) || !is.null(fit$joint)) fit <- migrate_estimate(fit)
  fit
}

# Format 1 describes ensembles and several variables as `parts`.
migrate_estimate <- function(fit) {
  field <- if (is_multivariate(fit)) "density" else "joint"
  joint <- fit[[field]]
  fit[[field]] <- NULL
  fit$estimate <- if (is.null(joint$ln_constant)) {
    list(kernels = lapply(unname(joint$parts), rename_fields, share = "weight"))
  } else {
    list(product = list(bw = fit$bw, log_normalizer = joint$ln_constant))
  }
  fit
}

# Each argument is `old_name = "new_name"`.
rename_fields <- function(fields, ...) {
  renames <- c(...)
  renamed <- names(fields) %in% names(renames)
  names(fields)[renamed] <- renames[names(fields)[renamed]]
  fields
}

# The attribute `selection` of an `hsel` from release 0.1.0, which has no `bw`.
migrate_selection <- function(selection) {
  if (is.list(selection)) rename_fields(selection, about = "metadata")
}
