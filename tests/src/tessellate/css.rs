//! Long style sheets, which oxel applies itself. `usvg` applies short ones, and is the reference.

use fastrand::Rng;
use oxel::{Drawing, Result, Vec2};

fn read(sheet: &str, body: &str) -> Result<Drawing> {
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' width='40' height='20'>";
    Drawing::read(format!("{svg}<style>{sheet}</style>{body}</svg>").as_bytes(), 1.0)
}

fn pick<'a>(random: &mut Rng, choices: &'a str) -> &'a str {
    random.choice(Vec::from_iter(choices.split('|'))).unwrap()
}

#[test]
fn a_long_sheet_has_the_effect_of_the_same_rules_in_a_short_one() {
    let selectors = ".a|.b|.a.b|path.b|#p1|#p2.a|g .a|.a path|g > path|path + path|:first-child|*|\
        [class]|[class~='b']|.a, #p0|use|.b:hover|path::before";
    let declarations = "display: none|display: inline|fill: none|stroke: red|visibility: hidden|\
        marker: url(#m)|marker-end: none|font-family: \"&lt;}&amp;\"|/* }' */ fill: red";
    let attributes = "|class='a'|class='b'|class='b a'|class='a' style='transform: scale(3)'|\
        style = \"fill:none\" class='b'|display='none' class='a'";
    let padding = format!("/*{}*/ @media print {{ * {{ display: none }} }}", " ".repeat(5000));
    let mut changed = 0;
    for seed in 0..100 {
        let random = &mut Rng::with_seed(seed);
        let sheet = String::from_iter((0..6).map(|number| {
            let selector = pick(random, selectors);
            let [first, second] = [(); 2].map(|()| pick(random, "||| !important"));
            let other = pick(random, declarations);
            format!("{selector} {{ transform: translate({number}){first}; {other}{second} }}\n")
        }));
        let [outer, p0, p1, p2] = [(); 4].map(|()| pick(random, attributes));
        let body = format!(
            "<marker id='m'><line x2='1' stroke='red'/></marker><path id='p0' {p0} d='M0 0H1V2'/>\
            <g {outer}><path\nid='p1' {p1} d='M0 0H3V4'/><path id='p2' {p2} d='M0 0H5V6'/></g>\
            <use href='#p1'/>"
        );
        let expected = read(&sheet, &body).unwrap();
        assert_eq!(read(&format!("{padding}{sheet}"), &body).unwrap(), expected, "{sheet}{body}");
        changed += u32::from(expected != read("", &body).unwrap());
    }
    assert!(changed > 80, "{changed}");
}

/// Testing every rule on every path would be over the limit.
#[test]
fn each_of_ten_thousand_paths_gets_the_rule_of_its_class() {
    let rules = (0..10_001).map(|x| format!(".c{x}{{transform:translate({x})}}"));
    let paths = (0..10_001).map(|x| format!("<path class='c{x}' d='M0 0L1 1'/>"));
    let drawing = read(&String::from_iter(rules), &String::from_iter(paths)).unwrap();
    let starts = drawing.curves().iter().map(|curve| curve.points()[0]);
    assert!(starts.eq((0..10_001).map(|x| Vec2::new(x as f32, 0.0))));
}

#[test]
fn too_many_rules_that_any_element_may_match_are_refused() {
    let error = read(&"g path{fill:red}".repeat(10_001), &"<g/>".repeat(10_001)).unwrap_err();
    assert!(error.to_string().contains("its CSS is over the limit"), "{error}");
}

#[test]
fn with_an_element_in_an_entity_every_rule_counts_for_every_element() {
    let read = |count: usize| {
        let rules = String::from_iter((0..count).map(|x| format!(".c{x}{{fill:red}}")));
        let svg = format!(
            "<!DOCTYPE svg [<!ENTITY dot '<circle r=\"1\"/>'>]>\
            <svg xmlns='http://www.w3.org/2000/svg'><style>{rules}</style>&dot;{}</svg>",
            "<g/>".repeat(count)
        );
        Drawing::read(svg.as_bytes(), 1.0)
    };
    assert_eq!(read(500).unwrap().curves().len(), 4);
    let error = read(10_001).unwrap_err();
    assert!(error.to_string().contains("its XML entities"), "{error}");
}
