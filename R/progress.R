# A function to call with the number of steps done, and with NA at the end. In
# an interactive session it shows work that takes over 1.5 seconds.
new_progress <- function(task, steps) {
  if (!interactive()) {
    return(function(done) NULL)
  }
  next_update <- Sys.time() + 1.5
  has_printed <- FALSE
  function(done) {
    if (is.na(done)) {
      if (has_printed) cat(sprintf("\r%60s\r", ""), file = stderr())
    } else if (Sys.time() >= next_update) {
      percent <- floor(100 * done / steps)
      cat("\rukde: ", task, ", ", percent, "%", sep = "", file = stderr())
      next_update <<- Sys.time() + 0.2
      has_printed <<- TRUE
    }
  }
}
