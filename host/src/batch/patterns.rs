//! The patterns of a rules file, and the paths that they are matched against.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use aho_corasick::AhoCorasick;
use globset::GlobBuilder;
use regex_automata::meta::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::base::paths::absolute;

/// Case-folds and Unicode-normalises `text`, to compare names as Windows and macOS do.
pub fn fold_name(text: &str) -> String {
    // Convert to upper case first, where σ and ς are the same letter.
    let upper = |letter: char| match letter.to_uppercase() {
        mut one if one.len() == 1 => one.next().unwrap_or(letter),
        _ => letter,
    };
    text.nfd().map(upper).flat_map(char::to_lowercase).nfc().collect()
}

pub struct Pattern {
    /// The case-folded glob, which must match a whole path.
    glob: String,
    /// Compiled lazily, the first time that a path passes the literal prefilter.
    regex: OnceLock<Option<Regex>>,
}

impl Pattern {
    /// Parses a pattern. It matches the end of a path, unless a leading slash anchors it to the
    /// start. With a trailing slash, it matches everything in that folder.
    pub fn new(text: &str) -> Result<Self, String> {
        let text = text.trim_end().trim_start_matches(' ');
        if text.contains(char::is_control) {
            return Err(format!("{text:?} contains an escape sequence: {BACKSLASH_ADVICE}"));
        }
        let pattern = fold_name(text).replace('\\', "/");
        let glob = match pattern.strip_prefix("./").or(pattern.strip_prefix('/')) {
            Some(anchored) => anchored.into(),
            None => format!("**/{pattern}"),
        };
        let glob = if glob.ends_with('/') { glob + "**" } else { glob };
        glob_to_regex(&glob).map_err(|error| format!("{text}: {}", error.kind()))?;
        Ok(Self { glob, regex: OnceLock::new() })
    }

    /// Makes a pattern for one name, in which only `*` and `?` are special.
    #[cfg(feature = "cli")]
    pub fn of_wildcards(name: &str) -> Self {
        let escape = |letter: char| match letter {
            '*' | '?' => letter.into(),
            _ => globset::escape(&letter.to_string()),
        };
        Self { glob: fold_name(name).chars().map(escape).collect(), regex: OnceLock::new() }
    }

    pub fn matches(&self, path: &str) -> bool {
        let compile = || Regex::new(&glob_to_regex(&self.glob).ok()?).ok();
        self.regex.get_or_init(compile).as_ref().is_some_and(|regex| regex.is_match(path))
    }

    /// Returns substrings that every matching path must contain.
    fn literals(&self) -> impl Iterator<Item = &str> {
        let outside_brackets = match (self.glob.find(['[', '{']), self.glob.rfind([']', '}'])) {
            (Some(first), Some(last)) => [&self.glob[..first], &self.glob[last + 1..]],
            _ => [&*self.glob, ""],
        };
        outside_brackets
            .into_iter()
            .flat_map(|text| text.split(['*', '?', '/']))
            .filter(|text| !text.is_empty())
    }
}

/// Returns the part of the file name `name` that the first `*` in the last component of one of
/// `patterns` matches. If there is none, it returns the name without its extension.
pub fn star<'a>(patterns: &[Regex], name: &'a str) -> &'a str {
    let folded = fold_name(name);
    let matched = patterns.iter().find_map(|regex| {
        let mut captures = regex.create_captures();
        regex.captures(&folded, &mut captures);
        captures.get_group(1)
    });
    let Some(span) = matched else { return name.rsplit_once('.').map_or(name, |(stem, _)| stem) };
    // Folding may change a letter's length, so each end is found again in the name itself.
    let unfolded = |end| {
        let mut ends = (0..=name.len()).rev().filter(|&end| name.is_char_boundary(end));
        ends.find(|&at| fold_name(&name[..at]).len() <= end).unwrap_or(0)
    };
    &name[unfolded(span.start)..unfolded(span.end)]
}

/// Compiles the last component of `pattern` for [`star`], if it has a `*` before its extension.
pub fn star_regex(pattern: &str) -> Option<Regex> {
    let name = fold_name(pattern.trim().rsplit(['/', '\\']).next()?);
    let has_star = name.trim_end_matches(".*").contains('*') && name != "*";
    let regex = glob_to_regex(&name).ok().filter(|_| has_star)?;
    Regex::new(&regex.replacen("[^/]*", "([^/]*)", 1)).ok()
}

/// The advice to give when TOML has read the backslashes of a Windows path as escapes.
pub const BACKSLASH_ADVICE: &str = "use / between folders, not \\";

