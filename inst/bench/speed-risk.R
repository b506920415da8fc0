# From data to risk figures, against actuar's methods at the coarsest step that
# keeps them within 1%.

source("inst/bench/helpers.R")
data("danishuni", package = "fitdistrplus")
losses <- danishuni$Loss
levels <- c(0.95, 0.99, 0.995)

ours <- function(m) {
  fit <- ukde(losses, sum, m, bw = 0)
  figures <- suppressWarnings(risk(fit, levels))
  c(figures$VaR, figures$TVaR)
}

peer <- function(m, method, step) {
  pmf <- discretize_losses(losses, step)
  total <- switch(method,
    convolution = actuar::aggregateDist(
      method,
      model.freq = c(double(m), 1), model.sev = pmf,
      x.scale = step
    ),
    recursive = actuar::aggregateDist(
      method,
      model.freq = "binomial", size = m, prob = 1 - 1e-9,
      model.sev = pmf, x.scale = step, maxit = 1e4
    )
  )
  unname(c(actuar::VaR(total, levels), actuar::CTE(total, levels)))
}

print_speed_header("From the Danish losses to risk figures, with replacement")
for (m in c(12, 50)) {
  reference <- compute_fft_risk(losses, levels, \(z) z^m, 2^20, 0.004)
  error <- function(job) {
    figures <- tryCatch(suppressWarnings(job()), error = function(e) Inf)
    max(abs(figures / reference - 1))
  }
  coarsest <- function(method) {
    steps <- c(8, 6, 4, 3, 2, 1.5, 1, 0.5)
    jobs <- lapply(steps, \(step) \() peer(m, method, step))
    Find(function(job) isTRUE(error(job) <= 0.01), jobs)
  }
  methods <- c("convolution", "recursive")
  peers <- lapply(methods, coarsest)
  names(peers) <- paste("`aggregateDist`,", methods)
  peers <- Filter(Negate(is.null), peers)
  errors <- vapply(c(\() ours(m), peers), error, 0)
  compare_timings(paste("Total of", m), \() ours(m), peers, errors = errors)
}
