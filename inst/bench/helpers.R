# Shared by the benchmark scripts.

library(ukde)

fit_kde <- function(...) ukde(..., bw = "plugin")

# The median seconds that each function takes. Calls are interleaved, so that a
# busy machine slows all alike.
measure_seconds <- function(jobs, budget = 0.4) {
  once <- function(job, times = 1) {
    start <- bench::hires_time()
    for (i in seq_len(times)) job()
    as.double(bench::hires_time() - start) / times
  }
  first <- vapply(jobs, once, 0)
  first <- ifelse(first < budget, vapply(jobs[], once, 0), first)
  rounds <- max(3, min(15, floor(budget / max(first))))
  times <- pmax(1, floor(budget / 15 / first))
  runs <- replicate(rounds, mapply(once, jobs, times))
  apply(matrix(runs, length(jobs), dimnames = list(names(jobs))), 1, median)
}

format_seconds <- function(time) {
  short <- time < 1
  paste(signif(if (short) 1e3 * time else time, 2), if (short) "ms" else "s")
}

# Prints one row of a Markdown table: ukde against the fastest of `peers`, a
# named list of functions. `errors` gives their errors as fractions of the peak,
# ukde's first and then the peers' in order.
compare_timings <- function(job, ours, peers, errors = NULL) {
  quiet <- function(f) function() suppressWarnings(f())
  time <- measure_seconds(c(list(ukde = ours), lapply(peers, quiet)))
  fastest <- which.min(time[-1])
  ratio <- time[-1][[fastest]] / time[[1]]
  error <- function(i) if (is.null(errors)) "" else sprintf("%.0e", errors[[i]])
  print_table_row(
    job, format_seconds(time[[1]]), names(peers)[[fastest]],
    format_seconds(time[-1][[fastest]]), paste0(signif(ratio, 2), "x"),
    error(1), error(fastest + 1)
  )
}

print_table_row <- function(...) {
  cat("|", paste(c(...), collapse = " | "), "|\n")
}

print_table_header <- function(title, ...) {
  cat("\n### ", title, "\n\n", sep = "")
  print_table_row(...)
  print_table_row(rep("---", ...length()))
}

print_speed_header <- function(title) {
  print_table_header(
    title, "Job", "ukde", "Fastest peer", "Its time", "Ratio", "ukde's error",
    "Its error"
  )
}

# Marron and Wand's (1992) normal mixtures 1 to 10.
marron_wand <- local({
  mixture <- function(weight, mean, sd) data.frame(weight, mean, sd)
  skew <- (2 / 3)^(0:7)
  list(
    mixture(1, 0, 1),
    mixture(c(1, 1, 3) / 5, c(0, 1 / 2, 13 / 12), c(1, 2 / 3, 5 / 9)),
    mixture(1 / 8, 3 * (skew - 1), skew),
    mixture(c(2, 1) / 3, 0, c(1, 0.1)),
    mixture(c(0.1, 0.9), 0, c(1, 0.1)),
    mixture(0.5, c(-1, 1), 2 / 3),
    mixture(0.5, c(-1.5, 1.5), 0.5),
    mixture(c(3, 1) / 4, c(0, 1.5), c(1, 1 / 3)),
    mixture(c(9, 9, 2) / 20, c(-1.2, 1.2, 0), c(0.6, 0.6, 0.25)),
    mixture(c(0.5, rep(0.1, 5)), c(0, 0:4 / 2 - 1), c(1, rep(0.1, 5)))
  )
})

draw_mixture <- function(n, mixture) {
  part <- sample.int(nrow(mixture), n, TRUE, mixture$weight)
  rnorm(n, mixture$mean[part], mixture$sd[part])
}

evaluate_mixture <- function(x, mixture) {
  part <- function(weight, mean, sd) weight * dnorm(x, mean, sd)
  Reduce(`+`, Map(part, mixture$weight, mixture$mean, mixture$sd))
}

# The integrated squared error of a fit, from the true density on an even grid.
compute_ise <- function(fit, grid, truth) {
  sum((dukde(grid, fit) - truth)^2) * (grid[[2]] - grid[[1]])
}

compute_geometric_mean <- function(x) exp(mean(log(x)))

# Each loss is split between the two nearest steps, which keeps the mean.
discretize_losses <- function(losses, step) {
  cell <- floor(losses / step)
  upper <- losses / step - cell
  mass <- double(max(cell) + 2)
  sums <- rowsum(c(1 - upper, upper), c(cell, cell + 1))
  mass[as.integer(rownames(sums)) + 1] <- sums / length(losses)
  mass
}

# VaR and TVaR of a total whose count has the generating function `pgf`.
compute_fft_risk <- function(losses, levels, pgf, size, step) {
  pmf <- discretize_losses(losses, step)
  spectrum <- pgf(fft(c(pmf, double(size - length(pmf)))))
  pmf <- Re(fft(spectrum, inverse = TRUE)) / size
  totals <- step * (seq_len(size) - 1)
  cdf <- cumsum(pmf)
  var <- totals[vapply(levels, \(p) which.max(cdf >= p), 0L)]
  stop_loss <- vapply(var, \(t) sum(pmax(totals - t, 0) * pmf), 0)
  c(var, var + stop_loss / (1 - levels))
}
