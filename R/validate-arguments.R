# Checks of single settings. Each returns the value in its plain form.

check_flag <- function(value, name) {
  if (!is.logical(value) || length(value) != 1 || is.na(value)) {
    abort(
      "`", name, "` must be TRUE or FALSE, not ", describe_value(value), "."
    )
  }
  value[[1]]
}

is_number <- function(value) {
  is.numeric(value) && length(value) == 1 && !is.na(value)
}

# One string that R's text functions accept.
is_string <- function(value) {
  is.character(value) && length(value) == 1 && !is.na(value) &&
    validEnc(value) && Encoding(value) != "bytes"
}

check_integer <- function(value, name, low = 1, high) {
  if (!is_number(value) || value < low || value > high || value %% 1 != 0) {
    abort(
      "`", name, "` must be a whole number from ", low, " to ",
      format_number(high), ", not ", describe_value(value), "."
    )
  }
  as.double(value)
}

# Positive finite numbers, as many as one of `lengths`.
check_positive <- function(value, name, lengths = 1) {
  is_valid <- is.numeric(value) && any(length(value) == lengths)
  if (!is_valid || !all(is.finite(value) & value > 0)) {
    abort(
      "`", name, "` must be ", paste(unique(lengths), collapse = " or "),
      " positive finite number", if (max(lengths) > 1) "s", ", not ",
      describe_value(value), "."
    )
  }
  as.double(value)
}

check_probabilities <- function(value, name, lengths = seq_len(1000)) {
  is_valid <- is.numeric(value) && length(value) %in% lengths && !anyNA(value)
  if (!is_valid || any(value <= 0 | value >= 1)) {
    abort(
      "`", name, "` must lie strictly between 0 and 1, not ",
      describe_value(value), "."
    )
  }
  as.double(value)
}

# One of `choices`, or the start of just one, in any letter case.
check_choice <- function(value, name, choices) {
  is_plain <- is.character(value) && length(value) == 1 && !is.object(value)
  index <- if (is_plain) match(value, choices) else NA
  if (is.na(index) && is_string(value)) {
    index <- pmatch(tolower(unclass(value)), choices)
  }
  if (is.na(index)) {
    abort(
      "`", name, "` must be one of ", quote_strings(choices), "; not ",
      describe_value(value), "."
    )
  }
  choices[[index]]
}

check_digits <- function(digits) {
  if (is.null(digits)) digits <- getOption("digits")
  check_integer(digits, "digits", high = 22)
}

check_no_dots <- function(...) {
  if (...length() == 0) {
    return(invisible())
  }
  name <- setdiff(...names(), c("", NA))
  if (length(name) == 0) {
    abort("There are too many unnamed arguments. Give each by its name.")
  }
  name <- name[[1]]
  known <- setdiff(names(formals(sys.function(sys.parent()))), "...")
  distance <- utils::adist(name, known, ignore.case = TRUE)[1, ]
  is_similar <- distance < pmin(5, nchar(name), nchar(known)) / 2
  similar <- known[is_similar][which.min(distance[is_similar])]
  abort(
    "There is no argument `", name, "`.",
    if (length(similar) > 0) paste0(" Did you mean `", similar, "`?")
  )
}
