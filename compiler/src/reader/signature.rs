//! What clang records about a kernel's parameters and attributes.

use scoria_interface::{
    Access, Argument, ArgumentKind, Failure, FailureKind, IMAGE_WORDS, ImageShape, KernelInfo,
    Qualifiers,
};

use super::Result;
use crate::address_space;
use crate::llvm::{self, AttributePlace};

/// Far above any device's `CL_DEVICE_MAX_PARAMETER_SIZE`.
const MAX_BLOCK_BYTES: u64 = 1 << 20;

/// Kernels cast `local char *` and `local void *` arguments to vectors.
const LEAST_LOCAL_ALIGNMENT: u32 = 16;

/// Fills in all that does not depend on the kernel's body.
pub fn describe(kernel: llvm::Value, layout: llvm::DataLayout) -> Result<KernelInfo> {
    let list = |name: &str| kernel.attached(name).map_or_default(llvm::Metadata::items);
    let attribute = |name| kernel.attribute(AttributePlace::Function, name)?.text();
    let numbers = |name| -> Vec<_> {
        list(name).into_iter().filter_map(|it| Some(it.as_constant()?.as_int()? as u32)).collect()
    };
    let mut info = KernelInfo {
        name: kernel.name(),
        required_group_size: numbers("reqd_work_group_size").try_into().ok(),
        required_sub_groups: numbers("required_num_sub_groups").pop(),
        attributes: String::from_utf8_lossy(attribute("scoria-attributes").unwrap_or_default())
            .into(),
        uniform_groups: attribute("uniform-work-group-size") == Some(b"true"),
        ..KernelInfo::default()
    };

    let [names, types, base_types, qualifiers, accesses] =
        ["name", "type", "base_type", "type_qual", "access_qual"]
            .map(|name| list(&format!("kernel_arg_{name}")));
    for (parameter, index) in kernel.parameters().zip(0u32..) {
        let text = |list: &[llvm::Metadata]| {
            list.get(index as usize).and_then(|entry| entry.as_text()).unwrap_or_default()
        };
        let ty = kernel.by_value_type(index).unwrap_or(parameter.ty());
        let base_type = text(&base_types);
        let (kind, bytes, alignment) = match (image_shape(&base_type), ty.address_space()) {
            (Some(shape), _) => {
                let declared = text(&accesses);
                let access =
                    Access { read: declared != "write_only", write: declared != "read_only" };
                (ArgumentKind::Image { shape, access }, 8 + 4 * IMAGE_WORDS as u64, 8)
            }
            _ if base_type == "sampler_t" => (ArgumentKind::Sampler, 4, 4),
            (_, Some(address_space::LOCAL)) => {
                let alignment = kernel.parameter_alignment(index).max(LEAST_LOCAL_ALIGNMENT);
                (ArgumentKind::Local { alignment }, 4, 4)
            }
            (_, Some(space)) => {
                let (constant, access) = (space == address_space::CONSTANT, Access::default());
                (ArgumentKind::Buffer { constant, access }, 8, 8)
            }
            _ => {
                let bytes = layout.size_of(ty);
                (ArgumentKind::Value { bytes: bytes as u32 }, bytes, layout.alignment_of(ty))
            }
        };
        if u64::from(info.block_bytes) + bytes > MAX_BLOCK_BYTES {
            let log = format!("its arguments take more than {MAX_BLOCK_BYTES} bytes");
            return Err(Failure::new(FailureKind::Limit, log));
        }
        let offset = reserve(&mut info.block_bytes, bytes as u32, alignment);
        let has = |word| text(&qualifiers).contains(word);
        let qualifiers = Qualifiers {
            constant: has("const"),
            restrict: has("restrict"),
            volatile: has("volatile"),
        };
        info.arguments.push(Argument {
            kind,
            offset,
            name: text(&names),
            type_name: text(&types),
            qualifiers,
        });
    }
    Ok(info)
}

/// Makes room at the end of the argument block, and gives its offset.
pub fn reserve(block_bytes: &mut u32, bytes: u32, alignment: u32) -> u32 {
    let offset = block_bytes.next_multiple_of(alignment.clamp(4, 8));
    *block_bytes = offset + bytes.next_multiple_of(4);
    offset
}

fn image_shape(type_name: &str) -> Option<ImageShape> {
    Some(match type_name {
        "image1d_t" => ImageShape::Line,
        "image1d_buffer_t" => ImageShape::LineBuffer,
        "image1d_array_t" => ImageShape::LineArray,
        "image2d_t" | "image2d_depth_t" => ImageShape::Plane,
        "image2d_array_t" | "image2d_array_depth_t" => ImageShape::PlaneArray,
        "image3d_t" => ImageShape::Volume,
        _ => return None,
    })
}