/// Converts `glob` to a regular expression that matches characters. The one from `globset` matches
/// bytes, so its `?` would match half of an `é`.
fn glob_to_regex(glob: &str) -> Result<String, globset::Error> {
    let glob = GlobBuilder::new(glob).literal_separator(true).build()?;
    let mut parts = glob.regex().trim_start_matches("(?-u)").split("\\x");
    let mut bytes = [b"(?s)", parts.next().unwrap_or_default().as_bytes()].concat();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Finds the rules that match a file, in a time that does not grow with the number of rules.
pub struct Matcher {
    /// Each pattern, the index of its rule, and whether its first component can match an entry of
    /// the folder that contains the rules file.
    patterns: Vec<(Pattern, usize, bool)>,
    /// A prefilter that searches for each pattern's rarest literal. A pattern is tried only on
    /// paths that contain its literal.
    literals: AhoCorasick,
    /// The indices of the patterns for each literal. The last list holds the patterns with no
    /// literal.
    candidates: Vec<Vec<usize>>,
    /// The possible project roots, each with its links resolved and as it was given.
    projects: Vec<[PathBuf; 2]>,
    current_folder: PathBuf,
}

impl Matcher {
    /// Builds a matcher from patterns and their rule indices. `rules_folder` is the folder that
    /// contains the rules file.
    pub fn new(patterns: Vec<(Pattern, usize)>, rules_folder: &Path) -> Result<Self, String> {
        let mut counts = HashMap::<_, usize>::new();
        for literal in patterns.iter().flat_map(|(pattern, _)| pattern.literals()) {
            *counts.entry(literal).or_default() += 1;
        }
        let mut groups = HashMap::<_, Vec<_>>::new();
        let mut without_literal = Vec::new();
        for (index, (pattern, _)) in patterns.iter().enumerate() {
            match pattern.literals().min_by_key(|literal| (counts[literal], !literal.len())) {
                Some(literal) => groups.entry(literal).or_default().push(index),
                None => without_literal.push(index),
            }
        }
        let (literals, mut candidates): (Vec<_>, Vec<_>) = groups.into_iter().unzip();
        let literals = AhoCorasick::new(literals).map_err(|error| error.to_string())?;
        candidates.push(without_literal);

        let rules_folder = absolute(rules_folder);
        let current_folder = env::current_dir().unwrap_or_default();
        let names = fs::read_dir(&rules_folder).into_iter().flatten().flatten();
        let names =
            Vec::from_iter(names.map(|entry| fold_name(&entry.file_name().to_string_lossy())));
        let starts_in_rules_folder = |Pattern { glob, .. }: &Pattern| {
            let first = glob.split('/').next().unwrap_or_default();
            let first_pattern = Pattern { glob: first.into(), regex: OnceLock::new() };
            first == "**"
                || names.iter().any(|name| {
                    if first_pattern.literals().eq([first]) {
                        name == first
                    } else {
                        first_pattern.matches(name)
                    }
                })
        };
        let patterns = patterns.into_iter().map(|(pattern, rule)| {
            let is_rooted = starts_in_rules_folder(&pattern);
            (pattern, rule, is_rooted)
        });
        // The root of the file system never counts as a project root.
        let projects =
            [rules_folder.clone(), current_folder.clone(), absolute(&rules_folder.join(".."))];
        let projects = projects.into_iter().filter(|folder| folder.parent().is_some());
        let projects =
            projects.map(|folder| [folder.canonicalize().unwrap_or(folder.clone()), folder]);
        Ok(Self {
            patterns: patterns.collect(),
            literals,
            candidates,
            projects: projects.collect(),
            current_folder,
        })
    }

    /// Returns the indices of the rules that match `file`, in order. `relative_path` is the file's
    /// path within an input folder, or `None` if it was given directly as an input.
    pub fn matching(&self, file: &Path, relative_path: Option<&Path>) -> Vec<usize> {
        let full_path = absolute(file);
        let resolved =
            || Some(full_path.parent()?.canonicalize().ok()?.join(full_path.file_name()?));
        let in_project =
            self.projects.iter().find_map(|[real, named]| match full_path.strip_prefix(named) {
                Ok(path) => Some((named, path.to_owned())),
                Err(_) => Some((real, resolved()?.strip_prefix(real).ok()?.to_owned())),
            });
        let mut rules = Vec::new();
        let mut add = |path: &Path, only_unrooted: bool| {
            let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
            let path = fold_name(
                &Vec::from_iter(names.map(|name| name.as_os_str().to_string_lossy())).join("/"),
            );
            let groups =
                self.literals.find_overlapping_iter(&path).map(|found| found.pattern().as_usize());
            for &index in
                groups.chain([self.candidates.len() - 1]).flat_map(|group| &self.candidates[group])
            {
                let (pattern, rule, is_rooted) = &self.patterns[index];
                rules.extend(
                    (!(only_unrooted && *is_rooted) && pattern.matches(&path)).then_some(*rule),
                );
            }
        };
        if let Some((_, path)) = &in_project {
            add(path, false);
        }
        match (relative_path, &in_project) {
            (Some(path), _) => add(path, false),
            (None, None) => add(&full_path, false),
            (None, Some((project, path))) => {
                // Also match as if the input were the current folder, or the project's top-level
                // folder that contains the file.
                if let Ok(path) = full_path.strip_prefix(&self.current_folder)
                    && self.current_folder.starts_with(project)
                {
                    add(path, false);
                }
                if path.components().count() > 1 {
                    add(&PathBuf::from_iter(path.components().skip(1)), true);
                }
            }
        }
        rules.sort_unstable();
        rules.dedup();
        rules
    }
}
