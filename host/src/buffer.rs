//! Large buffers in the host's memory.

use std::io;

use crate::Result;

/// `count` zeroed values, or an error where `vec!` would abort.
pub fn zeroed<T: bytemuck::Zeroable>(count: u64) -> Result<Vec<T>> {
    let values = usize::try_from(count).ok().and_then(|count| bytemuck::try_zeroed_vec(count).ok());
    values.ok_or_else(|| {
        let message =
            format!("cannot allocate {} bytes", u128::from(count) * size_of::<T>() as u128);
        io::Error::new(io::ErrorKind::OutOfMemory, message).into()
    })
}
