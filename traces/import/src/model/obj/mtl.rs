//! The MTL files that give an OBJ file its materials.
//!
//! Such files often name others that were never passed on, so a missing one is only a warning.

use super::statements::{self, Statement, split_word};
use crate::model::{Alpha, Files, Map, Material, Model, Role, files, place_at_line};
use crate::{ImportError, assets};
use fragsim_trace::Wrap;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// Fills in the model's materials. `wanted` has the index of each, and its line in `obj`.
pub fn read_libraries(
    obj: &Path,
    libraries: &[(String, usize)],
    mut wanted: HashMap<String, (usize, usize)>,
    files: &mut Files,
    model: &mut Model,
) -> Result<(), ImportError> {
    wanted.iter().for_each(|(name, &(index, _))| model.materials[index].name = name.clone());
    let (mut seen, mut all_were_read) = (HashSet::new(), true);
    for (names, line) in libraries {
        // The line holds one name with spaces, or several that each end in `.mtl`.
        let is_list =
            names.split_whitespace().all(|name| assets::extension(name.as_ref()) == "mtl");
        let names = if is_list { names.split_whitespace().collect() } else { vec![&**names] };
        for path in names.into_iter().map(|name| files::locate(obj, name)) {
            if !seen.insert(path.clone()) {
                continue;
            }
            match files.read(&path) {
                Ok(bytes) => read(&path, &assets::decode(&bytes), &mut wanted, files, model)?,
                Err(cause) => {
                    let place = place_at_line(obj, *line);
                    files.hold(0).map_err(|limit| ImportError::new(&place, limit))?;
                    let cause = format!("its materials are left out: {cause}");
                    model.warnings.push(ImportError::new(place, cause));
                    all_were_read = false;
                }
            }
        }
    }
    let mut undefined: Vec<_> = wanted.into_iter().filter(|_| all_were_read).collect();
    undefined.sort_by_key(|&(_, (index, _))| index);
    model.warnings.extend(undefined.into_iter().map(|(name, (_, line))| {
        let cause = format!("no MTL file defines `{name}`, so it is drawn in grey");
        ImportError::new(place_at_line(obj, line), cause)
    }));
    Ok(())
}

fn read(
    path: &Path,
    text: &str,
    wanted: &mut HashMap<String, (usize, usize)>,
    files: &mut Files,
    model: &mut Model,
) -> Result<(), ImportError> {
    let (mut current, mut given) = (None, Given::default());
    statements::read_each(path, text, |statement| {
        let keyword = statement.keyword.to_ascii_lowercase();
        if keyword == "newmtl" {
            current = wanted.remove(statement.name()).map(|(index, _)| index);
            given = Given::default();
        }
        let Some(index) = current else { return Ok(()) };
        let role = match &*keyword {
            "map_kd" => Ok(Role::BaseColor),
            "map_ke" => Ok(Role::Emissive),
            "map_d" => Ok(Role::Opacity),
            "norm" => Ok(Role::Normal),
            "map_ka" => return Ok(()),
            other if other.starts_with("map_") || ["bump", "disp", "refl"].contains(&other) => {
                Err("fragsim does not use it".to_string())
            }
            _ => return set_value(&mut model.materials[index], &keyword, &statement, &mut given),
        };
        match role.and_then(|role| Ok((role, map(path, statement.name(), files, model)?))) {
            Ok((role, map)) => set_map(&mut model.materials[index], role, map, &given),
            Err(cause) => {
                files.hold(0)?;
                let cause = format!("`{}` is left out: {cause}", statement.keyword);
                model.warnings.push(ImportError::new(place_at_line(path, statement.line), cause));
            }
        }
        Ok(())
    })
}

/// The statements of a material that outrank others, whichever comes first.
#[derive(Default)]
struct Given {
    diffuse: bool,
    emissive: bool,
    dissolve: bool,
    roughness: bool,
}

fn set_value(
    material: &mut Material,
    keyword: &str,
    statement: &Statement,
    given: &mut Given,
) -> Result<(), String> {
    let number = || statement.numbers(1).map(|([number], _)| number);
    let color =
        || statement.numbers(1).map(|(rgb, count)| if count < 3 { [rgb[0]; 3] } else { rgb });
    match keyword {
        "kd" => {
            material.base_color[..3].copy_from_slice(&color()?);
            given.diffuse = true;
        }
        "ke" => (material.emissive, given.emissive) = (color()?, true),
        "d" => (material.base_color[3], given.dissolve) = (number()?, true),
        "tr" if !given.dissolve => material.base_color[3] = 1.0 - number()?,
        "pr" => (material.roughness, given.roughness) = (number()?, true),
        // The roughness whose highlight is as wide as that of this Blinn-Phong exponent.
        "ns" if !given.roughness => {
            material.roughness = (2.0 / (number()?.max(0.0) + 2.0)).sqrt().sqrt();
        }
        "pm" => material.metallic = number()?,
        "illum" => material.is_unlit = number()? == 0.0,
        _ => {}
    }
    settle_alpha(material);
    Ok(())
}

fn set_map(material: &mut Material, role: Role, map: Map, given: &Given) {
    material.maps[role as usize] = Some(map);
    match role {
        Role::BaseColor if !given.diffuse => material.base_color[..3].fill(1.0),
        Role::Emissive if !given.emissive => material.emissive = [1.0; 3],
        _ => settle_alpha(material),
    }
}

fn settle_alpha(material: &mut Material) {
    material.alpha = match material.maps[Role::Opacity as usize] {
        _ if material.base_color[3] < 1.0 => Alpha::Blend,
        Some(_) => Alpha::Mask { cutoff: 0.5 },
        None => Alpha::Opaque,
    };
}

/// Reads the options and the file name of a texture, such as `-s 2 2 -clamp on old wall.png`.
fn map(path: &Path, mut text: &str, files: &mut Files, model: &mut Model) -> Result<Map, String> {
    let (mut scale, mut offset, mut wrap) = ([1.0; 3], [0.0; 3], Wrap::Repeat);
    loop {
        let (option, rest) = split_word(text);
        let numbers = match option {
            "-s" => &mut scale,
            "-o" => &mut offset,
            "-t" | "-mm" | "-bm" | "-boost" | "-texres" => &mut [0.0; 3],
            "-clamp" | "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" => {
                let (value, rest) = split_word(rest);
                wrap = if (option, value) == ("-clamp", "on") { Wrap::Clamp } else { wrap };
                text = rest;
                continue;
            }
            _ => break,
        };
        text = rest;
        for number in numbers {
            let (word, rest) = split_word(text);
            let Ok(value) = word.parse() else { break };
            (*number, text) = (value, rest);
        }
    }
    let mut map = Map::new(files.image(files::locate(path, text), model)?);
    map.sampler.wrap = [wrap; 3];
    // The options count v upwards, and the vertices now count it downwards.
    map.transform = [[scale[0], 0.0, offset[0]], [0.0, scale[1], 1.0 - scale[1] - offset[1]]];
    Ok(map)
}
