//! Student's t distribution, from a table that the compiler works out.

/// The degrees of freedom of each row. They are even, because the distribution is then a finite sum.
const FREEDOMS: [usize; 8] = [2, 4, 6, 10, 16, 32, 64, 256];
/// Column `i` is for the t with t / (1 + t) = i / STEPS, which reaches infinity.
const STEPS: usize = 48;

static TABLE: [[f32; STEPS + 1]; FREEDOMS.len()] = {
    let mut table = [[1.0; STEPS + 1]; FREEDOMS.len()];
    let mut cell = 0;
    while cell < FREEDOMS.len() * STEPS {
        let (row, column) = (cell / STEPS, cell % STEPS);
        table[row][column] = exactly(column as f64 / (STEPS - column) as f64, FREEDOMS[row]) as f32;
        cell += 1;
    }
    table
};

/// The probability that |T| is at most `t`. Below two degrees of `freedom` it falls linearly, to 0 at none.
pub(super) fn within(t: f32, freedom: f32) -> f32 {
    let place = (1.0 - 1.0 / (1.0 + t)) * STEPS as f32;
    let column = (place as usize).min(STEPS - 1);
    let at = |row: usize| TABLE[row][column] + (TABLE[row][column + 1] - TABLE[row][column]) * (place - column as f32);
    match FREEDOMS.iter().position(|&row| freedom < row as f32) {
        Some(0) => at(0) * freedom.max(0.0) / 2.0,
        Some(row) => {
            // The distribution is nearly linear in 1 / freedom.
            let (below, above) = (FREEDOMS[row - 1] as f32, FREEDOMS[row] as f32);
            at(row - 1) + (at(row) - at(row - 1)) * above * (freedom - below) / (freedom * (above - below))
        }
        None => at(FREEDOMS.len() - 1),
    }
}

const fn exactly(t: f64, freedom: usize) -> f64 {
    let square = freedom as f64 + t * t;
    let (mut sum, mut term, mut k) = (0.0, 1.0, 0);
    while k < freedom {
        sum += term;
        k += 2;
        term *= freedom as f64 / square * (k - 1) as f64 / k as f64;
    }
    // Newton's square root, as the library's is not `const`.
    let mut root = square;
    while root * root - square > 1e-12 * square {
        root = (root + square / root) / 2.0;
    }
    sum * t / root
}

#[cfg(test)]
mod tests {
    use super::within;

    #[test]
    fn it_gives_the_textbook_quantiles() {
        let quantiles =
            [(4.303, 2.0, 0.95), (3.182, 3.0, 0.95), (0.727, 5.0, 0.5), (1.725, 20.0, 0.9), (1.96, 1e4, 0.95)];
        for (t, freedom, probability) in quantiles {
            assert!((within(t, freedom) - probability).abs() < 0.003, "{t}, {freedom}: {}", within(t, freedom));
        }
        assert_eq!([within(0.0, 9.0), within(f32::INFINITY, 9.0), within(5.0, -0.5)], [0.0, 1.0, 0.0]);
    }
}
