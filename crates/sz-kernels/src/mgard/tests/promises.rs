use super::{Coded, Field, bits, hills, plain, random_layout};
use crate::dice::Dice;
use crate::layout::Layout;
use crate::mgard::{Goal, Mgard};
use crate::rms::{Limit, SQUARE_OF_LIMIT, Steps};
use amric_core::{IndexBox, Real};

/// Hills, with any of: an offset, noise, spikes, a flat floor, and values that are not finite.
fn random_field<T: Real>(dice: &mut Dice) -> Field<T> {
    let (offset, noise) = ([0.0, 2.0, -40.0][dice.below(3)], [0.0, 1e-5, 1e-3][dice.below(3)]);
    let (floor, special) = ([-9.0, 0.5][dice.below(2)], [0, 0, 5, 300][dice.below(4)]);
    let spike = [0.0, 30.0][dice.below(2)];
    let mut cells = 0;
    Field::new(random_layout(dice), |at| {
        cells += 1;
        match dice.below(1000) {
            _ if cells <= 2 => offset + f64::from(cells),
            roll if roll < special => {
                [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY][roll % 4]
            }
            999 => offset + spike,
            roll => offset + (hills(at) + noise * roll as f64).max(floor),
        }
    })
}

/// The errors of the finite values, uncovered and covered, once all else has been checked.
fn errors<T: Real>(field: &Field<T>, coded: &Coded<T>) -> [Vec<f64>; 2] {
    let (mut errors, range) = ([Vec::new(), Vec::new()], coded.encoded.range);
    let mut pairs = field.values.iter().zip(&coded.restored);
    for (region, parts) in field.layout.boxes().iter().zip(field.layout.covered()) {
        let row = |[_, y, z]: [i64; 3]| (region.lo[0]..=region.hi[0]).map(move |x| [x, y, z]);
        for (cell, (&original, &restored)) in region.rows().flat_map(row).zip(&mut pairs) {
            if !original.to_f64().is_finite() {
                assert_eq!(bits(&[original]), bits(&[restored]));
                continue;
            }
            assert!((range.min..=range.max).contains(&restored.to_f64()));
            let covered = parts.iter().any(|part| part.contains(&IndexBox::new(cell, cell)));
            errors[usize::from(covered)].push((original.to_f64() - restored.to_f64()).abs());
        }
    }
    errors
}

fn largest(errors: &[Vec<f64>; 2]) -> f64 {
    errors.iter().flatten().copied().fold(0.0, f64::max)
}

fn mean_square(errors: &[f64], limit: f64) -> f64 {
    errors.iter().map(|error| (error / limit).powi(2)).sum::<f64>() / errors.len().max(1) as f64
}

fn check_random_fields<T: Real>(seed: u64) {
    let (mut dice, mut codec) = (Dice(seed), Mgard::default());
    for _ in 0..60 {
        let field = random_field::<T>(&mut dice);
        let bound = [100.0, 0.3, 1e-2, 1e-3, 4e-5][dice.below(5)];
        let coded = field.code(&mut codec, Goal::Pointwise(bound)).unwrap();
        assert!(largest(&errors(&field, &coded)) <= bound);

        let coded = field.code(&mut codec, Goal::Rms(Limit { rms: bound, steps: None })).unwrap();
        let errors = errors(&field, &coded);
        assert!(errors.iter().all(|errors| mean_square(errors, bound) <= 1.0));
        assert_eq!(coded.encoded.largest_error, Some(largest(&errors)));
    }
}

#[test]
fn bounds_and_limits_hold_in_single_precision() {
    check_random_fields::<f32>(1);
}

#[test]
fn bounds_and_limits_hold_in_double_precision() {
    check_random_fields::<f64>(2);
}

#[test]
fn given_steps_report_their_squared_errors_rounded_up() {
    let (mut dice, mut codec) = (Dice(3), Mgard::default());
    for _ in 0..20 {
        let field = random_field::<f64>(&mut dice);
        let limit = Limit { rms: 0.01, steps: Some(Steps { uncovered: 9.0, covered: 2.0 }) };
        let coded = field.code(&mut codec, Goal::Rms(limit)).unwrap();
        let reported = coded.encoded.squared_errors.unwrap();
        for (errors, reported) in
            errors(&field, &coded).iter().zip([reported.uncovered, reported.covered])
        {
            assert_eq!(reported.cells, errors.len() as u64);
            let mean = reported.sum as f64 / errors.len().max(1) as f64;
            let excess = mean - mean_square(errors, limit.rms) * SQUARE_OF_LIMIT as f64;
            assert!((0.0..=1.5).contains(&excess), "{excess}");
        }
    }
}

