#' Compare estimators and bandwidth selectors by simulation
#'
#' Draws `reps` samples of each size, applies every method to the same samples,
#' and summarises the bandwidths and the errors of the estimates.
#' `vignette("simulation", "ukde")` uses it for Mugdadi and Ahmad's tables.
#'
#' @section The true density:
#' For a named population the true density is known for one observation, sums,
#' means, maxima, minima, and medians with odd `m`. For any other `g`, give the
#' population as a list with its `density`. Without one, `target`, `bias`,
#' `mse`, `ise` and `ise_se` are `NA`.
#'
#' `target` is Mugdadi and Ahmad's (1.3): the bandwidth that minimises the AMISE
#' of `choose(n, m)` independent values, for the method's own kernel. For
#' `m > 1` it is well below the best bandwidth, so judge methods by `ise`. Its
#' roughness, the integral of the squared second derivative of the density, is
#' taken where the density is positive, which ignores a jump or corner at the
#' edge. If that integral is zero or infinite, `target`, `bias` and `mse` are
#' `NA`. The printout says why a column is `NA`.
#'
#' @section Parallel execution:
#' With future.apply installed, the samples are distributed over the workers of
#' your `future::plan()`, which need ukde installed. Each sample has its own
#' seed, drawn from R's, so [set.seed()] gives the same numbers on any plan.
#'
#' @param population String: `"normal"`, `"exponential"` or `"cauchy"`, each in
#'   its standard form. Or a function of `n` that draws `n` values. Or a list of
#'   such a `sampler` and, optionally, `density`: the true density of the value
#'   of `g`, as a vectorised function.
#' @param n Vector of up to 100 whole numbers, each above `m` and at most 1e7:
#'   the sample sizes.
#' @inheritParams hsel
#' @param methods Character vector of up to 50 methods of [hsel()], or
#'   `"adaptive"` for the default estimator of [ukde()]. Names, if any, label
#'   the methods, so that one can run with several kernels.
#' @param kernel String or [kernel_mix()] for all the selectors, or a list of
#'   them named by method or label. A selector without one uses the default of
#'   [hsel()].
#' @param reps Whole number of samples of each size, at least 2. A study has at
#'   most 1e6 samples in all.
#' @return A data frame of class `hsel_study`, with a row for each `n` and
#'   `method`, and the columns
#'   * `target`: the bandwidth (1.3) at the true density;
#'   * `mean`, `bias`, `variance`, `mse`: of the chosen bandwidths, with the
#'     bias and mean squared error taken against `target`;
#'   * `ise`, `ise_se`: the mean integrated squared error of the estimates, and
#'     its standard error;
#'   * `no_minimum`: the number of samples in which the method's criterion had
#'     no minimum. The other columns omit those samples.
#'
#'   For `"adaptive"`, `mean` and `variance` describe the equivalent bandwidth
#'   `fit$bw`, and `target`, `bias` and `mse` are `NA`.
#' @seealso [plot.hsel_study()]
#' @inherit hsel references
#' @examples
#' set.seed(1)
#' study <- hsel_study("normal", n = c(25, 50), g = sum, m = 2, reps = 20)
#' study
#' plot(study)
#'
#' # Your own population; one selector with two kernels, and the default.
#' claims <- list(
#'   sampler = function(n) rgamma(n, shape = 2),
#'   density = function(t) dgamma(t, shape = 6)
#' )
#' hsel_study(
#'   claims, n = 30, g = sum, m = 3, reps = 10,
#'   methods = c(gaussian = "plugin", uniform = "plugin", "adaptive"),
#'   kernel = list(uniform = "rectangular")
#' )
#' @export
hsel_study <- function(population = "normal", n = c(25, 50), g = sum, m = 1,
                       methods = c("plugin", "lscv", "contrast"),
                       kernel = NULL, reps = 100, ...) {
  check_no_dots(...)
  label <- get_g_label(substitute(g))
  if (!missing(g)) {
    if (is.numeric(g)) abort("`g` must be a function. Give the sizes as c().")
    g <- check_g(g, parent.frame(), "hsel_study", "methods")
    if (missing(m)) m <- infer_m(g)
  }
  m <- check_integer(m, "m", high = max_study_size - 1)
  n <- check_sizes(n, m)
  reps <- check_reps(reps, n)
  metadata <- list(
    g = identify_builtin(g, m), label = label, m = m, columns = 1, reps = reps
  )
  selectors <- check_selectors(methods, kernel, metadata, min(n))
  population <- check_population(population, metadata)
  metadata$population <- population$name

  # Sizes alternate to balance the load between batches.
  sizes <- rep(n, times = reps)
  seeds <- draw_seeds(length(sizes) + 1)
  truth <- with_seed(seeds[[1]], tabulate_truth(population, g, m))
  trials <- run_trials(sizes, seeds[-1], population, g, m, selectors, truth)
  metadata$note <- explain_missing_values(truth)
  structure(
    summarise_trials(trials, sizes, selectors, truth, m),
    class = c("hsel_study", "data.frame"), metadata = metadata
  )
}

summarise_trials <- function(trials, sizes, selectors, truth, m) {
  n <- unique(sizes)
  rows <- lapply(seq_along(selectors), function(j) {
    bw <- vapply(trials, `[`, 0, "bw", j)
    ise <- vapply(trials, `[`, 0, "ise", j)
    targets <- compute_amise_bandwidth(
      truth, selectors[[j]]$kernel, lchoose(n, m)
    )
    cells <- Map(function(size, target) {
      summarise_cell(bw[sizes == size], ise[sizes == size], target)
    }, n, targets)
    data.frame(n = n, method = names(selectors)[[j]], do.call(rbind, cells))
  })
  rows <- do.call(rbind, rows)
  rows <- rows[order(rows$n), ]
  row.names(rows) <- NULL
  rows
}

summarise_cell <- function(bw, ise, target) {
  has_failed <- is.na(bw)
  bw <- bw[!has_failed]
  ise <- ise[!has_failed]
  compute_mean <- function(values) if (length(bw)) mean(values) else NA_real_
  c(
    target = target, mean = compute_mean(bw), bias = compute_mean(bw) - target,
    variance = stats::var(bw), mse = compute_mean((bw - target)^2),
    ise = compute_mean(ise), ise_se = stats::sd(ise) / sqrt(length(ise)),
    no_minimum = sum(has_failed)
  )
}

explain_missing_values <- function(truth) {
  if (is.null(truth)) {
    paste(
      "target, bias, mse and ise are NA: the true density is not known.",
      "Give `population` as a list of `sampler` and `density`."
    )
  } else if (is.na(truth$roughness)) {
    paste(
      "target, bias and mse are NA: the integral of the true density's",
      "squared second derivative is zero or infinite, so no bandwidth",
      "minimises the AMISE."
    )
  }
}
