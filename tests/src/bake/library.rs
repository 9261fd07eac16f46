//! Batches and the command's defaults, through the library.

use std::fs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use oxel::batch::{Batch, BatchPlan, Event, FileRule, Operation, Rules, Setting, Summary, Task};
use oxel::{Alpha, Color, Container, DdsHeader, Device, Filter, Format, Image, MipOptions, Normal};
use oxel::{SaveOptions, Wrap};
use oxel_reference::pixels;

use super::batch::{lines, with_art, written};
use crate::command::Folder;

fn batch(folder: &Folder) -> Batch {
    Batch::new(Operation::Mip, [folder.path("art")], folder.path("out"))
}

fn counts(summary: Summary) -> [usize; 4] {
    [summary.written, summary.up_to_date, summary.failed, summary.cancelled]
}

fn run(plan: &BatchPlan) -> [usize; 4] {
    counts(plan.run(&Device::cpu(), &AtomicBool::new(false), |_| ()).unwrap())
}

#[test]
fn typed_rules_give_the_bytes_and_the_state_of_a_rules_file() {
    let folder = with_art(&["art/rock.png", "art/rock_n.png", "art/ui/icon.png", "art/wip.png"]);
    let rules = vec![
        FileRule::matching(["*_n.*"])
            .set(Setting::Normal(Normal::Xyz))
            .set(Setting::Format(Format::Bc5)),
        FileRule::matching(["ui/"])
            .unset(&Setting::Zstd(0))
            .set(Setting::Wrap([Wrap::Repeat, Wrap::Clamp])),
        FileRule::matching(["wip*"]).skip(true),
        FileRule::matching(["*.exr"]).set(Setting::Clamp),
    ];
    let rules = Rules::new(Operation::Mip, rules, folder.path("")).unwrap();
    let plan =
        batch(&folder).settings([Setting::Zstd(3), Setting::Bleed]).rules(rules).plan().unwrap();
    assert_eq!(plan.warnings(), ["rule 4 matches no file"]);
    assert_eq!(
        Vec::from_iter(plan.tasks().iter().map(Task::cache_key)),
        ["mip zstd=3 bleed", "mip normal=xyz format=bc5 zstd=3", "mip wrap=repeat,clamp bleed"]
    );
    assert!(!folder.path("out").exists());
    assert_eq!(run(&plan), [3, 0, 0, 0]);

    let file = "[[rule]]\nmatch = '*_n.*'\nnormal = true\nformat = 'bc5'\n\
        [[rule]]\nmatch = 'ui/'\nzstd = false\nwrap = ['repeat', 'clamp']\n\
        [[rule]]\nmatch = 'wip*'\nskip = true";
    fs::write(folder.path("rules.toml"), file).unwrap();
    let flags = "--rules rules.toml --bleed --zstd=3";
    assert_eq!(written(&folder, &format!("mip art -o out {flags}")), [""; 0]);
    assert_eq!(written(&folder, &format!("mip art -o other {flags}")).len(), 3);
    for name in ["rock.ktx2", "rock_n.ktx2", "ui/icon.ktx2"] {
        assert_eq!(folder.read(&format!("out/{name}")), folder.read(&format!("other/{name}")));
    }
}

#[test]
fn a_task_can_run_elsewhere_and_be_recorded_here() {
    let folder = with_art(&["art/a.png", "art/b.png"]);
    let plan = batch(&folder).settings([Setting::Format(Format::Bc1)]).plan().unwrap();
    for task in plan.tasks() {
        let stale = plan.check(task).unwrap().unwrap();
        let sent = Task::from_json(&task.to_json().unwrap()).unwrap();
        assert_eq!(&sent, task);
        assert_eq!(sent.run(&Device::cpu()).unwrap().chain.format(), Format::Bc1);
        if task.input().ends_with("b.png") {
            // The input changes after it was read, so the output must stay stale.
            fs::copy(folder.path("art/a.png"), task.input()).unwrap();
        }
        plan.record(stale).unwrap();
    }
    assert_eq!(written(&folder, "mip art -o out --format bc1"), ["art/b.png"]);

    let other_build = plan.tasks()[0].to_json().unwrap().replace("revision\":\"", "revision\":\"x");
    assert!(Task::from_json(&other_build).unwrap_err().to_string().contains("writes other bytes"));
    let older = plan.tasks()[0].to_json().unwrap().replace(env!("CARGO_PKG_VERSION"), "0.0.1");
    assert!(Task::from_json(&older).unwrap_err().to_string().contains("from oxel 0.0.1"));
}

