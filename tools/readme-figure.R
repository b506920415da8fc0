# Draws man/figures/README-claims.png. Run it from the package's directory, with
# ukde and fitdistrplus installed.

library(ukde)
data("danishuni", package = "fitdistrplus")
losses <- danishuni$Loss

plot_panel <- function(x, evaluate_density, title, note, colour) {
  plot(
    NULL,
    xlim = c(0, 12), ylim = c(0, 1), main = title, yaxs = "i",
    xlab = "Fire loss, millions of kroner", ylab = "Density"
  )
  hist(
    losses, seq(1, 300, by = 0.25),
    freq = FALSE, add = TRUE, col = "grey85", border = "white"
  )
  lines(x, evaluate_density(x), col = colour, lwd = 2)
  legend("topright", note, bty = "n")
}

kernel_fit <- density(losses)
adaptive_fit <- ukde(losses)
x <- seq(0, 12, by = 0.005)
format_note <- function(probability) {
  sprintf("%.0f%% below the smallest loss", 100 * probability)
}

png("man/figures/README-claims.png", width = 1600, height = 620, res = 160)
par(mfrow = c(1, 2), mar = c(4.3, 4.3, 2.5, 1), bty = "l", las = 1)
plot_panel(
  x, approxfun(kernel_fit), "density(x)",
  format_note(mean(pnorm(min(losses), losses, kernel_fit$bw))), "#D55E00"
)
plot_panel(
  x, function(x) dukde(x, adaptive_fit), "ukde(x)",
  format_note(pukde(min(losses) - 1e-9, adaptive_fit)), "#0072B2"
)
invisible(dev.off())
