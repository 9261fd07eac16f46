//! The file or the constant that a channel is packed from.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::types::Channel;

/// Where [`Operation::Pack`](super::Operation::Pack) gets one channel. The text form is a number,
/// `FILE` or `FILE:CHANNEL`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ChannelInput {
    /// One value from 0 to 1, for every texel.
    Constant(f32),
    /// A channel of an image file. If none is named, the image must be grey and opaque.
    File(PathBuf, Option<Channel>),
}

impl ChannelInput {
    pub(super) fn parse(text: &str) -> Self {
        let with_channel = |(file, channel): (&str, &str)| {
            Some(Self::File(file.into(), Some(channel.parse().ok()?)))
        };
        let constant = text.parse().ok().filter(|value: &f32| value.is_finite());
        let named = constant.map(Self::Constant).or(text.rsplit_once(':').and_then(with_channel));
        named.unwrap_or(Self::File(text.into(), None))
    }

    pub(super) fn file(&self) -> Option<&Path> {
        if let Self::File(path, _) = self { Some(path) } else { None }
    }
}

impl fmt::Display for ChannelInput {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "{value}"),
            Self::File(path, Some(channel)) => write!(f, "{}:{channel}", path.display()),
            Self::File(path, None) => {
                let text = path.display().to_string();
                let is_number = matches!(Self::parse(&text), Self::Constant(_));
                write!(f, "{}{text}", if is_number { "./" } else { "" })
            }
        }
    }
}
