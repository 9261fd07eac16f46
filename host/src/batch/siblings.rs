//! The other files that a rule names beside the one that it matches, such as `*_normal.*` for
//! `*_roughness.*`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::paths::is_image_name;
use super::patterns::fold_name;
use super::rule::FileRule;
use super::setting::Setting;
use crate::base::{Error, Result};

/// Finds files by name. It lists each folder only once.
#[derive(Default)]
pub struct Siblings {
    /// For each folder, its images by their case-folded stems.
    listings: HashMap<PathBuf, HashMap<String, Vec<PathBuf>>>,
}

fn folded_stem(path: &Path) -> String {
    fold_name(&path.file_stem().unwrap_or_default().to_string_lossy())
}

impl Siblings {
    /// Returns the settings of `rule` for `input`, in whose name `*` matched `star`. Of several
    /// settings with one key, the result has the first whose file exists, or else the first.
    pub fn settings(&mut self, rule: &FileRule, input: &Path, star: &str) -> Result<Vec<Setting>> {
        let mut settings = Vec::<Setting>::new();
        let is_missing = |setting: &Setting| setting.file().is_some_and(|file| !file.is_file());
        for setting in &rule.settings {
            let found =
                setting.file().map(|template| self.find(template, input, star)).transpose()?;
            let setting = found.map_or(setting.clone(), |file| setting.with_file(file));
            let is_earlier =
                |other: &&mut Setting| other.key() == setting.key() && setting.key().has_file();
            match settings.iter_mut().find(is_earlier) {
                Some(earlier) if is_missing(earlier) && !is_missing(&setting) => *earlier = setting,
                Some(_) => {}
                None => settings.push(setting),
            }
        }
        Ok(settings)
    }

    /// Returns the file that `template` names beside `input`. A final `.*` stands for any image's
    /// extension. If there is no such file, the result is the name that was looked for.
    fn find(&mut self, template: &Path, input: &Path, star: &str) -> Result<PathBuf> {
        let template = template.to_string_lossy().replace('\\', "/");
        let (name, any) = template.strip_suffix(".*").map_or((&*template, ""), |name| (name, ".*"));
        let wanted = input.with_file_name(name.replace('*', star) + any);
        let listing = self.listings.entry(wanted.with_file_name("")).or_insert_with_key(|folder| {
            let mut listing = HashMap::<_, Vec<_>>::new();
            let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
            for path in entries.map(|entry| folder.join(entry.file_name())) {
                if is_image_name(&path, true) {
                    listing.entry(folded_stem(&path)).or_default().push(path);
                }
            }
            listing
        });
        let has_extension = |path: &&PathBuf| {
            !any.is_empty()
                || path
                    .extension()
                    .zip(wanted.extension())
                    .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        let mut found = Vec::from_iter(
            listing.get(&folded_stem(&wanted)).into_iter().flatten().filter(has_extension),
        );
        found.sort();
        match found[..] {
            [] => Ok(wanted),
            [file] => Ok(file.clone()),
            [a, b, ..] => Err(Error::Invalid(format!(
                "`{template}` could be {} or {}",
                a.display(),
                b.display()
            ))),
        }
    }
}
