//! Suggests the name that a mistyped word was meant to be, and parses names from a list.

/// More suggestions than this are no better than the whole list.
const MAX_SUGGESTIONS: usize = 5;

/// Each row has words that other tools and APIs use, then oxel's names for them. The words are
/// [folded](fold).
type Synonyms = &'static [(&'static str, &'static str)];

const COMMANDS: Synonyms = &[
    ("bake compress create encode texture", "mip"),
    ("transcode deflate", "convert"),
    ("decode decompress unpack", "extract"),
    ("cube cubemap ibl prefilter skybox", "env"),
    ("glb model", "gltf"),
    ("diff psnr", "compare"),
    ("identify inspect", "info"),
    ("scale resample", "resize"),
    ("gpus", "devices"),
];

const SETTINGS: Synonyms = &[
    ("mips mipmap mipmaps miplevels", "levels"),
    ("codec compress compression encode", "format"),
    ("srgb linear gamma", "color"),
    ("premultiply premultiplied", "alpha"),
    ("zcmp supercompress", "zstd"),
    ("yflip vflip", "flip-y"),
    ("platform", "target"),
    ("jobs", "threads"),
    ("cpu gpu cuda", "device"),
    ("glob pattern files", "match"),
    ("exclude ignore", "skip"),
];

const VALUES: Synonyms = &[
    ("dxt1 bc1a", "bc1"),
    ("dxt3 dxt5 bc2", "bc3"),
    ("dxt s3tc", "bc1 bc3"),
    ("bc bcn", "bc1 bc3 bc4 bc5 bc7"),
    ("ati1 rgtc1", "bc4"),
    ("ati2 3dc rgtc2", "bc5"),
    ("bptc", "bc7 bc6h"),
    ("bc6", "bc6h"),
    ("astc", "astc4x4 astc6x6 astc8x8"),
    ("etc", "etc2-rgb etc2-rgba etc1s"),
    ("etc1", "etc2-rgb etc1s"),
    ("etc2rgb8", "etc2-rgb"),
    ("etc2rgba8", "etc2-rgba"),
    ("basis basisu ktx2", "uastc etc1s"),
    ("basislz", "etc1s"),
    ("rgb rgb8 rgba r8g8b8a8", "rgba8"),
    ("half", "rgba16f"),
    ("android ios phone", "mobile"),
    ("pc windows linux mac macos console", "desktop"),
    ("browser gltf threejs", "web"),
    ("albedo basecolor diffuse emissive", "color"),
    ("ao data metallic occlusion orm roughness", "mask"),
    ("bump displacement", "height"),
    ("bilinear linear tent", "triangle"),
    ("bicubic cubic", "catmull-rom mitchell"),
    ("point", "nearest"),
    ("area average", "box"),
    ("wrap tile", "repeat"),
    ("reflect", "mirror"),
    ("straight", "weighted"),
    ("low", "fast"),
    ("medium default", "normal"),
    ("high slow thorough exhaustive", "best"),
    ("specular", "ggx"),
    ("sheen", "charlie"),
    ("diffuse irradiance", "lambert"),
    ("gpu nvidia", "cuda"),
];

/// What a word was meant to name.
#[derive(Clone, Copy)]
pub enum Vocabulary {
    Commands,
    /// Flags, and the keys of rules.
    Settings,
    Values,
}

impl Vocabulary {
    /// Returns a question such as "did you mean `bc3`?", if `typed` suggests any of `names`. Each
    /// suggestion is shown after `prefix`.
    pub fn question(self, typed: &str, names: &[&str], prefix: &str) -> Option<String> {
        let likely = self.likely(&fold(typed), names);
        let quoted = Vec::from_iter(likely.iter().map(|name| format!("`{prefix}{name}`")));
        (1..=MAX_SUGGESTIONS)
            .contains(&quoted.len())
            .then(|| format!("did you mean {}?", alternatives(&quoted)))
    }

    /// Returns the [question](Self::question) if there is one, and otherwise lists `names`.
    pub fn advice(self, typed: &str, names: &[&str]) -> String {
        self.question(typed, names, "")
            .unwrap_or_else(|| format!("expected one of {}", names.join(", ")))
    }

    /// Returns the names that pass the strictest test that any name passes.
    fn likely<'a>(self, typed: &str, names: &[&'a str]) -> Vec<&'a str> {
        let synonyms = match self {
            Self::Commands => COMMANDS,
            Self::Settings => SETTINGS,
            Self::Values => VALUES,
        };
        let rows = synonyms.iter().filter(|(words, _)| words.split(' ').any(|word| word == typed));
        let meant = Vec::from_iter(rows.flat_map(|(_, names)| names.split(' ')).map(fold));
        // Lower ranks are likelier.
        let rank = |name: &str| {
            // Two words differ by at least the difference of their lengths.
            let max_edits = typed.len().min(name.len() + 1) / 3;
            let edits = (typed.len().abs_diff(name.len()) <= max_edits)
                .then(|| strsim::osa_distance(typed, name))
                .filter(|&edits| edits <= max_edits);
            match edits {
                Some(0) => Some((0, 0)),
                _ if meant.iter().any(|meant| meant == name) => Some((1, 0)),
                _ if typed.len() >= 3 && (name.starts_with(typed) || name.ends_with(typed)) => {
                    Some((2, 0))
                }
                Some(1) => Some((3, 0)),
                // As in `VK_FORMAT_BC7_SRGB_BLOCK`. The longest name explains the most.
                _ if name.len() >= 3 && typed.contains(name) => Some((4, typed.len() - name.len())),
                _ => edits.map(|edits| (5, edits)),
            }
        };
        let ranked = Vec::from_iter(names.iter().filter_map(|&it| Some((rank(&fold(it))?, it))));
        let best = ranked.iter().map(|&(rank, _)| rank).min();
        ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, name)| name).collect()
    }
}

/// Returns only the letters and digits of `word`, in lower case.
fn fold(word: &str) -> String {
    word.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Joins `words` as in "a, b or c".
pub fn alternatives(words: &[String]) -> String {
    match words {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        _ => words.concat(),
    }
}

/// Returns the value of `choices` that `text` names, in any case. The error says what was expected.
pub fn choose<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|&(_, value)| value).ok_or_else(|| {
        Vocabulary::Values.advice(text, &Vec::from_iter(choices.iter().map(|&(name, _)| name)))
    })
}

/// Returns the message for the option `name`, whose value `text` is not what was `expected`.
pub fn invalid_value(name: &str, text: &str, expected: impl std::fmt::Display) -> String {
    format!("invalid value '{text}' for `{name}`: {expected}")
}
