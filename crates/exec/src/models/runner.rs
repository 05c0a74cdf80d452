//! Makes calls side by side within a budget, and tries failed ones again.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use codeatlas_model::spelled;

use super::{Deadline, EngineError};
use crate::interrupts::Delay;
use crate::process::TICK;

/// An engine that fails on this many units in a row is taken to be down, or not logged in.
const MAX_FAILURES_IN_A_ROW: usize = 8;
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// More threads than this would only exhaust the machine.
const MAX_JOBS: usize = 256;

/// It is told where a run stands.
pub type OnProgress = dyn Fn(&RunProgress) + Send + Sync;

/// How much a run may spend.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// How many calls run at once, up to 256.
    pub jobs: usize,
    /// No call starts after this. Those that run are paid for, and may finish.
    pub duration: Option<Duration>,
    /// How many calls are made in all.
    pub max_attempts: Option<usize>,
    /// How often a unit is tried again in one run.
    pub retries: u32,
    /// Of one call.
    pub timeout: Duration,
    /// The pause after a failed call. It doubles with each further failure, up to a minute.
    pub backoff: Duration,
}

/// Where a run stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunProgress {
    /// What is being worked on, such as `files`.
    pub stage: String,
    pub done: usize,
    pub total: usize,
    /// Since the run began.
    pub elapsed: Duration,
    /// Of this stage, at its pace so far.
    pub remaining: Option<Duration>,
    /// The run ends here.
    pub is_interrupted: bool,
}

spelled! {
    /// Why a run ended.
    Ending {
        /// Every unit was tried.
        Finished = "finished",
        /// The time was up.
        Duration = "duration",
        /// The calls were used up.
        MaxAttempts = "max_attempts",
        Interrupted = "interrupted",
        /// The engine cannot be used.
        EngineFailed = "engine_failed",
    }
}

/// What came of one call.
pub enum Attempt<R> {
    Replied(R),
    /// With the reason, and the reply if it only came late.
    Failed(String, Option<R>),
}

/// While one exists, Ctrl-C ends its calls and not the process.
pub struct Runner {
    budget: Budget,
    began: Instant,
    delay: Delay,
    is_cancelled: Box<dyn Fn() -> bool + Send + Sync>,
    progress: Option<Arc<OnProgress>>,
    failures_in_a_row: usize,
    pub calls: usize,
    /// Why the engine cannot be used.
    pub obstacle: Option<String>,
    /// It stays `Finished` until something else happens.
    pub ending: Ending,
}

struct Call {
    job: usize,
    /// Before this one.
    tries: u32,
    pause: Duration,
    /// What was wrong with the last reply.
    complaint: Option<String>,
}

impl Default for Budget {
    fn default() -> Budget {
        let (timeout, backoff) = (Duration::from_secs(600), Duration::from_secs(1));
        Budget { jobs: 1, duration: None, max_attempts: None, retries: 2, timeout, backoff }
    }
}

impl Runner {
    pub fn new(
        budget: Budget,
        progress: Option<Arc<OnProgress>>,
        is_cancelled: Box<dyn Fn() -> bool + Send + Sync>,
    ) -> Runner {
        let (began, delay, ending) = (Instant::now(), Delay::new(), Ending::Finished);
        Runner { budget, began, delay, is_cancelled, progress, failures_in_a_row: 0, calls: 0, obstacle: None, ending }
    }

