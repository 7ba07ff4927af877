//! Why a frame was not simulated.

/// A fault of the frame, of a shader, or of the config for this frame.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct SimError {
    /// The draw, pass or command at fault, with its file and line where the trace has them.
    pub place: String,
    /// What went wrong.
    pub cause: String,
}

/// Values of a config that do not go together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}", fields.join(", "))]
pub struct ConfigError {
    /// The paths of the fields at odds.
    pub fields: Vec<String>,
    /// Why they are.
    pub cause: String,
}

impl From<ConfigError> for SimError {
    fn from(error: ConfigError) -> Self {
        Self { place: error.fields.join(", "), cause: error.cause }
    }
}
