# The error in three and five variables, and the coverage of regions.

source(system.file("bench", "helpers.R", package = "ukde"))
source(system.file("bench", "populations-multivariate.R", package = "ukde"))

set.seed(2027)
print_l1_table("Three variables", list_higher_populations(3), 500, 2)
print_l1_table("Five variables", list_higher_populations(5), 200, 1)

# The fraction of rows in the 95% region of a fit to the other four folds.
compute_coverage <- function(x, bw) {
  folds <- sample(rep_len(1:5, nrow(x)))
  mean(unlist(lapply(1:5, function(fold) {
    training <- x[folds != fold, ]
    fit <- ukde(training, bw = bw, n = 2)
    dukde(x[folds == fold, ], fit) >= find_hdr(fit, 0.95)$density
  })))
}

samples <- list(
  quakes = quakes[c("long", "lat")], faithful = faithful, craters = craters,
  diamonds = as.data.frame(ggplot2::diamonds[c("carat", "price")])
)
print_table_header(
  "Held-out rows in the 95% region", "Data", "Default", "Product kernel"
)
for (name in names(samples)) {
  coverage <- vapply(c("adaptive", "plugin"), function(bw) {
    compute_coverage(samples[[name]], bw)
  }, 0)
  print_table_row(name, sprintf("%.1f%%", 100 * coverage))
}