    /// Calls `ask` for each of `count` jobs, with the complaint about its last reply. `settle` stores each attempt on
    /// this thread, and gives a complaint if the job is still open. If it fails, the run does.
    pub fn run<R: Send, E>(
        &mut self,
        stage: &str,
        count: usize,
        ask: impl Fn(usize, Option<&str>, &Deadline<'_>) -> Result<R, EngineError> + Sync,
        mut settle: impl FnMut(usize, Attempt<R>) -> Result<Option<String>, E>,
    ) -> Result<(), E> {
        let mut waiting: VecDeque<Call> =
            (0..count).map(|job| Call { job, tries: 0, pause: Duration::ZERO, complaint: None }).collect();
        let (began, must_stop, (sender, answers)) = (Instant::now(), AtomicBool::new(false), mpsc::channel());
        let (is_stopped, timeout) = (|| must_stop.load(Ordering::Relaxed), self.budget.timeout);
        // A call that pauses keeps its place, so that a failing engine gets fewer calls and not more.
        let (mut pausing, mut running, mut done) = (Vec::<(Instant, Call)>::new(), 0, 0);
        self.report(stage, (done, count), began);
        std::thread::scope(|scope| {
            while running > 0 || !(waiting.is_empty() && pausing.is_empty()) && self.may_go_on() {
                must_stop.store(self.is_interrupted(), Ordering::Relaxed);
                let room = self.budget.jobs.clamp(1, MAX_JOBS) - running - pausing.len();
                pausing
                    .extend(waiting.drain(..room.min(waiting.len())).map(|call| (Instant::now() + call.pause, call)));
                while let Some(ready) = pausing.iter().position(|(until, _)| *until <= Instant::now()) {
                    if !self.may_go_on() {
                        break;
                    }
                    let ((_, call), sender, ask, is_stopped) =
                        (pausing.remove(ready), sender.clone(), &ask, &is_stopped);
                    (running, self.calls) = (running + 1, self.calls + 1);
                    scope.spawn(move || {
                        let deadline = Deadline::new(timeout, is_stopped);
                        let answer =
                            catch_unwind(AssertUnwindSafe(|| ask(call.job, call.complaint.as_deref(), &deadline)));
                        let answer = answer.unwrap_or_else(|_| Err(EngineError::failed("the engine panicked")));
                        sender.send((call, answer, deadline.remaining().is_zero()))
                    });
                }
                let Ok((call, answer, is_late)) = answers.recv_timeout(TICK) else { continue };
                running -= 1;
                let attempt = match answer {
                    Ok(reply) if is_late => Attempt::Failed(format!("the reply came after {timeout:?}"), Some(reply)),
                    Ok(reply) => Attempt::Replied(reply),
                    // Neither is the unit's fault.
                    Err(_) if is_stopped() => continue,
                    Err(EngineError { message, is_lasting: true }) => {
                        self.give_up(message);
                        continue;
                    }
                    Err(error) => Attempt::Failed(error.message, None),
                };
                let has_failed = matches!(attempt, Attempt::Failed(..));
                let complaint = settle(call.job, attempt).inspect_err(|_| must_stop.store(true, Ordering::Relaxed))?;
                match self.follow_up(call, has_failed, complaint) {
                    Some(again) => waiting.push_front(again),
                    None => done += 1,
                }
                self.report(stage, (done, count), began);
            }
            Ok(())
        })?;
        if self.is_interrupted() {
            self.report(stage, (done, count), began);
        }
        Ok(())
    }

    /// Whether another call may start. If not, [`Runner::ending`] says why.
    fn may_go_on(&mut self) -> bool {
        self.is_interrupted();
        if self.ending == Ending::Finished && self.budget.duration.is_some_and(|own| self.began.elapsed() >= own) {
            self.ending = Ending::Duration;
        } else if self.ending == Ending::Finished && self.budget.max_attempts.is_some_and(|own| self.calls >= own) {
            self.ending = Ending::MaxAttempts;
        }
        self.ending == Ending::Finished
    }

    fn is_interrupted(&mut self) -> bool {
        if self.delay.is_interrupted() || (self.is_cancelled)() {
            self.ending = Ending::Interrupted;
        }
        self.ending == Ending::Interrupted
    }

    /// The next call of a job that is still open, if it has one left.
    fn follow_up(&mut self, call: Call, has_failed: bool, complaint: Option<String>) -> Option<Call> {
        self.failures_in_a_row *= usize::from(has_failed);
        let (complaint, tries) = (complaint?, call.tries + 1);
        if call.tries >= self.budget.retries {
            self.failures_in_a_row += usize::from(has_failed);
            if self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
                self.give_up(format!("the engine failed on {MAX_FAILURES_IN_A_ROW} units in a row: {complaint}"));
            }
            return None;
        }
        // Calls that met a rate limit together must not come back together.
        let pause = self.budget.backoff.saturating_mul(1 << call.tries.min(16)).min(MAX_PAUSE);
        Some(match has_failed {
            true => Call { tries, pause: pause.mul_f32(0.75 + fastrand::f32() / 2.0), ..call },
            false => Call { tries, pause: Duration::ZERO, complaint: Some(complaint), ..call },
        })
    }

    fn give_up(&mut self, reason: String) {
        (self.ending, self.obstacle) = (Ending::EngineFailed, self.obstacle.take().or(Some(reason)));
    }

    fn report(&self, stage: &str, (done, total): (usize, usize), began: Instant) {
        let Some(progress) = self.progress.as_ref().filter(|_| total > 0) else { return };
        let is_interrupted = self.ending == Ending::Interrupted;
        progress(&RunProgress::new(stage, (done, total), [self.began.elapsed(), began.elapsed()], is_interrupted));
    }
}

impl RunProgress {
    /// Takes the time since the run began, and since the stage did.
    #[doc(hidden)]
    pub fn new(
        stage: &str,
        (done, total): (usize, usize),
        [elapsed, in_stage]: [Duration; 2],
        is_interrupted: bool,
    ) -> Self {
        let seconds = in_stage.as_secs_f64() * total.saturating_sub(done) as f64 / done as f64;
        RunProgress {
            stage: stage.to_owned(),
            done,
            total,
            elapsed,
            remaining: Duration::try_from_secs_f64(seconds).ok(),
            is_interrupted,
        }
    }
}
