#' Fourteen motor insurance claims
#'
#' Claims received by one United States motor insurer in September 2001, in
#' thousands of dollars.
#'
#' @format A numeric vector of length 14.
#' @source Table 7 of Mugdadi and Ahmad (2004); see [hsel()].
#' @examples
#' plot(ukde(insurance, g = sum, m = 2))
"insurance"

#' Crater centres of the Bunyaruguru volcanic field
#'
#' The locations of 120 volcanic craters in western Uganda.
#'
#' @format A data frame with 120 rows and the numeric map coordinates `x` and
#'   `y`.
#' @source Tinkler (1971), and Bailey and Gatrell (1995), *Interactive Spatial
#'   Data Analysis*, as distributed in the R package splancs under GPL (>= 2).
#' @examples
#' plot(ukde(craters))
"craters"
