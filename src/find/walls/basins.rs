//! Divides a relief into basins, and joins those that no wall parts.

use super::flood::flood;
use crate::find::raster::Raster;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// The weighted mean of some heights.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    fn of(height: f32, weight: f32) -> Self {
        let weight = if height.is_nan() { 0.0 } else { weight };
        Self { sum: f64::from(height.max(f32::MIN) * weight), weight: weight.into() }
    }

    fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.weight += other.weight;
    }

    fn value(self) -> f32 {
        (self.sum / self.weight) as f32
    }
}

#[derive(Clone, Debug, Default)]
struct Basin {
    ground: Mean,
    /// The height of its border with each neighbour.
    walls: BTreeMap<u32, Mean>,
    /// The basin that it has become part of.
    joined: Option<u32>,
}

/// The basins as they stand, numbered from 1. Missing data is in basin 0.
pub struct Partition {
    /// The basin of each cell.
    pub basins: Vec<u32>,
    /// The mean height of each basin.
    pub heights: Vec<f32>,
    /// The cells in each basin.
    pub sizes: Vec<f32>,
}

/// The basins of a relief, numbered from 1.
pub struct Basins {
    /// The first basin of each cell.
    owners: Vec<u32>,
    basins: Vec<Basin>,
    /// How high a wall noise alone can make.
    ripple: f32,
}

impl Basins {
    /// Floods a relief from its pits.
    pub fn of(relief: &Raster, pits: &[usize], ripple: f32) -> Self {
        let Raster { layout, values } = relief;
        let mut owners = vec![0; values.len()];
        for (&pit, owner) in pits.iter().zip(1..) {
            owners[pit] = owner;
        }
        flood(relief, &mut owners, |_, index| !values[index].is_nan());
        let mut basins = vec![Basin::default(); pits.len() + 1];
        for (index, &owner) in owners.iter().enumerate().filter(|&(_, &owner)| owner != 0) {
            let basin = &mut basins[owner as usize];
            basin.ground.add(Mean::of(values[index], 1.0));
            layout.for_neighbours(index, |next, axis| {
                if ![0, owner].contains(&owners[next]) {
                    let face = Mean::of(values[index].max(values[next]), layout.step[axis].recip());
                    basin.walls.entry(owners[next]).or_default().add(face);
                }
            });
        }
        Self { owners, basins, ripple }
    }

    /// Joins neighbours, across the faintest wall first, until all walls are at least this high.
    pub fn join_below(&mut self, least: f32) {
        // The bits of positive floats sort as the floats do.
        let entry =
            |height: f32, a: u32, b: u32| Reverse(((height + 1.0).max(0.0).to_bits(), a, b));
        let mut queue = BinaryHeap::new();
        for (a, basin) in (0..).zip(&self.basins) {
            let later = basin.walls.keys().filter(|&&b| a < b);
            queue.extend(later.filter_map(|&b| Some(entry(self.wall(a, b)?, a, b))));
        }
        while let Some(oldest @ Reverse((_, a, b))) = queue.pop() {
            let Some(height) = self.wall(a, b) else { continue };
            if entry(height, a, b) < oldest {
                queue.push(entry(height, a, b));
            } else if height < least {
                let (kept, changed) = self.join(a, b);
                let walls = changed.into_iter().filter_map(|b| Some((self.wall(kept, b)?, b)));
                queue.extend(walls.map(|(height, b)| entry(height, kept, b)));
            }
        }
    }

    pub fn partition(&self) -> Partition {
        let mut numbers = vec![0; self.basins.len()];
        let (mut heights, mut sizes) = (Vec::new(), Vec::new());
        for (basin, number) in self.basins.iter().zip(&mut numbers) {
            if basin.joined.is_none() {
                *number = heights.len() as u32;
                heights.push(basin.ground.value());
                sizes.push(basin.ground.weight as f32);
            }
        }
        for first in 0..numbers.len() {
            let chain = std::iter::successors(Some(first as u32), |&basin| {
                self.basins[basin as usize].joined
            });
            numbers[first] = chain.last().map_or(0, |root| numbers[root as usize]);
        }
        let basins = self.owners.iter().map(|&owner| numbers[owner as usize]).collect();
        Partition { basins, heights, sizes }
    }

    /// How far the border of two basins rises above their ground; `None` if they have none.
    fn wall(&self, a: u32, b: u32) -> Option<f32> {
        let border = self.basins[a as usize].walls.get(&b)?.value();
        let [a, b] = [a, b].map(|basin| self.basins[basin as usize].ground.value());
        // A dent of noise on the slope of a membrane is no cell, however high it lies.
        let rise = border - a.max(b);
        Some(if self.ripple > 0.0 && rise < self.ripple { rise } else { border - (a + b) / 2.0 })
    }

    /// Returns the basin that is left, and the neighbours whose wall with it has changed.
    fn join(&mut self, a: u32, b: u32) -> (u32, Vec<u32>) {
        let size = |basin: u32| self.basins[basin as usize].ground.weight;
        let (kept, lost) = if size(a) >= size(b) { (a, b) } else { (b, a) };
        let gone = Basin { joined: Some(kept), ..Basin::default() };
        let Basin { ground, mut walls, .. } =
            std::mem::replace(&mut self.basins[lost as usize], gone);
        walls.remove(&kept);
        self.basins[kept as usize].ground.add(ground);
        self.basins[kept as usize].walls.remove(&lost);
        for (&other, &wall) in &walls {
            self.basins[other as usize].walls.remove(&lost);
            self.basins[other as usize].walls.entry(kept).or_default().add(wall);
            self.basins[kept as usize].walls.entry(other).or_default().add(wall);
        }
        (kept, walls.into_keys().collect())
    }
}
