# The error of bivariate estimates against ks, on 14 populations.

source(system.file("bench", "helpers.R", package = "ukde"))
source(system.file("bench", "populations-multivariate.R", package = "ukde"))

set.seed(2027)
populations <- c(tuning_populations, held_out_populations)
title <- "Two variables (the last five were not tuned to)"
print_l1_table(title, populations, 200, sample_count = 4)
print_l1_table(title, populations, 1000, sample_count = 2)
