# Every error inherits from `ukde_error` and every warning from `ukde_warning`.
# Messages are pasted, never formatted, so users' text stays as it is.

abort <- function(..., kind = "bad_input") {
  stop(errorCondition(
    paste0(...),
    class = c(paste0("ukde_", kind), "ukde_error")
  ))
}

warn <- function(...) {
  warning(warningCondition(paste0(...), class = "ukde_warning"))
}

# The errors of `setTimeLimit()` have no class. They come only once, so code
# that catches errors must let them through.
is_timeout <- function(error) {
  limits <- c("elapsed", "CPU", "session elapsed", "session CPU")
  messages <- gettext(paste("reached", limits, "time limit"), domain = "R")
  any(conditionMessage(error) %in% messages)
}

rethrow_timeout <- function(error) {
  if (is_timeout(error)) stop(error)
}

# A value in a few words, for "..., not <this>."
describe_value <- function(value) {
  plain <- is.atomic(value) && !is.object(value) && is.null(dim(value))
  if (is.null(value)) {
    "NULL"
  } else if (!plain) {
    paste("an object of class", quote_strings(class(value)[[1]]))
  } else if (length(value) != 1) {
    paste("a", mode(value), "vector of length", length(value))
  } else if (is.character(value)) {
    shown <- encodeString(value, quote = "\"")
    if (nchar(shown) > 42) paste0(substr(shown, 1, 38), "...\"") else shown
  } else if (is.numeric(value)) {
    format_number(value, 15)
  } else {
    format(value)
  }
}

quote_strings <- function(text) {
  paste(encodeString(text, quote = "\""), collapse = ", ")
}

# One number, as 100,000 rather than 1e+05 unless it is very large or small.
format_number <- function(value, digits = 4) {
  is_fixed <- isTRUE(abs(value) >= 1e-4 && abs(value) < 1e15)
  format(
    value,
    digits = digits, scientific = if (is_fixed) FALSE else NA,
    big.mark = get_big_mark()
  )
}

get_big_mark <- function() if (getOption("OutDec") == ",") " " else ","

# "1 value", "2,167 values".
format_count <- function(n, noun) {
  paste0(format_number(n, 3), " ", noun, if (n != 1) "s")
}
