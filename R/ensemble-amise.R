#' The mean integrated squared error of an estimate
#'
#' Splits the mean integrated squared error (MISE) into integrated variance and
#' integrated squared bias, for each boosting step. It gives the asymptotic
#' terms, as in Tables 1 to 4 of Siloko et al., and estimates of the terms at
#' the actual bandwidth. Compare fits by the latter.
#'
#' @section At the actual bandwidth:
#' `iv`, `isb` and `mise` come from a smoothed bootstrap. The estimator, with
#' its bandwidths held fixed, is applied to samples from a pilot density and
#' compared with that pilot. The pilot is a boosted estimate with 1.3 times the
#' plug-in bandwidth, and `isb` is corrected for its sampling noise. The
#' simulation neither uses nor changes R's random seed.
#' In simulations from known densities, `mise` is typically within 25% of the
#' truth; `iv` or `isb` is less precise where it is a small part of `mise`.
#'
#' An adaptive fit is its own pilot, and is refitted to each sample. Its `isb`
#' therefore omits any feature that the fit has smoothed away.
#'
#' @section Asymptotic terms:
#' As the bandwidth shrinks, M factors act as one kernel, whose Fourier
#' transform is k times the product over j = 2, ..., M of (j - k) / (j - 1).
#' Here k is the transform of one factor's kernel. `aiv` and `aisb` are those of
#' that kernel. Two factors cancel the leading term of the bias, so their `aisb`
#' is of order `bw^8`. With a third, the order is `bw^4` again.
#'
#' The integrated squared derivatives of the density are estimated from the
#' data. At a bandwidth as wide as the features of the density, `aisb` is too
#' large by orders of magnitude.
#'
#' @param fit A result of [boost_kde()], or of [ukde()] on data with `m = 1`.
#'   With point masses, the terms are for the density of the other values. Those
#'   of a kernel fit are for the estimate before reflection at `bounds`.
#' @return A data frame with a row for each step, and the columns
#'   * `step`, from 0, the plain estimate;
#'   * `bw`, or for several variables `bw_` and the name of each;
#'   * `aiv`, `aisb` and their sum `amise`, or `NA` for an adaptive fit;
#'   * `aiv_plain`, the asymptotic variance of a plain estimate at those
#'     bandwidths. That is the first term of the paper's equation (10). Its
#'     tables give that as the variance of boosting, which it understates;
#'   * `iv`, `isb` and their sum `mise`.
#' @inherit boost_kde references
#' @examples
#' amise(ukde(faithful$waiting, bw = "plugin"))
#'
#' # The paper's rule lowers the variance, and raises the bias by more.
#' amise(boost_kde(
#'   scale(faithful),
#'   steps = 2, bw = "multiplier", base = c(0.43105, 0.42301)
#' ))
#' @export
amise <- function(fit) {
  fit <- check_fit(fit)
  is_boosted <- inherits(fit, "ukde_boost")
  if (!is_boosted && inherits(fit, "ukde_ensemble")) {
    abort("`fit` must be plain or boosted, not bagged or stacked.")
  }
  if (!isTRUE(fit$spec$m == 1)) {
    abort("`fit` must have `m = 1`, not ", format(fit$spec$m), ".")
  }
  if (is.matrix(fit$bw)) {
    abort("`fit` must have a bandwidth for each variable, not a matrix.")
  }
  steps <- if (is_boosted) 0:fit$steps else 0L
  bw <- do.call(rbind, lapply(steps, function(step) {
    as.double(if (is_boosted) get_step_bandwidths(fit, step) else fit$bw)
  }))
  terms <- if (fit$spec$estimator == "kernel") {
    compute_kernel_terms(fit, bw)
  } else {
    with_seed(1, simulate_adaptive_terms(fit))
  }
  colnames(bw) <- if (ncol(bw) > 1) {
    paste0("bw_", get_variable_labels(fit$spec$data))
  } else {
    "bw"
  }
  data.frame(
    step = steps, bw, terms[c("aiv", "aisb")], amise = terms$aiv + terms$aisb,
    terms[c("aiv_plain", "iv", "isb")], mise = terms$iv + terms$isb,
    check.names = FALSE
  )
}

