//! A JSON tree that keeps the text of every number and string, so that no value is rounded.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::base::{Error, Result};

/// Deeper values, like all `extras`, are not parsed. Nothing that oxel reads is that deep.
const MAX_DEPTH: u32 = 12;

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Json {
    Object(BTreeMap<String, Json>),
    Array(Vec<Json>),
    Verbatim(Box<RawValue>),
}

impl Default for Json {
    fn default() -> Self {
        Self::Object(BTreeMap::new())
    }
}

impl Json {
    pub fn parse(text: &str) -> Result<Self> {
        let json = serde_json::from_str(text).and_then(|raw| Self::expand(raw, MAX_DEPTH));
        json.map_err(|error| Error::Decode(format!("it is not a glTF model: {error}")))
    }

    fn expand(raw: &RawValue, depth: u32) -> serde_json::Result<Self> {
        let text = raw.get();
        Ok(if depth > 0 && text.starts_with('{') {
            let members = serde_json::from_str::<BTreeMap<String, &RawValue>>(text)?.into_iter();
            let member = |(key, raw): (String, _)| {
                let depth = if key == "extras" { 0 } else { depth - 1 };
                Ok((key, Self::expand(raw, depth)?))
            };
            Self::Object(members.map(member).collect::<serde_json::Result<_>>()?)
        } else if depth > 0 && text.starts_with('[') {
            let items = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter();
            Self::Array(
                items.map(|raw| Self::expand(raw, depth - 1)).collect::<serde_json::Result<_>>()?,
            )
        } else {
            Self::Verbatim(raw.to_owned())
        })
    }

    pub fn of(value: impl Serialize) -> Self {
        Self::Verbatim(serde_json::value::to_raw_value(&value).expect("it is a number or text"))
    }

    /// Returns a number or a string, if this is one of that type.
    pub fn value<T: DeserializeOwned>(&self) -> Option<T> {
        let Self::Verbatim(raw) = self else { return None };
        serde_json::from_str(raw.get()).ok()
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Self::Object(members) = self { members.get(key) } else { None }
    }

    pub fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |json, key| json.get(key))
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.value()
    }

    /// Returns the count, offset or index at `key`, if there is one. glTF allows it to be written
    /// as `1.0`. `owner` names this object in an error.
    pub fn integer(&self, key: &str, owner: &str) -> Result<Option<usize>> {
        let Some(json) = self.get(key) else { return Ok(None) };
        let is_whole = |number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number);
        let number = json.value().filter(is_whole).ok_or_else(|| {
            Error::Decode(format!("{owner}.{key} is not a whole number of 0 or more"))
        })?;
        Ok(Some(number as usize))
    }

    pub fn members(&self) -> impl Iterator<Item = (&String, &Self)> {
        (if let Self::Object(members) = self { Some(members) } else { None }).into_iter().flatten()
    }

    /// Returns the items of the array at `key`. There are none if it is missing.
    pub fn items(&self, key: &str) -> &[Self] {
        if let Some(Self::Array(items)) = self.get(key) { items } else { &[] }
    }

    /// Returns the value at `key`, after adding an empty object there if it has none. Anything that
    /// is not an object becomes one.
    pub fn entry(&mut self, key: &str) -> &mut Self {
        match self {
            Self::Object(members) => members.entry(key.into()).or_default(),
            other => {
                *other = Self::default();
                other.entry(key)
            }
        }
    }

    /// Returns the array at `key`, after adding an empty one there if it has none.
    pub fn items_mut(&mut self, key: &str) -> &mut Vec<Self> {
        let entry = self.entry(key);
        if !matches!(entry, Self::Array(_)) {
            *entry = Self::Array(Vec::new());
        }
        let Self::Array(items) = entry else { unreachable!("it has just become an array") };
        items
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) {
        *self.entry(key) = Self::of(value);
    }

    pub fn remove(&mut self, key: &str) {
        if let Self::Object(members) = self {
            members.remove(key);
        }
    }

    /// Calls `visit` with the path and the value of every member, at any depth.
    pub fn walk(&self, path: &str, visit: &mut impl FnMut(&str, &Self)) {
        for (key, value) in self.members() {
            let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            visit(&path, value);
            value.walk(&path, visit);
        }
        if let Self::Array(items) = self {
            for (index, item) in items.iter().enumerate() {
                item.walk(&format!("{path}[{index}]"), visit);
            }
        }
    }
}
