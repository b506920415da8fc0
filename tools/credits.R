# Prints the authors and licence of each crate in a directory of vendored ones.

format_credit <- function(crate) {
  manifest <- readLines(file.path(crate, "Cargo.toml"), encoding = "UTF-8")
  manifest <- paste(manifest, collapse = "\n")
  # cargo normalises published manifests, so [package] always comes first.
  read_field <- function(name) {
    pattern <- sprintf("(?ms)^%s = (\\[.*?\\]|\".*?\")$", name)
    value <- regmatches(manifest, regexpr(pattern, manifest, perl = TRUE))
    strings <- unlist(regmatches(value, gregexpr("\"[^\"]+\"", value)))
    gsub("\"", "", strings)
  }
  licences <- list.files(crate, "^(LICEN[CS]E|COPY)", full.names = TRUE)
  text <- trimws(unlist(lapply(licences, readLines, warn = FALSE)))
  notices <- grep("^Copyright (\\([cC]\\)|\u00a9|[0-9])", text, value = TRUE)
  authors <- read_field("authors")
  if (length(authors) == 0) authors <- "the contributors to that repository"
  c(
    paste(read_field("name"), read_field("version")),
    sprintf("  Licence: %s", read_field("license")),
    sprintf("  Source: %s", read_field("repository")),
    sprintf("  Author: %s", authors),
    sprintf("  %s", unique(notices)),
    ""
  )
}

crates <- list.dirs(commandArgs(trailingOnly = TRUE), recursive = FALSE)
writeLines(c(
  "ukde includes these Rust crates. Their sources, with the licence files that",
  "they ship, are in src/rust/vendor.tar.xz in the source package.",
  "",
  unlist(lapply(crates, format_credit))
), useBytes = TRUE)
