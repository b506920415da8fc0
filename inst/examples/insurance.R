# The density of the total of two insurance claims.

library(ukde)

h <- hsel(insurance, g = sum, m = 2)
print(h)

fit <- ukde(insurance, g = sum, m = 2)
cat("\n")
print(summary(fit))

probability <- pukde(10, fit, lower.tail = FALSE)
cat("\nP(two claims total over 10) =", round(probability, 3), "\n")

png("insurance.png", width = 1400, height = 800, res = 160)
plot(fit, interval = "confidence", xlab = "Thousands of dollars")
lines(ukde(insurance, bw = h), lty = 2)
legend("topright", c("adaptive", "kernel"), lty = 1:2, bty = "n")
invisible(dev.off())
cat("The plot is in insurance.png\n")
