//! The patterns of a rules file, and the paths that they are matched against.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use aho_corasick::AhoCorasick;
use globset::GlobBuilder;
use regex_automata::meta::Regex;
use unicode_normalization::UnicodeNormalization;

/// Returns `text` in one case and one Unicode normalisation, as Windows and macOS compare names.
pub fn folded(text: &str) -> String {
    // By way of upper case, in which σ and ς are one letter.
    let upper = |letter: char| match letter.to_uppercase() {
        mut one if one.len() == 1 => one.next().unwrap_or(letter),
        _ => letter,
    };
    text.nfd().map(upper).flat_map(char::to_lowercase).nfc().collect()
}

pub struct Pattern {
    /// Folded, and for the whole of a path.
    glob: String,
    /// It is compiled when a path first comes near to matching.
    regex: OnceLock<Option<Regex>>,
}

impl Pattern {
    /// A pattern matches the end of a path, unless it starts with a slash. One that ends in a slash
    /// is a folder.
    pub fn new(text: &str) -> Result<Self, String> {
        let text = text.trim_end().trim_start_matches(' ');
        if text.contains(char::is_control) {
            return Err(format!("{text:?} has an escape in it: {BACKSLASH}"));
        }
        let pattern = folded(text).replace('\\', "/");
        let glob = match pattern.strip_prefix("./").or(pattern.strip_prefix('/')) {
            Some(anchored) => anchored.into(),
            None => format!("**/{pattern}"),
        };
        let glob = if glob.ends_with('/') { glob + "**" } else { glob };
        expression(&glob).map_err(|error| format!("{text}: {}", error.kind()))?;
        Ok(Self { glob, regex: OnceLock::new() })
    }

    fn matches(&self, path: &str) -> bool {
        let compile = || Regex::new(&expression(&self.glob).ok()?).ok();
        self.regex.get_or_init(compile).as_ref().is_some_and(|regex| regex.is_match(path))
    }

    /// Pieces of text that every match has.
    fn literals(&self) -> impl Iterator<Item = &str> {
        let certain = match (self.glob.find(['[', '{']), self.glob.rfind([']', '}'])) {
            (Some(first), Some(last)) => [&self.glob[..first], &self.glob[last + 1..]],
            _ => [&*self.glob, ""],
        };
        certain
            .into_iter()
            .flat_map(|text| text.split(['*', '?', '/']))
            .filter(|text| !text.is_empty())
    }
}

/// What to tell a user whose Windows path TOML has taken for escapes.
pub const BACKSLASH: &str = "use / between folders, not \\";

/// `globset` matches bytes, so that `?` would take half of an `é`. This matches characters.
fn expression(glob: &str) -> Result<String, globset::Error> {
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
    /// Each with the number of its rule, and whether it starts at a name that is in the folder of
    /// the rules file.
    patterns: Vec<(Pattern, usize, bool)>,
    /// Finds each pattern's rarest literal. A pattern is tried only on paths that have it.
    literals: AhoCorasick,
    /// The patterns of each literal, and last those that have none.
    candidates: Vec<Vec<usize>>,
    /// The folders that may be the project's, each as it was named and with its links resolved.
    projects: Vec<[PathBuf; 2]>,
    current: PathBuf,
}

impl Matcher {
    /// `patterns` come with the numbers of their rules, from a rules file in the folder `home`.
    pub fn new(patterns: Vec<(Pattern, usize)>, home: &Path) -> Result<Self, String> {
        let mut counts = HashMap::<_, usize>::new();
        for literal in patterns.iter().flat_map(|(pattern, _)| pattern.literals()) {
            *counts.entry(literal).or_default() += 1;
        }
        let (mut groups, mut rest) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (number, (pattern, _)) in patterns.iter().enumerate() {
            match pattern.literals().min_by_key(|literal| (counts[literal], !literal.len())) {
                Some(literal) => groups.entry(literal).or_default().push(number),
                None => rest.push(number),
            }
        }
        let (literals, mut candidates): (Vec<_>, Vec<_>) = groups.into_iter().unzip();
        let literals = AhoCorasick::new(literals).map_err(|error| error.to_string())?;
        candidates.push(rest);

        let (home, current) = (absolute(home), env::current_dir().unwrap_or_default());
        let names = fs::read_dir(&home).into_iter().flatten().flatten();
        let names = Vec::from_iter(names.map(|entry| folded(&entry.file_name().to_string_lossy())));
        let starts_at_home = |Pattern { glob, .. }: &Pattern| {
            let first = glob.split('/').next().unwrap_or_default();
            let wild = Pattern { glob: first.into(), regex: OnceLock::new() };
            first == "**"
                || names.iter().any(|name| {
                    if wild.literals().eq([first]) { name == first } else { wild.matches(name) }
                })
        };
        let patterns = patterns.into_iter().map(|(pattern, rule)| {
            let is_settled = starts_at_home(&pattern);
            (pattern, rule, is_settled)
        });
        // The root of the file system is no project.
        let projects = [home.clone(), current.clone(), absolute(&home.join(".."))];
        let projects = projects.into_iter().filter(|folder| folder.parent().is_some());
        let projects =
            projects.map(|folder| [folder.canonicalize().unwrap_or(folder.clone()), folder]);
        Ok(Self {
            patterns: patterns.collect(),
            literals,
            candidates,
            projects: projects.collect(),
            current,
        })
    }

    /// Returns the numbers of the rules that match `file`, in order. `within` is its path within an
    /// input folder, unless it was named.
    pub fn matching(&self, file: &Path, within: Option<&Path>) -> Vec<usize> {
        let whole = absolute(file);
        let resolved = || Some(whole.parent()?.canonicalize().ok()?.join(whole.file_name()?));
        let in_project =
            self.projects.iter().find_map(|[real, named]| match whole.strip_prefix(named) {
                Ok(path) => Some((named, path.to_owned())),
                Err(_) => Some((real, resolved()?.strip_prefix(real).ok()?.to_owned())),
            });
        let mut rules = Vec::new();
        let mut add = |path: &Path, only_unsettled: bool| {
            let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
            let path = folded(
                &Vec::from_iter(names.map(|name| name.as_os_str().to_string_lossy())).join("/"),
            );
            let groups =
                self.literals.find_overlapping_iter(&path).map(|found| found.pattern().as_usize());
            for &number in
                groups.chain([self.candidates.len() - 1]).flat_map(|group| &self.candidates[group])
            {
                let (pattern, rule, is_settled) = &self.patterns[number];
                rules.extend(
                    (!(only_unsettled && *is_settled) && pattern.matches(&path)).then_some(*rule),
                );
            }
        };
        if let Some((_, path)) = &in_project {
            add(path, false);
        }
        match (within, &in_project) {
            (Some(path), _) => add(path, false),
            (None, None) => add(&whole, false),
            (None, Some((project, path))) => {
                // As if it were found in the current folder, or in the top-level one that has it.
                if let Ok(path) = whole.strip_prefix(&self.current)
                    && self.current.starts_with(project)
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

/// Makes `path` absolute, with no `..`, by its text alone.
fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or(path.into()).components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
