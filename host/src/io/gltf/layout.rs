//! Removes replaced images from a model's buffers, and moves what follows them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::json::Json;
use super::model::{Model, Place, range};
use crate::base::Result;

/// Data moves only by multiples of this, so that it stays aligned for any accessor.
pub const ALIGNMENT: usize = 8;

/// Bytes of a buffer that a buffer view refers to, itself or in an extension as meshopt does.
struct Reference {
    view: usize,
    extension: Option<String>,
    buffer: usize,
    bytes: Range<usize>,
}

impl Model {
    /// Returns the buffer views that hold only images which have been replaced.
    pub(super) fn free_views(&self) -> BTreeSet<usize> {
        let views = |is_new| {
            let images = self.images.iter().filter(|image| image.is_new == is_new);
            BTreeSet::from_iter(images.filter_map(|image| match image.place {
                Place::View(view) => Some(view),
                _ => None,
            }))
        };
        &views(true) - &views(false)
    }

    fn references(&self) -> Result<Vec<Reference>> {
        let mut references = Vec::new();
        for (view, json) in self.json.items("bufferViews").iter().enumerate() {
            let extensions = json.get("extensions").into_iter().flat_map(Json::members);
            let extensions = extensions.filter(|(_, extension)| extension.get("buffer").is_some());
            for (name, object) in
                extensions.map(|(name, json)| (Some(name), json)).chain([(None, json)])
            {
                let inner = name.map(|name| format!(".extensions.{name}")).unwrap_or_default();
                let (buffer, bytes) =
                    range(&self.json, object, &format!("bufferViews[{view}]{inner}"))?;
                references.push(Reference { view, extension: name.cloned(), buffer, bytes });
            }
        }
        Ok(references)
    }

    /// Cuts the bytes of the `free` views out of the buffers, unless another view overlaps them.
    /// The caller must give each of those views new bytes.
    pub(super) fn cut(&mut self, free: &BTreeSet<usize>) -> Result<()> {
        let (mut unused, used): (Vec<_>, Vec<_>) =
            self.references()?.into_iter().partition(|reference| free.contains(&reference.view));
        unused.sort_by_key(|reference| reference.bytes.start);
        let mut cuts = vec![Vec::<Range<usize>>::new(); self.buffers.len()];
        for Reference { buffer, bytes, .. } in
            unused.into_iter().filter(|it| it.extension.is_none())
        {
            let overlaps = |other: &Reference| {
                other.buffer == buffer
                    && other.bytes.start < bytes.end
                    && bytes.start < other.bytes.end
            };
            let start = cuts[buffer].last().map_or(bytes.start, |cut| cut.end.max(bytes.start));
            if start < bytes.end && !used.iter().any(overlaps) {
                cuts[buffer].push(start..bytes.end - (bytes.end - start) % ALIGNMENT);
            }
        }

        for Reference { view, extension, buffer, bytes } in used {
            let before = cuts[buffer].iter().take_while(|cut| cut.end <= bytes.start);
            if let shift @ 1.. = before.map(Range::len).sum::<usize>() {
                let view = &mut self.json.items_mut("bufferViews")[view];
                let object = match extension {
                    Some(name) => view.entry("extensions").entry(&name),
                    None => view,
                };
                object.set("byteOffset", bytes.start - shift);
            }
        }
        for (buffer, cuts) in self.buffers.iter_mut().zip(cuts) {
            let (Some(buffer), Some(first)) = (buffer, cuts.first()) else { continue };
            let mut end = first.start;
            let next_starts = cuts[1..].iter().map(|cut| cut.start).chain([buffer.bytes.len()]);
            for (cut, next) in cuts.iter().zip(next_starts) {
                buffer.bytes.copy_within(cut.end..next, end);
                end += next - cut.end;
            }
            buffer.bytes.truncate(end);
        }
        Ok(())
    }
}
