# Draws the default plot of every numeric column of datasets, MASS and ggplot2,
# and of its sum of 5, for visual review. Usage:
#   Rscript tools/contact-sheet.R OUTPUT_DIRECTORY [M ...]

library(ukde)

# The numeric columns of one data set, named "data set$column".
list_columns <- function(name, package) {
  value <- getExportedValue(package, name)
  if (is.table(value) || length(dim(value)) > 2) {
    return(list())
  }
  if (is.matrix(value) && ncol(value) <= 20) value <- as.data.frame(value)
  columns <- if (is.list(value)) as.list(value) else list(value)
  names(columns) <- paste0(name, if (is.list(value)) "$", names(columns))
  columns <- lapply(Filter(is.numeric, columns), function(x) {
    as.double(x[is.finite(x)])
  })
  Filter(function(x) length(unique(x)) > 1, columns)
}

list_package_columns <- function(package) {
  names <- sub(" .*", "", utils::data(package = package)$results[, "Item"])
  do.call(c, lapply(names, list_columns, package))
}

draw_panel <- function(x, name, m) {
  report <- function(condition) {
    message(name, ", m = ", m, ": ", conditionMessage(condition))
    graphics::plot.new()
  }
  tryCatch(
    plot(ukde(x, sum, m), main = name, rug = if (m == 1) x else FALSE),
    error = report, warning = report
  )
}

arguments <- commandArgs(trailingOnly = TRUE)
output_directory <- arguments[[1]]
dir.create(output_directory, showWarnings = FALSE, recursive = TRUE)
packages <- c("datasets", "MASS", "ggplot2")
columns <- do.call(c, lapply(packages, list_package_columns))
columns <- columns[!duplicated(columns)]

for (m in if (length(arguments) > 1) as.double(arguments[-1]) else c(1, 5)) {
  pattern <- file.path(output_directory, paste0("m", m, "-%02d.png"))
  grDevices::png(pattern, 1800, 1300, res = 100)
  graphics::par(mfrow = c(8, 9), mar = c(2, 2, 2.4, 1), mgp = c(3, 0.5, 0))
  Map(draw_panel, columns, names(columns), m)
  grDevices::dev.off()
}
message(length(columns), " columns")
