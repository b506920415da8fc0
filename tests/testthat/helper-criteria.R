# The selectors' criteria as literal sums over pairs, for Gaussian kernels.

compute_pair_mean <- function(values, sd, keep = TRUE) {
  mean(dnorm(outer(values, values, `-`), sd = sd)[keep])
}

# Mugdadi and Ahmad (2.7). `keep` picks the pairs of its second term.
compute_reference_lscv <- function(b, values,
                                   keep = diag(length(values)) == 0) {
  compute_pair_mean(
    values, sqrt(2) * b
  ) - 2 * compute_pair_mean(values, b, keep)
}

find_disjoint_pairs <- function(n, m) {
  holds <- apply(combn(n, m), 2, function(i) seq_len(n) %in% i)
  crossprod(holds) == 0
}

# Mugdadi and Ahmad (3.4).
compute_reference_contrast <- function(b, values, scale) {
  p <- rep_len(c(1, -1), length(scale))
  sds <- b * sqrt(outer(scale^2, scale^2, `+`))
  sum(outer(p, p) * vapply(sds, compute_pair_mean, 0, values = values))
}

# The mean over all pairs of the r-th derivative of a Gaussian, made positive.
compute_reference_psi <- function(x, r, pilot) {
  z <- outer(x, x, `-`) / pilot
  hermite <- list(1, z)
  for (k in seq_len(r - 1)) {
    hermite <- list(hermite[[2]], z * hermite[[2]] - k * hermite[[1]])
  }
  abs(mean(hermite[[2]] * dnorm(z))) / pilot^(r + 1)
}

compute_robust_sd <- function(x) min(sd(x), IQR(x) / 1.349)

# Wand and Jones's direct plug-in estimate of psi_r.
compute_staged_psi <- function(x, r, stages = 2) {
  if (stages == 0) {
    return(compute_reference_psi(0, r, sqrt(2) * compute_robust_sd(x)))
  }
  ratio <- 2 * compute_reference_psi(0, r, 1) / compute_staged_psi(
    x, r + 2, stages - 1
  )
  compute_reference_psi(x, r, (ratio / length(x))^(1 / (r + 3)))
}

# The default criterion for any g, by direct integration.
build_reference_plugin <- function(x, g, m) {
  n <- length(x)
  tuples <- combn(n, m)
  values <- apply(tuples, 2, function(i) g(x[i]))
  holds <- apply(tuples, 2, function(i) seq_len(n) %in% i)
  step <- 0.02 / sd(values)
  t <- step * (seq_len(3000) - 0.5)
  z <- exp(1i * outer(values, t))
  power <- Mod(colMeans(z))^2
  u <- holds %*% sweep(z, 2, colMeans(z)) / length(values)
  variance <- n / (n - m) * colSums(Mod(u)^2) -
    (m - 1) * (1 - power) / length(values)
  function(b) {
    e <- exp(-(b * t)^2 / 2)
    sum(variance * e^2 - power * e^3 + 0.75 * power * e^4) * step / pi
  }
}

# The exact MISE for sums of standard normals.
compute_normal_mise <- function(b, n, m) {
  overlap <- sum(dhyper(0:m, m, n - m, m) / sqrt(b^2 + m - 0:m))
  (overlap - 2 / sqrt(m + b^2 / 2) + 1 / sqrt(m)) / (2 * sqrt(pi))
}

# `h` is the minimum of `criterion` in its neighbourhood.
expect_minimum <- function(h, criterion, tolerance = 1e-4) {
  h <- as.double(h)
  best <- optimize(criterion, h * c(0.9, 1.1), tol = 1e-7 * h)$minimum
  expect_near(h, best, tolerance)
}
