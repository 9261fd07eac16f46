//! What a file says about its pixels beyond their size, format and colour space.

use std::sync::Arc;

use super::profile::Profile;

#[derive(Clone, Debug, Default)]
pub struct Tags {
    /// The colour profile of each stacked layer, from top to bottom. It may be empty.
    pub profiles: Vec<Option<Arc<Profile>>>,
    /// Whether colour was multiplied by alpha after its transfer function, as TIFF does it.
    pub is_associated: bool,
    /// The primaries and the transfer function of a KTX2 file, where oxel would write others.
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

    /// Whether the stored values mean something other than their [`ImageInfo`] says.
    pub fn need_converting(&self) -> bool {
        self.is_associated || self.profile().is_some()
    }
}
