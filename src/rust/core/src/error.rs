//! Errors that users can cause. Each message names the argument and the cause.

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The data or a setting cannot be used.
    #[error("{0}")]
    Input(String),
    /// A selector's criterion has no minimum of the kind that it needs.
    #[error("{0}")]
    NoMinimum(String),
    /// The job is past a stated limit of size or accuracy.
    #[error("{0}")]
    Limit(String),
}

pub type Result<T> = std::result::Result<T, Error>;