#[test]
fn rough_covered_cells_do_not_tighten_the_step_of_the_others() {
    let (region, part) = (IndexBox::new([0; 3], [31; 3]), IndexBox::new([0; 3], [31, 31, 7]));
    let layout = Layout::with_covered(vec![region], vec![vec![part]]).unwrap();
    let mut dice = Dice(4);
    let noise = |at: [f64; 3]| if at[2] < 8.0 { 1e-3 } else { 0.0 };
    let field = Field::<f64>::new(layout, |at| hills(at) + noise(at) * dice.below(500) as f64);
    let limit = Limit { rms: 0.01, steps: None };
    let coded = field.code(&mut Mgard::default(), Goal::Rms(limit)).unwrap();
    for errors in errors(&field, &coded) {
        assert!((0.9..=1.0).contains(&mean_square(&errors, limit.rms)));
    }
}

#[test]
fn cutting_a_box_changes_no_byte() {
    let whole = IndexBox::new([0; 3], [29, 19, 11]);
    let parts = [IndexBox::new([13, 0, 0], [29, 19, 11]), IndexBox::new([0; 3], [12, 19, 11])];
    let body = |boxes: &[IndexBox]| {
        let field = Field::<f32>::new(plain(boxes), hills);
        field.code(&mut Mgard::default(), Goal::Pointwise(0.01)).unwrap().body
    };
    assert_eq!(body(&[whole]), body(&parts));
    assert!(body(&[whole]).len() * 20 < 4 * whole.cells());
}

#[test]
fn long_pencils_and_several_pieces_come_back() {
    let mut dice = Dice(5);
    for hi in [[99_999, 0, 0], [599, 199, 0], [15, 23, 299]] {
        let layout = plain(&[IndexBox::new([0; 3], hi)]);
        let field = Field::<f32>::new(layout, |at| hills(at) + 1e-3 * dice.below(100) as f64);
        let coded = field.code(&mut Mgard::default(), Goal::Pointwise(1e-3)).unwrap();
        assert!(largest(&errors(&field, &coded)) <= 1e-3);
    }
}

#[test]
fn sides_of_one_and_two_come_back() {
    let mut codec = Mgard::default();
    for sides in (1..27).map(|n| [n % 3 + 1, n / 3 % 3 + 1, n / 9 + 1]) {
        let layout = plain(&[IndexBox::with_shape([7; 3], sides)]);
        let field = Field::<f64>::new(layout, |[x, y, z]| x - y * y + z * x * y);
        let coded = field.code(&mut codec, Goal::Pointwise(0.01)).unwrap();
        assert!(largest(&errors(&field, &coded)) <= 0.01);
    }
}

#[test]
fn what_the_arithmetic_cannot_serve_is_declined() {
    let layout = || plain(&[IndexBox::new([0; 3], [9; 3])]);
    let declines = |field: Field<f64>, goal| field.code(&mut Mgard::default(), goal).is_none();
    assert!(declines(Field::new(layout(), hills), Goal::Pointwise(1e-9)));
    assert!(declines(Field::new(layout(), |_| 1.0), Goal::Pointwise(0.1)));
    assert!(declines(Field::new(layout(), |_| f64::NAN), Goal::Pointwise(0.1)));
    let huge = |[x, ..]: [f64; 3]| if x < 5.0 { f64::MIN } else { f64::MAX };
    assert!(declines(Field::new(layout(), huge), Goal::Pointwise(1e306)));
    let limit = Limit { rms: 0.1, steps: Some(Steps::uniform(f32::NAN)) };
    assert!(declines(Field::new(layout(), hills), Goal::Rms(limit)));
    let specks: Vec<_> = (0..400).map(|i| IndexBox::with_shape([20 * i; 3], [2; 3])).collect();
    assert!(declines(Field::new(plain(&specks), hills), Goal::Pointwise(0.1)));
}