#[test]
fn every_setting_survives_the_trip_as_text() {
    let texts = "filter=catmull-rom levels=3 round=up max-size=9 coverage=0.3 normal=xy \
        format=rgba16f swizzle=-rg0-a swizzle=1bgr zstd=22 dds-header=legacy quality=best fit=pad \
        format=uastc format=etc1s format=etc1s-alpha zstd=0 rdo=0.25 \
        color=gamma=2.2 output-color=srgb alpha=premultiply wrap=mirror101 wrap=repeat,clamp \
        size=3x4 scale=0.1 kernel=-0.25,1.5 detail-growth=1.25 flip-y";
    for text in texts.split(' ') {
        assert_eq!(text.parse::<Setting>().unwrap().to_string(), text);
    }
    for (text, cause) in [("levels", "needs a value"), ("bleed=1", "no value"), ("x", "no setting")]
    {
        assert!(text.parse::<Setting>().unwrap_err().to_string().contains(cause), "{text}");
    }
}

#[test]
fn the_cache_key_ignores_order_repeats_and_defaults() {
    let key = |settings: &[Setting]| {
        Task::new(Operation::Mip, settings, "a.png", "a.ktx2").unwrap().cache_key()
    };
    let spelled_out =
        [Operation::Mip.defaults(), vec![Setting::FlipY, Setting::Levels(9)]].concat();
    assert_eq!(key(&spelled_out), "mip levels=9 flip-y");
    assert_eq!(
        key(&[Setting::Levels(2), Setting::Levels(9), Setting::FlipY]),
        "mip levels=9 flip-y"
    );
    assert_eq!(key(&[Setting::Filter(Filter::Kaiser)]), "mip filter=kaiser");
}

