//! A batch's folder, passed between the library and the command. `.ci/cross` runs these tests on
//! Linux with the command of another system.

use std::fs;
use std::sync::atomic::AtomicBool;

use oxel::Device;
use oxel::batch::{Batch, Operation};

use crate::bake::batch::written;
use crate::command::Folder;

#[test]
fn a_batch_state_moves_between_systems() {
    for (operation, name) in [(Operation::Mip, "mip"), (Operation::Pyramid, "pyramid")] {
        let folder = Folder::new();
        let add = |path: &str| {
            fs::create_dir_all(folder.path(path).parent().unwrap()).unwrap();
            fs::copy(folder.path("in.png"), folder.path(path)).unwrap();
        };
        let bake_here = |output| {
            let plan = Batch::new(operation, [folder.path("art")], folder.path(output)).plan();
            let summary = plan.unwrap().run(&Device::cpu(), &AtomicBool::new(false), |_| ());
            summary.map(|summary| (summary.written, summary.up_to_date)).unwrap()
        };
        add("art/Trees/forêt/oak.png");
        assert_eq!(bake_here("here"), (1, 0));

        fs::rename(folder.path("here"), folder.path("there")).unwrap();
        add("art/Trees/forêt/ash.png");
        assert_eq!(written(&folder, &format!("{name} art -o there")).len(), 1);

        fs::rename(folder.path("there"), folder.path("back")).unwrap();
        assert_eq!(bake_here("back"), (0, 2));
    }
}
