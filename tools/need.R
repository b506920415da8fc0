# Makes sure of a library that can be written to, and installs those of the
# named packages that are missing. "Suggests" stands for DESCRIPTION's field.

if (file.access(.libPaths()[1], 2) != 0) {
  personal <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
  dir.create(personal, recursive = TRUE, showWarnings = FALSE)
  .libPaths(c(personal, .libPaths()))
}

expected <- commandArgs(trailingOnly = TRUE)
if ("Suggests" %in% expected) {
  suggests <- strsplit(read.dcf("DESCRIPTION", "Suggests"), ",")[[1]]
  expected <- union(
    setdiff(expected, "Suggests"), gsub("[(].*|\\s", "", suggests)
  )
}
find_missing <- function() {
  Filter(function(name) !nzchar(system.file(package = name)), expected)
}

# Debian's builds need no compiling, but serve only Debian's own R.
debian <- R.home() == "/usr/lib/R" && nzchar(Sys.which("apt-get"))
if (debian && length(find_missing()) > 0) {
  system2("sh", c("tools/need.sh", paste0("r-cran-", tolower(find_missing()))))
}

if (length(find_missing()) > 0) {
  message(
    if (debian) "Using CRAN instead. ", "Fetching ", toString(find_missing())
  )
  if ("@CRAN@" %in% getOption("repos")) {
    chooseCRANmirror(ind = 1, local.only = TRUE)
  }
  install.packages(find_missing())
}

if (length(find_missing()) > 0) {
  stop("could not install ", toString(find_missing()), call. = FALSE)
}
