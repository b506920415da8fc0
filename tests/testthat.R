library(testthat)
library(ukde)

test_check("ukde")
