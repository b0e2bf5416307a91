use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, MapArray, StringViewArray};
use leeway_values::Type;

use super::member::Member;
use super::path::Path;
use super::{edit, elements, entries, flatten, from_any, separate, whole, write_key, write_string};
use crate::kernel::{Argument, Bound, Call, Compiled, as_any, kernel};

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    match name {
        "json" => kernel(|call| call.slice(0, |_, json| whole(json).map(|_| json))),
        "json_valid" => kernel(|call| call.map_text(|json| Some(whole(json).is_some()))),
        "json_array_length" => kernel(|call| {
            call.map_text(|json| {
                let mut length = 0_i64;
                elements(json, |_| length += 1).map(|()| length)
            })
        }),
        // The text of each element, for `foreach`. What is no array has none.
        "json_elements" => kernel(|call| {
            let texts = call.text(0)?;
            call.map(|row| {
                let mut found = Vec::new();
                let read = elements(texts.get(row)?, |json| found.push(super::string(json).unwrap_or(json.into())));
                Some(read.map(|()| found).unwrap_or_default())
            })
        }),
        "json_keys" => kernel(keys),
        "json_array" => kernel(array),
        "json_object" => kernel(object),
        "json_extract" | "json_path" => extract(arguments),
        "json_flatten" => kernel(flatten::flatten),
        "map_value" => kernel(map_value),
        "any_member" => kernel(|call| {
            let (values, path) = (call.any(0)?, call.text(1)?);
            call.write(|row, out| Member::find(str::from_utf8(values.get(row)?).ok()?, path.get(row)?).write(out))
                .map(as_any)
        }),
        _ => edit::bind(name, arguments),
    }
}

fn keys(call: &mut Call) -> Result<ArrayRef, String> {
    let json = call.text(0)?;
    call.write(|row, out| {
        out.push('[');
        entries(json.get(row)?, |key, _| {
            separate(out);
            write_string(&key, out);
        })?;
        out.push(']');
        Some(())
    })
}

fn array(call: &mut Call) -> Result<ArrayRef, String> {
    let elements = call.rest::<BinaryViewArray>(0)?;
    call.write(|row, out| {
        out.push('[');
        for element in &elements {
            separate(out);
            from_any(element.get(row), out);
        }
        out.push(']');
        Some(())
    })
}

fn object(call: &mut Call) -> Result<ArrayRef, String> {
    let entries = (0..call.args.len()).step_by(2).map(|index| Ok((call.text(index)?, call.any(index + 1)?)));
    let entries = entries.collect::<Result<Vec<_>, String>>()?;
    call.write(|row, out| {
        out.push('{');
        for (key, value) in &entries {
            write_key(key.get(row)?, out);
            from_any(value.get(row), out);
        }
        out.push('}');
        Some(())
    })
}

fn extract(arguments: &[Argument]) -> Bound {
    let paths = (1..arguments.len()).map(|index| Compiled::new(arguments, index, Path::parse));
    let paths = paths.collect::<Result<Vec<_>, _>>()?;
    kernel(move |call| {
        let json = call.text(0)?;
        let paths = paths.iter().map(|path| path.read(call)).collect::<Result<Vec<_>, _>>()?;
        call.write(|row, out| {
            if let [path] = &paths[..] {
                return path.get(row)?.write_text(json.get(row)?, out);
            }
            let json = whole(json.get(row)?)?;
            out.push('[');
            for path in &paths {
                separate(out);
                path.get(row).and_then(|path| path.write_json(json, out)).unwrap_or_else(|| out.push_str("null"));
            }
            out.push(']');
            Some(())
        })
    })
}

fn map_value(call: &mut Call) -> Result<ArrayRef, String> {
    let (maps, wanted) = (call.read::<MapArray>(0)?, call.text(1)?);
    let parts: Option<(&StringViewArray, &StringViewArray)> =
        maps.array().keys().as_string_view_opt().zip(maps.array().values().as_string_view_opt());
    let (keys, values) = parts.ok_or("a map must hold strings")?;
    call.map(|row| {
        let (offsets, wanted) = (&maps.array().value_offsets()[maps.position(row)?..], wanted.get(row)?);
        let entry = (offsets[0] as usize..offsets[1] as usize).find(|entry| keys.value(*entry) == wanted)?;
        values.is_valid(entry).then(|| values.value(entry))
    })
}
