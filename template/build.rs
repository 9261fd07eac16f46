use std::env;
use std::path::Path;

use oxel_builder::{Error, PtxBuilder};

fn main() -> Result<(), Error> {
    let ptx = Path::new(&env::var_os("OUT_DIR").unwrap()).join("kernels.ptx");
    PtxBuilder::new("kernels").arch("sm_75").copy_to(ptx).build()?;
    Ok(())
}
