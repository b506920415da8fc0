#' ukde: kernel density estimation for functions of several observations
#'
#' ukde estimates the distribution of `g(X1, ..., Xm)` from one sample: the
#' total of `m` insurance claims, the longest of `m` lifetimes, the distance
#' between two points. With `m = 1` it gives the ordinary density estimate, of
#' one to six variables. `vignette("ukde", "ukde")` is the introduction.
#'
#' @section What to call:
#' | To | Call |
#' |---|---|
#' | Estimate a density | [ukde()]; by group, [ukde_groups] |
#' | Choose a kernel bandwidth | [hsel()], [kernel_mix()] |
#' | Get densities, probabilities, quantiles and draws | [dukde()] |
#' | Get moments and tables | [summary.ukde()], [tidy.ukde()] |
#' | Find modes and regions | [find_modes()], [find_hdr()] |
#' | Get a marginal density | [get_marginal()] |
#' | Get a confidence band | [predict.ukde()] |
#' | Model aggregate loss | [define_count()], [apply_layer()], [risk()] |
#' | Combine kernel estimates | [boost_kde()], [bag_kde()], [stack_kde()] |
#' | Measure the error of an estimator | [amise()], [hsel_study()] |
#' | Plot a fit | [plot.ukde()], [plot.ukde_columns()], [autoplot.ukde()] |
#' | Add a ggplot2 layer | [geom_ukde()], [geom_ukde_2d()] |
#' | Draw violins | [geom_ukde_violin()] |
#'
#' @section Concepts:
#' * [ukde-adaptive]: the default estimator.
#' * [ukde-bandwidth]: the selectors of the kernel estimator.
#' * [ukde-g]: the function `g`.
#' * [ukde-ties]: point masses, and discrete and rounded data.
#' * [ukde-claims]: random counts, Pareto tails and censoring.
#' * [ukde-columns]: two to six variables.
#' * [ukde-databases]: data that do not fit in memory.
#' * [ukde-accuracy]: numerical tolerances, and limits on size.
#'
#' @section Conditions:
#' Warnings have the class `ukde_warning`. Errors have the class `ukde_error`,
#' and one of these:
#'
#' | Class | Cause |
#' |---|---|
#' | `ukde_bad_input` | An invalid argument, or data that cannot be fitted |
#' | `ukde_bad_g` | `g` failed, or did not return one finite number |
#' | `ukde_no_minimum` | A selector's criterion has no local minimum |
#' | `ukde_limit` | A stated limit on size, time or accuracy |
#' | `ukde_database` | A database query failed |
#' | `ukde_internal` | A bug in ukde, or a fit whose fields were edited |
#'
#' @section Seeds, threads and saved fits:
#' * Sampled subsets, resamples, importance sampling and draws take their seed
#'   from R, so [set.seed()] reproduces them. Nothing else uses or changes that
#'   seed.
#' * `options(ukde.threads = k)` sets the number of threads. The default is all
#'   cores, but at most `getOption("mc.cores")`, which is 1 on a worker of the
#'   future package, and at most two under `R CMD check`. Results do not depend
#'   on it.
#' * A long computation shows progress when R is interactive, and stops on
#'   Ctrl-C.
#' * Fits are plain lists. They can be saved with [saveRDS()] or sent to a
#'   worker, and later releases will read them.
#' @aliases NULL ukde-package
#' @keywords internal
"_PACKAGE"
