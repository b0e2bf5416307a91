use crate::{Simd, Work, run_fastest};

/// The least and the greatest of values among which is no NaN.
pub fn extremes<T: Copy + PartialOrd>(values: &[T]) -> Option<(T, T)> {
    run_fastest(Extremes(values))
}

struct Extremes<'a, T>(&'a [T]);

impl<T: Copy + PartialOrd> Work for Extremes<'_, T> {
    type Output = Option<(T, T)>;

    #[inline(always)]
    fn run(self, _: impl Simd) -> Option<(T, T)> {
        const LANES: usize = 16;
        let (lesser, greater) = (|a, b| if a < b { a } else { b }, |a, b| if a > b { a } else { b });
        let (first, (rounds, rest)) = (*self.0.first()?, self.0.as_chunks::<LANES>());
        let (mut least, mut greatest) = ([first; LANES], [first; LANES]);
        for round in rounds {
            for lane in 0..LANES {
                (least[lane], greatest[lane]) =
                    (lesser(least[lane], round[lane]), greater(greatest[lane], round[lane]));
            }
        }
        let candidates = least.iter().chain(&greatest).chain(rest);
        Some(candidates.fold((first, first), |ends, value| (lesser(ends.0, *value), greater(ends.1, *value))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_are_found_wherever_they_stand() {
        assert_eq!(extremes::<f64>(&[]), None);
        for (low, high) in (0..40).flat_map(|low| (0..40).map(move |high| (low, high))).filter(|(a, b)| a != b) {
            let mut values = [0.5; 40];
            (values[low], values[high]) = (-3.0, 7.0);
            assert_eq!(extremes(&values), Some((-3.0, 7.0)));
        }
    }
}
