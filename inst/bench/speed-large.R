# Time and peak memory of large jobs, each in a new process. Linux only.

source("inst/bench/helpers.R")

measure_fit <- function(data, fit) {
  script <- tempfile(fileext = ".R")
  writeLines(c(
    "library(ukde)",
    "status <- function() read.dcf('/proc/self/status', 'VmHWM')",
    "peak <- function() as.double(gsub('[^0-9]', '', status())) / 1024",
    "set.seed(1)", paste("x <-", data), "before <- peak()",
    paste0("time <- system.time(fit <- ", fit, ")[['elapsed']]"),
    "cat(time, peak() - before, fit$error)"
  ), script)
  output <- system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE)
  result <- scan(text = output, quiet = TRUE)
  print_table_row(
    paste0("`", c(data, fit), "`"), format_seconds(result[[1]]),
    paste(round(result[[2]]), "MiB"), signif(result[[3]], 2)
  )
}

if (file.exists("/proc/self/status")) {
  print_table_header(
    "Large jobs", "Data", "Fit", "Time", "Extra memory", "`$error`"
  )
  measure_fit("rnorm(1e7)", "ukde(x, sum, 2)")
  measure_fit("rcauchy(1e5)", "ukde(x, sum, 2)")
  measure_fit("rlnorm(2000, 0, 2.5)", "ukde(x, sum, 12)")
  measure_fit("rlnorm(1e6, 0, 2.5)", "ukde(x, sum, 2)")
  measure_fit("c(rnorm(1e5), 1e12)", "ukde(x, sum, 12)")
  measure_fit("rexp(1e6)", "ukde(x, sum, 5e5)")
  measure_fit("rexp(1e6)", "ukde(x, max, 50)")
  measure_fit("rexp(1e4)", "ukde(x, function(v) diff(range(v)), 10)")
}
