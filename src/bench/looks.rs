//! Passes of the proposal network, from the field to the logits on the host.

use super::clock::{Clock, Trial};
use super::images::{self, Size};
use super::output::Output;
use super::results::{Parameter, Work};
use super::workload::Kernels;
use crate::image::Image;
use crate::job::{Settings, Start};
use crate::kernel::{Field, Look, Network, Stepwise, Window};
use crate::start::PlacedStart;
use crate::{Result, proposal};

pub struct Looks {
    image: Image<'static>,
    look: Look,
    /// The rows' names, and the looks in each.
    batches: [(&'static str, usize); 2],
}

impl Looks {
    pub fn new(size: Size) -> Result<Self> {
        let phantom = images::ellipsoid([64; 3])?;
        let ([low, high], image) = (phantom.bounds(), phantom.image());
        let target =
            PlacedStart::alone(&Start::bounds(low, high), image.grid(), &Settings::default())?;
        let batches = [("one_look", 1), ("many_looks", size.choose(32, 2))];
        Ok(Self { image, look: proposal::first_look(&target), batches })
    }
}

impl Kernels for Looks {
    async fn trials(&self, backend: &mut impl Stepwise, clock: &Clock) -> Result<Vec<Trial>> {
        backend.load_field(&Field::whole(&self.image, Window::of(&self.image)?, 0.5)).await?;
        let (network, mut trials) = (Network::of(3), Vec::new());
        // Each tensor is written once and read once.
        let bytes = 2 * size_of::<f32>() * network.values_before(network.tensor_count());
        for (name, count) in self.batches {
            let looks = vec![self.look; count];
            let (samples, logits) = clock.repeat(async || backend.look(&looks, &[]).await).await?;
            let work = Work::new(name, count * bytes).with([
                ("size", Parameter::Size([network.side(0) as usize; 3])),
                ("looks", Parameter::Count(count)),
            ]);
            trials.push(Trial { work, samples, output: Output::Values(logits.concat()) });
        }
        Ok(trials)
    }
}
