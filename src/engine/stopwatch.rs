//! The time that each stage of a job takes.

use crate::job::Stage;
use web_time::Instant;

pub struct Stopwatch {
    stages: Vec<Stage>,
    last: Instant,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { stages: Vec::new(), last: Instant::now() }
    }

    /// Adds the time since the last lap to a stage.
    pub fn lap(&mut self, name: &'static str) {
        let began = std::mem::replace(&mut self.last, Instant::now());
        let time = self.last - began;
        match self.stages.iter_mut().find(|stage| stage.name == name) {
            Some(stage) => stage.time += time,
            None => self.stages.push(Stage { name, time }),
        }
    }

    pub fn stages(self) -> Vec<Stage> {
        self.stages
    }
}
