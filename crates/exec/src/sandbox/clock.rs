//! What ends a run before its last case.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::Error;
use crate::interrupts::Delay;

#[derive(Clone, Debug)]
pub enum Stop {
    /// There is nothing left to do.
    Finished,
    /// A limit was reached, or the target is gone. What was found until then holds.
    Early(String),
    Interrupted,
    Broken(Error),
}

/// While it exists, Ctrl-C is put off.
pub struct Clock<'a> {
    began: Instant,
    time: Duration,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    delay: Delay,
    stopped: OnceLock<Stop>,
}

impl<'a> Clock<'a> {
    pub fn new(time: Duration, is_cancelled: &'a (dyn Fn() -> bool + Sync)) -> Clock<'a> {
        Clock { began: Instant::now(), time, is_cancelled, delay: Delay::new(), stopped: OnceLock::new() }
    }

    /// Set-up does not count against a run's time.
    pub fn restart(&mut self, time: Duration) {
        (self.began, self.time) = (Instant::now(), time);
    }

    pub fn check(&self) -> Result<(), Stop> {
        match self.stopped.get() {
            Some(stop) => Err(stop.clone()),
            None if self.delay.is_interrupted() || (self.is_cancelled)() => Err(Stop::Interrupted),
            None if self.began.elapsed() > self.time => Err(Stop::Early("it reached `run_timeout_ms`".to_owned())),
            None => Ok(()),
        }
    }

    /// Ends the waits of all threads. The first reason stands.
    pub fn stop(&self, stop: Stop) -> Stop {
        self.stopped.get_or_init(|| stop).clone()
    }

    pub fn sleep_until(&self, moment: Instant) -> Result<(), Stop> {
        while let Some(rest) = moment.checked_duration_since(Instant::now()) {
            self.check()?;
            std::thread::sleep(rest.min(super::TICK));
        }
        self.check()
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Broken(error)
    }
}
