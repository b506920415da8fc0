# A fit of 1e8 rows in DuckDB, against collecting them. It needs the duckdb
# package. UKDE_BENCH_ROWS changes the number of rows.

source("inst/bench/helpers.R")

# The seconds that `code` takes, and the most that it adds to R's heap, in MB.
measure_job <- function(code) {
  before <- sum(gc(reset = TRUE)[, 2])
  seconds <- system.time(code, gcFirst = FALSE)[["elapsed"]]
  usage <- gc()
  c(seconds = seconds, memory = sum(usage[, ncol(usage)]) - before)
}

if (nzchar(system.file(package = "duckdb"))) {
  row_count <- as.double(Sys.getenv("UKDE_BENCH_ROWS", "1e8"))
  connection <- DBI::dbConnect(getExportedValue("duckdb", "duckdb")())
  DBI::dbExecute(connection, sprintf(paste(
    "CREATE TABLE claims AS SELECT exp(7 + sqrt(-2 * ln(1 - random())) *",
    "cos(2 * pi() * random())) AS amount FROM range(%.0f)"
  ), row_count))
  claims <- dplyr::tbl(connection, "claims")
  query_count <- 0
  suppressMessages(trace(
    "collect_rows", function() query_count <<- query_count + 1,
    print = FALSE, where = asNamespace("ukde")
  ))
  lazy <- measure_job(fit <- ukde(~amount, data = claims))
  collected <- measure_job(density(dplyr::pull(claims, "amount")))
  DBI::dbDisconnect(connection)

  print_table_header(
    paste(format(row_count, big.mark = ",", scientific = 9), "rows in DuckDB"),
    "Method", "Time", "R's memory", "Queries"
  )
  print_job <- function(method, job, queries) {
    print_table_row(
      method, format_seconds(job[["seconds"]]),
      paste(round(job[["memory"]]), "MB"), queries
    )
  }
  print_job("`ukde(~amount, data = claims)`", lazy, query_count)
  print_job("`density(pull(claims, amount))`", collected, 1)
  points <- qlnorm(ppoints(1000), 7)
  error <- max(abs(pukde(points, fit) - plnorm(points, 7)))
  cat("\nLargest error of the distribution function:", signif(error, 2), "\n")
}
