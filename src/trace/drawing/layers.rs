//! Places the boxes of a directed graph in layers, so that edges run downwards and stay short.
//!
//! Long edges get no stand-in boxes in the layers that they cross, which keeps the time near linear.

const SWEEPS: usize = 6;

/// Where a box goes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub layer: u32,
    /// Its left edge. The leftmost is at 0.
    pub x: f32,
}

/// Places boxes of these widths, `gap` apart. An edge leads from an upper box to a lower one. Where edges form a cycle,
/// one that is found from a later box gives way.
pub fn place(widths: &[f32], edges: &[(u32, u32)], gap: f32) -> Vec<Place> {
    let count = widths.len();
    let (mut above, mut below) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(upper, lower) in edges {
        above[lower as usize].push(upper as usize);
        below[upper as usize].push(lower as usize);
    }
    let order = inputs_first(&above);
    let layers = assign_layers(&order, &above, &below);
    let mut rows = vec![Vec::new(); layers.iter().max().map_or(0, |last| last + 1)];
    for &item in &order {
        rows[layers[item]].push(item);
    }

    let mut centres = vec![0.0; count];
    for sweep in 0..SWEEPS {
        let neighbours = if sweep % 2 == 0 { &above } else { &below };
        for index in 0..rows.len() {
            let row = if sweep % 2 == 0 { index } else { rows.len() - 1 - index };
            // Near neighbours pull harder, so that the chains of effect and control run straight.
            let wish = |item: usize| {
                let pulls =
                    neighbours[item].iter().map(|&other| (1.0 / layers[other].abs_diff(row).max(1) as f32, other));
                let (sum, weight) =
                    pulls.fold((0.0, 0.0), |(sum, total), (pull, other)| (sum + pull * centres[other], total + pull));
                if weight > 0.0 { sum / weight } else { centres[item] }
            };
            let mut wishes: Vec<(usize, f32)> = rows[row].iter().map(|&item| (item, wish(item))).collect();
            wishes.sort_by(|a, b| a.1.total_cmp(&b.1));
            spread(&wishes, widths, gap, &mut centres);
        }
    }
    let left = (0..count).map(|item| centres[item] - widths[item] / 2.0).fold(f32::INFINITY, f32::min);
    (0..count).map(|item| Place { layer: layers[item] as u32, x: centres[item] - widths[item] / 2.0 - left }).collect()
}

fn inputs_first(above: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::with_capacity(above.len());
    let mut seen = vec![false; above.len()];
    let mut stack = Vec::new();
    for root in 0..above.len() {
        if !std::mem::replace(&mut seen[root], true) {
            stack.push((root, above[root].iter()));
        }
        while let Some((item, inputs)) = stack.last_mut() {
            match inputs.find(|&&input| !std::mem::replace(&mut seen[input], true)) {
                Some(&input) => stack.push((input, above[input].iter())),
                None => {
                    order.push(*item);
                    stack.pop();
                }
            }
        }
    }
    order
}

/// Each box goes below its inputs. It then sinks to just above its first user.
fn assign_layers(order: &[usize], above: &[Vec<usize>], below: &[Vec<usize>]) -> Vec<usize> {
    let mut layers = vec![0; order.len()];
    for &item in order {
        layers[item] = above[item].iter().map(|&input| layers[input] + 1).max().unwrap_or(0);
    }
    for &item in order.iter().rev() {
        let first_user = below[item].iter().map(|&user| layers[user]).filter(|&layer| layer > layers[item]).min();
        layers[item] = first_user.map_or(layers[item], |layer| layer - 1);
    }
    layers
}

/// Puts a row's boxes as near to their wished centres as they can be without overlapping: boxes that collide are
/// joined into a run, which sits at the mean of its members' wishes.
fn spread(wishes: &[(usize, f32)], widths: &[f32], gap: f32, centres: &mut [f32]) {
    let mut runs: Vec<(f32, usize)> = Vec::new();
    let mut packed_end = 0.0;
    for &(item, wish) in wishes {
        centres[item] = packed_end + widths[item] / 2.0;
        packed_end += widths[item] + gap;
        let (mut total_shift, mut members) = (wish - centres[item], 1);
        while let Some((shift, count)) = runs.pop_if(|run| run.0 / run.1 as f32 > total_shift / members as f32) {
            total_shift += shift;
            members += count;
        }
        runs.push((total_shift, members));
    }
    let shifts = runs.into_iter().flat_map(|(total, members)| std::iter::repeat_n(total / members as f32, members));
    for (&(item, _), shift) in wishes.iter().zip(shifts) {
        centres[item] += shift;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diamond_is_symmetric_and_its_arms_do_not_overlap() {
        let places = place(&[10.0; 4], &[(0, 1), (0, 2), (1, 3), (2, 3)], 4.0);
        let found: Vec<_> = places.iter().map(|place| (place.layer, place.x)).collect();
        assert_eq!(found, [(0, 7.0), (1, 0.0), (1, 14.0), (2, 7.0)]);
    }

    #[test]
    fn a_constant_sinks_to_its_user_and_a_cycle_ends() {
        let places = place(&[10.0; 4], &[(0, 1), (1, 2), (3, 2)], 4.0);
        assert_eq!(places[3].layer, 1);
        assert_eq!(place(&[10.0; 2], &[(0, 1), (1, 0)], 4.0).len(), 2);
    }
}
