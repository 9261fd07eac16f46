//! File metadata about the pixels, beyond their size, format and colour space.

use std::sync::Arc;

use super::profile::Profile;

#[derive(Clone, Debug, Default)]
pub struct Tags {
    /// The colour profile of each stacked layer, from top to bottom. It may be empty.
    pub profiles: Vec<Option<Arc<Profile>>>,
    /// Whether colour was multiplied by alpha after being encoded, as in TIFF's associated alpha.
    pub is_associated: bool,
    /// A KTX2 file's primaries and transfer function, if they differ from what oxel would write.
    pub ktx2: Option<[u8; 2]>,
    pub warnings: Vec<String>,
}

impl Tags {
    pub fn with_profile(profile: Option<Profile>) -> Self {
        Self { profiles: vec![profile.map(Arc::new)], ..Self::default() }
    }

    pub fn profile(&self) -> Option<&Profile> {
        self.profiles.iter().flatten().next().map(|profile| &**profile)
    }

    /// Returns whether the stored values must be converted to match their
    /// [`ImageInfo`](super::ImageInfo).
    pub fn need_converting(&self) -> bool {
        self.is_associated || self.profile().is_some()
    }
}
