# Child R processes, which keep a crash or a hang away from the test run.

# The value of `code` in a new R process that has the package and `values`, and
# what it printed. Where the system allows, it has 4 GB of memory.
run_in_subprocess <- function(code, values = list(), interactive = FALSE) {
  testthat::skip_on_os("windows")
  files <- tempfile(c("job", "script", "result", "log"))
  on.exit(unlink(files))
  values <- c(values, export_helpers("fit_kde"))
  saveRDS(list(code = substitute(code), values = values), files[[1]])
  script <- bquote({
    .libPaths(.(.libPaths()))
    library(ukde)
    options(ukde.threads = 2)
    job <- readRDS(.(files[[1]]))
    saveRDS(eval(job$code, list2env(job$values, globalenv())), .(files[[3]]))
  })
  writeLines(deparse(script), files[[2]])
  command <- paste(
    "ulimit -v 4000000; exec", shQuote(file.path(R.home("bin"), "R")),
    "--vanilla --no-echo", if (interactive) "--interactive"
  )
  # Only a hang takes this long.
  system2(
    "sh", c("-c", shQuote(command)),
    stdin = files[[2]], stdout = files[[4]], stderr = files[[4]],
    env = "R_TESTS=", timeout = 180
  )
  output <- readLines(files[[4]], warn = FALSE)
  if (!file.exists(files[[3]])) {
    stop("The child process failed:\n", paste(output, collapse = "\n"))
  }
  list(value = readRDS(files[[3]]), output = output)
}

# Helpers for a child, without the test environment that they were made in.
export_helpers <- function(...) {
  lapply(mget(c(...), parent.frame(), inherits = TRUE), function(value) {
    if (is.function(value)) environment(value) <- globalenv()
    value
  })
}
