//! One type for a CUDA stream and for the emulator, so that both run the same launch code.

use glam::UVec3;
use oxel_std::launch::{Block, Function, Kernel, Result, Stream};

use super::{Gpu, Ledger};

#[derive(Clone)]
pub enum AnyStream {
    #[cfg(feature = "cuda")]
    Cuda(oxel_cuda::CudaStream),
    #[cfg(feature = "emulator")]
    Emulator(oxel_emulator::Emulator),
}

macro_rules! on {
    ($any:expr, $stream:ident => $both:expr) => {
        on!($any, $stream => $both, $stream => $both)
    };
    ($any:expr, $cuda:pat => $on_cuda:expr, $emulator:pat => $on_emulator:expr) => {
        match $any {
            #[cfg(feature = "cuda")]
            AnyStream::Cuda($cuda) => $on_cuda,
            #[cfg(feature = "emulator")]
            AnyStream::Emulator($emulator) => $on_emulator,
            #[cfg(not(any(feature = "cuda", feature = "emulator")))]
            _ => unreachable!(),
        }
    };
}

impl AnyStream {
    pub fn name(&self) -> String {
        on!(self, cuda => format!("cuda:{}", cuda.card().index), _ => "emulator".into())
    }

    pub fn sibling(&self) -> Result<Self> {
        on!(self, cuda => cuda.sibling().map(Self::Cuda), _ => Ok(self.clone()))
    }

    pub fn f64_slowdown(&self) -> u32 {
        on!(self, cuda => cuda.card().f64_slowdown.max(1), _ => 1)
    }

    /// The stream behind it, for `what` only a card takes.
    #[cfg(feature = "cuda")]
    #[cfg_attr(not(feature = "emulator"), allow(unused_variables))]
    pub fn cuda(&self, what: &str) -> crate::Result<&oxel_cuda::CudaStream> {
        on!(self, cuda => Ok(cuda),
            _ => Err(crate::Error::Invalid(format!("the emulator takes no {what}"))))
    }

    pub fn same_device(&self, other: &Self) -> bool {
        on!(self,
            a => on!(other, b => a.card().index == b.card().index, _ => false),
            a => on!(other, _ => false, b => a.same_device(b)))
    }
}

impl Gpu {
    fn is_rehearsing(&self) -> bool {
        self.ledger.as_deref().is_some_and(Ledger::is_rehearsal)
    }

    fn end_any_rehearsal(&self) -> Result<()> {
        self.ledger.as_deref().map_or(Ok(()), Ledger::check)
    }
}

/// Your own kernels can run on it, in order with oxel's.
impl Stream for Gpu {
    fn alloc(&self, bytes: u64) -> Result<u64> {
        let alloc = || on!(&self.stream, stream => stream.alloc(bytes));
        self.ledger.as_ref().map_or_else(alloc, |ledger| Ok(ledger.alloc(bytes, alloc)))
    }

    unsafe fn free(&self, address: u64) {
        if self.is_rehearsing() && !Ledger::is_real(address) {
            return;
        }
        // SAFETY: The contract is the same.
        unsafe { on!(&self.stream, stream => stream.free(address)) }
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        if self.is_rehearsing() {
            return Ok(());
        }
        // SAFETY: The contract is the same.
        unsafe { on!(&self.stream, stream => stream.write(address, bytes)) }
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.end_any_rehearsal()?;
        // SAFETY: The contract is the same.
        unsafe { on!(&self.stream, stream => stream.read(address, bytes)) }
    }

    fn synchronize(&self) -> Result<()> {
        self.end_any_rehearsal()?;
        on!(&self.stream, stream => stream.synchronize())
    }

    fn load<K: Kernel>(&self, ptx: &'static str, block: Block) -> Result<Function> {
        on!(&self.stream, stream => stream.load::<K>(ptx, block))
    }

    unsafe fn launch<K: Kernel>(
        &self,
        function: Function,
        blocks: UVec3,
        grid: K::Grid,
        args: K::Args,
    ) -> Result<()> {
        if self.is_rehearsing() {
            return Ok(());
        }
        // SAFETY: The contract is the same.
        unsafe { on!(&self.stream, stream => stream.launch::<K>(function, blocks, grid, args)) }
    }
}
