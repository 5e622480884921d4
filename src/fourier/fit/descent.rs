//! L-BFGS and plain gradient steps, as a state machine, so that a whole batch steps together.

use nalgebra::DVector;
use std::collections::VecDeque;

/// Steps that L-BFGS remembers.
const MEMORY: usize = 8;
/// The share of the promised gain that a step must bring.
const ARMIJO: f64 = 1e-4;
/// Shortens a step that fails.
const BACKTRACK: f64 = 0.4;
/// Failed steps in a row after which a direction is given up.
const TRIES: u32 = 6;
/// The search ends after this many small gains in a row.
const CALM: u32 = 3;

/// How to go downhill.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Roughly the inverse of the Hessian's diagonal, for L-BFGS; `None` for steps straight down
    /// the gradient.
    pub preconditioner: Option<DVector<f64>>,
    /// The longest step.
    pub longest: f64,
    /// A gain below this is small.
    pub tolerance: f64,
    /// The most steps.
    pub steps: u32,
}

/// A search for a local minimum, which asks for one evaluation at a time.
#[derive(Clone, Debug)]
pub struct Descent {
    rule: Rule,
    position: DVector<f64>,
    /// The value and the gradient there, once they are known.
    value: f64,
    gradient: DVector<f64>,
    step: DVector<f64>,
    /// Each step, the change of the gradient over it, and their product.
    history: VecDeque<(DVector<f64>, DVector<f64>, f64)>,
    tries: u32,
    calm: u32,
    taken: u32,
}

impl Descent {
    pub fn new(position: DVector<f64>, rule: Rule) -> Self {
        let (gradient, step) = (&position * 0.0, &position * 0.0);
        Self {
            rule,
            position,
            value: f64::INFINITY,
            gradient,
            step,
            history: VecDeque::new(),
            tries: 0,
            calm: 0,
            taken: 0,
        }
    }

    /// The best point so far.
    pub fn position(&self) -> &DVector<f64> {
        &self.position
    }

    /// The value there.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The point to evaluate next.
    pub fn proposal(&self) -> DVector<f64> {
        &self.position + &self.step
    }

    /// That point, and then those that it would retreat to in turn.
    pub fn proposals(&self) -> impl Iterator<Item = DVector<f64>> {
        let steps = std::iter::successors(Some(self.step.clone()), |step| Some(step * BACKTRACK));
        let count = if self.taken == 0 { 1 } else { TRIES - self.tries };
        steps.take(count as usize).map(|step| &self.position + step)
    }

    /// Whether its last proposal failed, so that the next is a shorter step the same way.
    pub fn has_retreated(&self) -> bool {
        self.tries > 0
    }

    pub fn is_settled(&self) -> bool {
        self.calm >= CALM
    }

    pub fn is_running(&self) -> bool {
        !self.is_settled() && self.taken <= self.rule.steps
    }

    /// Takes the value and the gradient at the proposal.
    pub fn record(&mut self, value: f64, gradient: DVector<f64>) {
        if !(value < self.value + ARMIJO * self.gradient.dot(&self.step)
            && gradient.sum().is_finite())
        {
            return self.retreat();
        }
        self.calm = if self.value - value < self.rule.tolerance { self.calm + 1 } else { 0 };
        let change = &gradient - &self.gradient;
        let bend = change.dot(&self.step);
        if self.rule.preconditioner.is_some() && bend > 0.0 {
            self.history.push_front((self.step.clone(), change, bend));
            self.history.truncate(MEMORY);
        }
        self.position += &self.step;
        (self.value, self.gradient, self.tries, self.taken) = (value, gradient, 0, self.taken + 1);
        self.aim();
    }

    fn retreat(&mut self) {
        self.step *= BACKTRACK;
        self.tries += 1;
        if self.tries >= TRIES {
            self.calm = if self.history.is_empty() { CALM } else { self.calm };
            self.history.clear();
            self.tries = 0;
            self.aim();
        }
    }

    fn aim(&mut self) {
        let longest = self.rule.longest;
        let (direction, length) = match &self.rule.preconditioner {
            Some(preconditioner) if self.history.is_empty() => {
                (self.gradient.component_mul(preconditioner), longest)
            }
            Some(preconditioner) => {
                let direction = self.newton_step(preconditioner);
                let length = direction.norm().min(longest);
                (direction, length)
            }
            None if self.taken > 1 => {
                (self.gradient.clone(), (1.5 * self.step.norm()).min(longest))
            }
            None => (self.gradient.clone(), longest),
        };
        self.step = &direction * (-length / direction.norm().max(f64::MIN_POSITIVE));
    }

    /// The two-loop recursion.
    fn newton_step(&self, preconditioner: &DVector<f64>) -> DVector<f64> {
        let (mut direction, mut shares) = (self.gradient.clone(), [0.0; MEMORY]);
        for (share, (step, change, bend)) in shares.iter_mut().zip(&self.history) {
            *share = step.dot(&direction) / bend;
            direction.axpy(-*share, change, 1.0);
        }
        let (_, change, bend) = &self.history[0];
        direction.component_mul_assign(preconditioner);
        direction *= bend / change.dot(&change.component_mul(preconditioner));
        for (share, (step, change, bend)) in shares.iter().zip(&self.history).rev() {
            direction.axpy(share - change.dot(&direction) / bend, step, 1.0);
        }
        direction
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pair(x: f64, y: f64) -> DVector<f64> {
        DVector::from_vec(vec![x, y])
    }

    fn minimise(
        preconditioner: Option<DVector<f64>>,
        function: impl Fn(f64, f64) -> [f64; 3],
    ) -> (DVector<f64>, u32) {
        let mut descent = Descent::new(
            pair(-1.2, 1.0),
            Rule { preconditioner, longest: 0.5, tolerance: 1e-14, steps: 5000 },
        );
        let mut evaluations = 0;
        while descent.is_running() {
            let at = descent.proposal();
            let [value, by_x, by_y] = function(at[0], at[1]);
            descent.record(value, pair(by_x, by_y));
            evaluations += 1;
        }
        (descent.position, evaluations)
    }

    #[test]
    fn both_rules_follow_a_curved_valley_and_memory_makes_it_quick() {
        let valley = |x: f64, y: f64| {
            let depth = y - x * x;
            [
                (1.0 - x).powi(2) + 10.0 * depth * depth,
                2.0 * (x - 1.0) - 40.0 * x * depth,
                20.0 * depth,
            ]
        };
        let [(quick, few), (plain, many)] =
            [Some(pair(1.0, 1.0)), None].map(|rule| minimise(rule, valley));
        assert!((quick - pair(1.0, 1.0)).norm() < 1e-5 && (plain - pair(1.0, 1.0)).norm() < 1e-4);
        assert!(few < 60 && many > 4 * few, "{few} and {many} evaluations");
    }

    #[test]
    fn a_function_that_is_flat_or_not_a_number_ends_the_search_where_it_began() {
        for value in [0.0, f64::NAN] {
            assert_eq!(minimise(Some(pair(1.0, 1.0)), |_, _| [value; 3]).0, pair(-1.2, 1.0));
        }
    }
}
