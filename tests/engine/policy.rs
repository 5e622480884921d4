//! Presets as data, and the tuning that overrides them.

use pellicle::image::Mask;
use pellicle::job::{Hint, Model, Preset};
use pellicle::phantom::Nuclei;
use pellicle::{Engine, Error, Grid, Segmentation, Settings, Start, policy_of};
use proptest::prelude::*;
use proptest::sample::select;

const PRESETS: [Option<Preset>; 5] = {
    use Preset::*;
    [None, Some(Brain), Some(Nuclei), Some(Membranes), Some(Published)]
};

fn tuned(base: &Settings, lines: &[&str]) -> Settings {
    let mut settings = base.clone();
    settings.tuning.extend(lines.iter().map(|&line| line.into()));
    settings
}

/// The fits of a small image from no start, and from one of each kind.
fn fits(settings: &Settings, is_picture: bool) -> [pellicle::Result<Segmentation>; 2] {
    let size = if is_picture { [64, 64, 1] } else { [32, 32, 16] };
    let field = Nuclei::on(Grid::new(size, [1.0; 3]).unwrap(), 5.0).with_noise(0.2, 1);
    let centre = |index: usize| field.balls()[index].0;
    let truth = field.truth().to_u32();
    let starts = [
        Start::seed(centre(0)),
        Start::bounds(centre(1).map(|at| at - 6.0), centre(1).map(|at| at + 6.0)),
        Hint::Mask(Mask { corner: [0; 3], inside: truth.mapv(|label| label == 3) }).into(),
        Start::around(),
    ];
    [&[], &starts[..]].map(|starts| Engine::cpu().segment(&field.image(), starts, settings))
}

fn volumes(settings: &Settings) -> Vec<f64> {
    let objects = fits(settings, true).into_iter().flat_map(|result| result.unwrap().objects);
    objects.map(|object| object.measures.content).collect()
}

/// Each number of a policy, after its dotted key.
fn numbers(key: &str, value: &toml::Value) -> Vec<(String, toml::Value)> {
    match value {
        toml::Value::Table(table) => {
            table.iter().flat_map(|(name, one)| numbers(&format!("{key}.{name}"), one)).collect()
        }
        toml::Value::Float(_) | toml::Value::Integer(_) => vec![(key[1..].into(), value.clone())],
        _ => Vec::new(),
    }
}

#[test]
fn a_preset_is_no_more_than_its_printed_policy() {
    for (preset, model) in PRESETS.into_iter().flat_map(|p| [(p, Model::Mesh), (p, Model::Fourier)])
    {
        let plain = Settings { model, ..Settings::default() };
        let by_name = Settings { preset, ..plain.clone() };
        let by_text = tuned(&plain, &[&policy_of(&by_name, true).unwrap()]);
        assert_eq!(volumes(&by_text), volumes(&by_name), "{preset:?}, {model:?}");
    }
}

#[test]
fn a_level_passes_its_tuning_on_to_those_that_are_like_it() {
    let unpolished = tuned(&Settings::default(), &["mesh.polish.crisp = 2"]);
    let total = |lines| volumes(&tuned(&unpolished, lines))[..3].iter().sum::<f64>();
    let (outward, inward) =
        ("levels.near.evidence.pressure = 1", "levels.near.evidence.pressure = -1");
    let (plain, swollen, shrunk) = (total(&[]), total(&[outward]), total(&[outward, inward]));
    assert!(shrunk < 0.97 * plain && swollen > 1.03 * plain, "{shrunk}, {plain}, {swollen}");
}

#[test]
fn a_slip_in_a_tuning_is_named() {
    for (line, cause) in [
        ("mesh.contct = 3", "unknown field `contct`"),
        ("mesh.contact = 'hard'", "expected f32 in `mesh.contact`"),
        ("mesh.contact = nan", "beyond a million"),
        ("mesh.contact", "expected `=`"),
        ("levels.fin.rounds = 3", "levels.fin"),
        ("mesh.growth.levels = ['@none']", "@none is no level"),
        ("levels.edges.like = '@fine'", "like itself"),
        ("fourier.orders = []", "orders rise"),
        ("levels.edges.meshing.coarsest = 0", "at least 0.05"),
        ("mesh.refinement.box_leeway = -1", "not negative"),
    ] {
        let error = tuned(&Settings::default(), &[line]).validate().unwrap_err();
        assert!(matches!(&error, Error::BadTuning(text) if text.contains(cause)), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::support::seeded(48))]

    #[test]
    fn no_number_of_a_policy_causes_a_panic(
        preset in select(&PRESETS),
        model in select(&[Model::Mesh, Model::Fourier]),
        is_picture: bool,
        index: prop::sample::Index,
        factor in select(&[0, -1, 10]),
    ) {
        let base = Settings { preset, model, ..Settings::default() };
        let all = numbers("", &toml::from_str(&policy_of(&base, is_picture).unwrap()).unwrap());
        let line = match index.get(&all) {
            (key, toml::Value::Integer(value)) => format!("{key} = {}", value.max(&1) * factor),
            (key, value) => format!("{key} = {:?}", value.as_float().unwrap() * factor as f64),
        };
        for result in fits(&tuned(&base, &[&line]), is_picture) {
            prop_assert!(matches!(result, Ok(_) | Err(Error::BadTuning(_) | Error::TooLarge { .. } | Error::BadSetting { .. })), "{line}");
        }
    }
}