#[test]
fn invalid_settings_are_refused_before_any_file_is_read() {
    let data_and_alpha = [Setting::Data, Setting::Alpha(Alpha::Weighted)];
    for (operation, settings, output, cause) in [
        (Operation::Blur, &[Setting::Bleed][..], "a.png", "blur has no setting `bleed`"),
        (Operation::Resize, &[], "a.png", "resize needs a size"),
        (Operation::Mip, &data_and_alpha, "a.dds", "`data` cannot be used with `alpha`"),
        (Operation::Mip, &[Setting::Zstd(23)], "a.ktx2", "not 23"),
        (Operation::Mip, &[Setting::Format(Format::Bc1Rgb)], "a.dds", "DDS cannot hold bc1rgb"),
    ] {
        let error = Task::new(operation, settings, "missing.png", output).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let folder = Folder::new();
    let input = folder.path("in.png");
    let in_place = Task::new(Operation::Blur, &[Setting::Sigma(1.0)], &input, &input).unwrap();
    assert!(in_place.run(&Device::cpu()).unwrap_err().to_string().contains("would be overwritten"));
}

#[test]
fn cancelling_starts_no_more_tasks_and_the_next_run_does_the_rest() {
    let folder = with_art(&["art/a.png", "art/b.png", "art/c.png"]);
    fs::write(folder.path("art/d.png"), "x").unwrap();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let events = Mutex::new(Vec::new());
    let run_until = |cancels: bool| {
        let cancel = AtomicBool::new(false);
        let on_event = |event: Event| {
            cancel.store(cancels, Ordering::Relaxed);
            events.lock().unwrap().push(format!("{event:?}")[..5].to_owned());
        };
        let plan = batch(&folder).plan().unwrap();
        counts(one_thread.install(|| plan.run(&Device::cpu(), &cancel, on_event)).unwrap())
    };
    assert_eq!(run_until(true), [1, 0, 0, 3]);
    assert_eq!(folder.names("out").len(), 2);
    assert_eq!(run_until(false), [2, 1, 1, 0]);
    assert_eq!(
        events.lock().unwrap().join(" "),
        "Start Writt UpToD Start Writt Start Writt Start Faile"
    );
}

#[test]
fn a_dry_run_lists_the_stale_outputs_and_writes_nothing() {
    let folder = with_art(&["art/a.png", "art/b_n.png"]);
    fs::write(folder.path("rules.toml"), "[[rule]]\nmatch = '*_n.*'\nnormal = true").unwrap();
    let command = "mip art -o out --rules rules.toml --levels 2";
    let listed = folder.succeed(&format!("{command} --dry-run"));
    assert!(listed.contains("out/b_n.ktx2: to write from art/b_n.png with --levels=2 --normal\n"));
    assert!(listed.ends_with("out: 2 to write, 0 up to date\n"), "{listed}");
    assert_eq!(
        folder.succeed("blur in.png -o x.png --sigma 2 --dry-run"),
        "x.png: to write from in.png with --sigma=2\n"
    );
    folder.refuse("blur gone.png -o x.png --sigma 2 --dry-run", 1, "gone.png");
    assert_eq!(folder.names(""), ["art", "in.png", "rules.toml"]);

    folder.succeed(command);
    fs::copy(folder.path("in.png"), folder.path("art/a.png")).unwrap();
    // New times on the same contents would refresh the state in a real run.
    fs::write(folder.path("out/b_n.ktx2"), folder.read("out/b_n.ktx2")).unwrap();
    let stored = || ["out/.oxel-state.jsonl", "out/a.ktx2"].map(|name| folder.read(name));
    let before = stored();
    let report = lines(&folder.succeed(&format!("{command} --dry-run --json --device cuda:99")));
    assert_eq!(report["art/a.png"]["status"], "to write");
    assert_eq!(report["art/b_n.png"]["status"], "up to date");
    assert_eq!(stored(), before);

    let plan = batch(&folder).dry_run(true).plan().unwrap();
    assert!(plan.record(plan.check(&plan.tasks()[0]).unwrap().unwrap()).is_err());
}

#[test]
fn adapted_options_give_the_commands_bytes_and_plain_options_stay_as_released() {
    let folder = Folder::new();
    let no_blue = pixels::image(8, 8, Format::Rgba8, |x, y, channel| {
        [f64::from(100 + 9 * x), f64::from(90 + 7 * y), 0.0, 255.0][channel]
    });
    no_blue.save(folder.path("xy.png")).unwrap();
    let ramp =
        pixels::image(
            8,
            8,
            Format::Rgba32F,
            |x, _, channel| {
                if channel == 3 { 1.0 } else { f64::from(x) / 8.0 }
            },
        );
    ramp.save(folder.path("ramp.exr")).unwrap();
    let legacy = SaveOptions::new().dds_header(DdsHeader::Legacy);
    let new = MipOptions::new;
    for (input, output, flags, options, save) in [
        ("xy.png", "a.ktx2", "--normal", new().normal(Normal::Xyz), SaveOptions::new()),
        ("ramp.exr", "a.ktx2", "--format bc7", new().format(Format::Bc7), SaveOptions::new()),
        ("in.png", "a.dds", "--dds-header legacy", new(), legacy),
    ] {
        folder.succeed(&format!("mip {input} -o {output} {flags}"));
        let image = Image::open(folder.path(input)).unwrap();
        let path = folder.path(&format!("library_{output}"));
        let bytes = |options: &MipOptions| {
            Device::cpu().mip(&image, options).unwrap().save_with(&path, save).unwrap();
            fs::read(&path).unwrap()
        };
        let adapted = options.clone().adapted_to(&image, Container::of(output).unwrap(), save);
        assert_eq!(bytes(&adapted.unwrap()), folder.read(output), "{flags}");
        assert_ne!(bytes(&options), folder.read(output), "{flags}");
    }
    assert_eq!(folder.chain("a.ktx2").info().color(), Color::Srgb);
}
