# From the raw Danish losses to VaR and TVaR of a year's total. An error is the
# largest relative error of the six figures, against an FFT with step 0.002.

source("inst/bench/helpers.R")
data("danishuni", package = "fitdistrplus")
losses <- danishuni$Loss
levels <- c(0.95, 0.99, 0.995)

compute_ukde_risk <- function(mean, ...) {
  total <- ukde(losses, sum, define_count("poisson", mean), ...)
  figures <- suppressWarnings(risk(total, levels))
  c(figures$VaR, figures$TVaR)
}

compute_panjer_risk <- function(step) {
  total <- actuar::aggregateDist(
    "recursive",
    model.freq = "poisson", lambda = 197, x.scale = step, maxit = 1e6,
    model.sev = discretize_losses(losses, step)
  )
  unname(c(actuar::VaR(total, levels), actuar::CTE(total, levels)))
}

compute_poisson_risk <- function(size, step) {
  compute_fft_risk(losses, levels, \(z) exp(197 * (z - 1)), size, step)
}

reference <- compute_poisson_risk(2^21, 0.002)
jobs <- list(
  "ukde, `bw = 0`" = \() compute_ukde_risk(197, bw = 0),
  "`aggregateDist`, step 0.1" = \() compute_panjer_risk(0.1),
  "`fft()`, 2^16 points" = \() compute_poisson_risk(2^16, 0.04),
  "ukde, default" = \() compute_ukde_risk(197)
)
seconds <- measure_seconds(jobs)
# The default fit smooths the losses, so the reference does not apply to it.
errors <- vapply(jobs[1:3], \(job) max(abs(job() / reference - 1)), 0)
errors <- c(sprintf("%.0e", errors), "")
print_table_header(
  "From the Danish losses to the risk of a Poisson(197) total",
  "Method", "Time", "Relative to `bw = 0`", "Error"
)
for (index in seq_along(jobs)) {
  print_table_row(
    names(jobs)[[index]], format_seconds(seconds[[index]]),
    signif(seconds[[index]] / seconds[[1]], 2), errors[[index]]
  )
}

print_table_header("The same by mean count", "Mean", "`bw = 0`", "Default")
for (mean in c(0.001, 3, 197, 1e5, 1e7)) {
  seconds <- measure_seconds(list(
    \() compute_ukde_risk(mean, bw = 0), \() compute_ukde_risk(mean)
  ))
  print_table_row(
    format(mean, scientific = FALSE, big.mark = ","),
    vapply(seconds, format_seconds, "")
  )
}
