//! Runs an async job whose GPU commands go into whichever encoder the caller brings.

use super::recorder::Recorder;
use super::{Device, Gpu};
use crate::{Error, Result};
use futures::channel::oneshot;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// After so many frames without an answer, a job asks whether its device is lost.
const PATIENCE: u64 = 32;

/// A job on a GPU, which advances one step each time that it is given an encoder.
///
/// It never submits, polls or blocks. The caller submits each encoder to the job's queue, and
/// polls the device, as a renderer does every frame. The step in an encoder that is dropped goes
/// into the next.
pub struct Task<'a, T>(Runner<dyn Future<Output = Result<T>> + 'a>);

impl<'a, T> Task<'a, T> {
    /// Sets a job up on a fresh back end. Nothing runs yet.
    pub(crate) fn new(device: &Device, job: impl AsyncFnOnce(&mut Gpu) -> Result<T> + 'a) -> Self {
        Self(Runner::new(device, |mut gpu| {
            Box::pin(async move { job(&mut gpu).await }) as Pin<Box<_>>
        }))
    }

    /// Records the job's next step, if the answer to its last one has arrived. Returns the result
    /// once, when the job has ended.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder) -> Poll<Result<T>> {
        let (outcome, has_recorded) = self.0.record(encoder);
        if has_recorded {
            self.0.recorder.count_submission();
        }
        outcome
    }

    /// Submits each step itself, until the job ends.
    pub fn wait(self) -> Result<T> {
        pollster::block_on(self.0.run(Waiting::Here))
    }
}

/// Who waits for the device, which delivers no readback unless a thread polls it.
#[derive(Clone, Copy)]
pub(crate) enum Waiting {
    /// The thread that runs the job.
    Here,
    /// A short-lived thread, so that an executor is never blocked.
    Aside,
}

/// A job and the commands that it has queued. It can be sent to another thread if the job can.
pub(crate) struct Runner<F: ?Sized> {
    recorder: Recorder,
    /// `None` once the job has returned.
    job: Option<Pin<Box<F>>>,
    /// Whether a step has gone into an encoder of the caller's.
    has_recorded: bool,
    /// The calls of `record` in a row that found no answer.
    idle_calls: u64,
}

impl<T, F: Future<Output = Result<T>> + ?Sized> Runner<F> {
    pub fn new(device: &Device, job: impl FnOnce(Gpu) -> Pin<Box<F>>) -> Self {
        let recorder = Recorder::new(device);
        Self {
            job: Some(job(Gpu::new(recorder.clone()))),
            recorder,
            has_recorded: false,
            idle_calls: 0,
        }
    }

    /// Takes the job as far as it can go, and also says whether that left any commands.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder) -> (Poll<Result<T>>, bool) {
        let Some(job) = &mut self.job else { return (Poll::Pending, false) };
        self.recorder.set_lending(true);
        self.recorder.recover();
        let mut outcome = job.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        // A lost device may never answer, and wgpu 30 would report our readbacks as errors of the
        // caller's submission.
        let is_idle = outcome.is_pending() && !self.recorder.has_commands();
        self.idle_calls = if is_idle { self.idle_calls + 1 } else { 0 };
        let is_suspect = self.idle_calls % PATIENCE == PATIENCE - 1
            || (cfg!(feature = "wgpu-30") && self.recorder.has_commands());
        let device = &self.recorder.device;
        let loss = || (is_suspect && device.is_lost()).then_some(Error::DeviceLost);
        if let Some(failure) = device.late_failure().or_else(loss) {
            self.recorder.discard();
            outcome = Poll::Ready(Err(failure));
        }
        if outcome.is_ready() {
            self.job = None;
        }
        self.has_recorded = true;
        (outcome, self.recorder.lend(encoder).is_some())
    }

    /// Submits each step at once, and waits for the device only when the job can go no further without it.
    pub async fn run(self, waiting: Waiting) -> Result<T> {
        let (recorder, mut job) = (self.recorder, self.job.ok_or(Error::Cancelled)?);
        recorder.set_lending(false);
        recorder.recover();
        // The last submission that nobody has waited for. That of a caller's encoder is unknown.
        let mut unawaited = self.has_recorded.then_some(None);
        loop {
            let step = poll_fn(|context| match job.as_mut().poll(context) {
                Poll::Pending if recorder.has_commands() || unawaited.is_some() => {
                    Poll::Ready(None)
                }
                outcome => outcome.map(Some),
            });
            if let Some(result) = step.await {
                return result;
            } else if recorder.has_commands() {
                unawaited = Some(submit(&recorder)?);
            } else if let Some(submission) = unawaited.take() {
                wait_for(&recorder.device, submission, waiting).await?;
            }
        }
    }
}

#[allow(clippy::useless_conversion, reason = "wgpu 30 returns a bare index")]
fn submit(recorder: &Recorder) -> Result<Option<wgpu::SubmissionIndex>> {
    let Device { device, queue, .. } = &recorder.device;
    recorder.count_submission();
    recorder.device.guarded(|| {
        let mut encoder = device.create_command_encoder(&Default::default());
        recorder.flush(&mut encoder);
        let (commands, began) = (encoder.finish(), web_time::Instant::now());
        let submission = queue.submit([commands]).into();
        // A software adapter takes one submission at a time, so this may have been a wait.
        if recorder.device.is_software() {
            recorder.device.meter.with(|traffic| traffic.time_waited += began.elapsed());
        }
        submission
    })
}

async fn wait_for(
    device: &Device,
    submission: Option<wgpu::SubmissionIndex>,
    waiting: Waiting,
) -> Result<()> {
    if let Waiting::Here = waiting {
        return device.wait_for(submission);
    }
    let (device, (sender, done)) = (device.clone(), oneshot::channel());
    let wait = move || _ = sender.send(device.wait_for(submission));
    std::thread::Builder::new().spawn(wait).map_err(Error::gpu)?;
    done.await.map_err(|_| Error::DeviceLost)?
}