# `bw` has a row of bandwidths for each step.
compute_kernel_terms <- function(fit, bw) {
  data <- fit$spec$data
  if (!is.null(fit$spec$values)) data$x <- fit$spec$values
  data <- remove_atoms(data, fit$atoms)
  if (data$n < 2) abort("`fit` must have at least 2 values to smooth.")
  rows <- lapply(seq_len(nrow(bw)), function(factors) {
    list(factors = factors, kernel = fit$spec$kernel, bw = bw[factors, ])
  })
  plugin <- resolve_bandwidths(data, "plugin")
  # The roughness has the same pilot as in hsel(method = "amise").
  is_univariate <- count_variables(data) == 1
  plain <- if (is_univariate) resolve_bandwidths(data, "amise") else plugin
  query <- list(amise = list(
    plain = plain, plugin = plugin, rows = rows,
    cap = if (is.null(fit$boosting)) 1 else fit$boosting$cap
  ))
  do.call(rbind, lapply(ffi_query_ensemble(data, query), list2DF))
}

max_refit_size <- 1e7

# Refits samples from the continuous part of `fit`, and integrates by importance
# sampling from it.
simulate_adaptive_terms <- function(fit) {
  settings <- get_refit_settings(fit)
  fit$spec["unit"] <- list(NULL)
  fit$spec$data$units[] <- list(NULL)
  fraction <- 1 - sum(fit$atoms$mass)
  draw_continuous <- function(n) {
    x <- rukde(ceiling(n / fraction), fit)
    if (is.matrix(x)) x else x[!x %in% fit$atoms$value]
  }
  nodes <- draw_continuous(1000)
  pilot <- dukde(nodes, fit) / fraction
  replicate_count <- min(max(round(2e4 / settings$n), 5), 50)
  ratios <- replicate(replicate_count, dukde(nodes, ukde(
    draw_continuous(settings$n),
    adjust = settings$adjust, bounds = settings$bounds, atoms = FALSE
  )) / pilot)
  iv <- mean(pilot * apply(ratios, 1, stats::var))
  isb <- mean(pilot * (rowMeans(ratios) - 1)^2) - iv / replicate_count
  data.frame(
    aiv = NA_real_, aisb = NA_real_, aiv_plain = NA_real_, iv, isb = max(isb, 0)
  )
}

# The `bounds`, `adjust` and effective size `n` of an adaptive fit of data.
get_refit_settings <- function(fit) {
  leaf <- if (length(fit$spec$steps) == 1) fit$spec$steps[[1]]$leaf
  sample <- leaf$summary[["continuous"]]
  data <- fit$spec$data
  settings <- if (!is.null(fit$smoothing)) {
    weights <- if (is.null(data$weights)) 1 else data$weights
    counts <- if (is.null(data$counts)) rep(1, nrow(data$x)) else data$counts
    n <- sum(weights * counts)^2 / sum(weights^2 * counts) / fit$dispersion
    bounds <- lapply(asplit(fit$smoothing$bounds, 2), function(pair) {
      if (!anyNA(pair)) as.vector(pair)
    })
    list(bounds = bounds, adjust = fit$smoothing$adjust, n = n)
  } else if (!is.null(sample) && is.null(c(leaf$tail, data$censoring))) {
    c(leaf[c("bounds", "adjust")], n = sample$effective_size)
  } else {
    abort(
      "`fit` must be a kernel, boosted or adaptive estimate of continuous ",
      "data, with no Pareto tail, censoring or arithmetic."
    )
  }
  if (settings$n > max_refit_size) {
    abort(
      "An adaptive `fit` must have at most ", format_number(max_refit_size),
      " observations, not ", format_number(settings$n), ".",
      kind = "limit"
    )
  }
  settings
}
