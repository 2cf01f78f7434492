// Reading and sampling images, by the formulas of the specification. No read leaves the image,
// whatever its coordinates.

#include "../builtins/half.h"
#include "image.h"
#include "srgb.h"

#define ADDRESSING(sampler) (sampler & 0xe)

PURE_PRIMITIVE uint __scoria_sampler_bits(sampler_t);

HELPER uint4 load_words(Texels address, Description description) {
  switch (LOG2_TEXEL_BYTES(description)) {
  case 0:
    return (uint4)(*address, 0, 0, 0);
  case 1:
    return (uint4)(*(global ushort *)address, 0, 0, 0);
  case 2:
    return (uint4)(*(global uint *)address, 0, 0, 0);
  case 3:
    return (uint4)(*(global uint2 *)address, 0, 0);
  default:
    return *(global uint4 *)address;
  }
}

// The four channels as integers, with their signs if they have any. An absent one is anything.
HELPER int4 load_channels(Texels address, Description description) {
  uint4 words = load_words(address, description), first = FIRST_BITS(description);
  uint4 word = first < 32   ? words.xxxx
               : first < 64 ? words.yyyy
               : first < 96 ? words.zzzz
                            : words.wwww;
  uint4 spare = 32 - WIDTHS(description), on_top = word << (spare - first);
  bool is_signed = ENCODING(description) == SNORM || ENCODING(description) == SIGNED;
  return is_signed ? as_int4(on_top) >> as_int4(spare) : as_int4(on_top >> spare);
}

// One over the limit. Each of these, times its limit, is exactly one.
HELPER float4 unit_steps(uint4 limit) {
#define STEP(n) limit == n ? (float4)(1.0f / n):
  return STEP(31) STEP(63) STEP(127) STEP(255) STEP(1023) STEP(32767)(float4)(1.0f / 65535);
}

HELPER float linear_of_srgb(int byte) { return LINEAR_OF_SRGB[byte & 255]; }

HELPER float4 channel_values(int4 channels, Description description) {
  uint encoding = ENCODING(description);
  if (encoding == FLOAT) {
    return HAS_HALVES(description) ? (float4)EACH(half_value, channels) : as_float4(channels);
  }
  uint4 limit = channel_limits(description, encoding == SNORM);
  int4 least = encoding == SNORM ? MAX(channels, -as_int4(limit)) : channels;
  float4 values = __builtin_convertvector(least, float4) * unit_steps(limit);
  if (encoding == SRGB)
    values.xyz = ((float4)EACH(linear_of_srgb, channels)).xyz;
  return values;
}

// The colour at a point, which may be outside. It has the bits of floats if `as_floats`.
HELPER int4 texel(Texels texels, Description description, int3 at, bool has_border,
                  bool as_floats) {
  int3 inside = MIN(MAX(at, (int3)0), SIZE(description) - 1);
  int4 colour = load_channels(texel_address(texels, description, inside), description);
  int one = as_floats ? as_int(1.0f) : 1;
  if (as_floats)
    colour = as_int4(channel_values(colour, description));
  colour = WIDTHS(description) == 0 ? (int4)(0, 0, 0, one) : colour;
  bool is_border = has_border & ((inside.x != at.x) | (inside.y != at.y) | (inside.z != at.z));
  return is_border ? (int4)(0, 0, 0, HAS_OPAQUE_BORDER(description) ? one : 0) : colour;
}

SHARED int4 read_at(Texels texels, Description description, uint sampler, int3 at, int axes,
                    bool as_floats) {
  // A layer is clamped in every mode.
  if (axes < 3)
    at.z = MIN(MAX(at.z, 0), SIZE(description).z - 1);
  return texel(texels, description, at, ADDRESSING(sampler) == CLK_ADDRESS_CLAMP, as_floats);
}

HELPER int3 to_index(float3 whole) {
  float3 bounded = __builtin_elementwise_minnum(__builtin_elementwise_maxnum(whole, (float3)-2),
                                                (float3)0x1p30f);
  return __builtin_convertvector(bounded, int3);
}

HELPER float3 unnormalize(float3 at, float3 size, uint sampler) {
  if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT)
    return (at - __builtin_elementwise_floor(at)) * size;
  if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
    return __builtin_elementwise_abs(at - 2 * __builtin_elementwise_roundeven(0.5f * at)) * size;
  return sampler & CLK_NORMALIZED_COORDS_TRUE ? at * size : at;
}

HELPER int3 wrap(int3 index, int3 size, uint sampler) {
  if (ADDRESSING(sampler) != CLK_ADDRESS_REPEAT)
    return index;
  return index < 0 ? index + size : index >= size ? index - size : index;
}

SHARED int4 sample(Texels texels, Description description, uint sampler, float3 at, int axes,
                   bool as_floats) {
  int3 size = SIZE(description), is_filtered = (int3)(0, 1, 2) < axes;
  int3 layer =
      (int3)(0, 0, MIN(MAX(to_index(__builtin_elementwise_roundeven(at)).z, 0), size.z - 1));
  float3 point = unnormalize(at, __builtin_convertvector(size, float3), sampler);
  bool has_border = ADDRESSING(sampler) == CLK_ADDRESS_CLAMP;
  if (!as_floats || !(sampler & CLK_FILTER_LINEAR)) {
    int3 nearest = wrap(to_index(__builtin_elementwise_floor(point)), size, sampler);
    return texel(texels, description, is_filtered ? nearest : layer, has_border, as_floats);
  }

  float3 below = __builtin_elementwise_floor(point - 0.5f), fraction = point - 0.5f - below;
  int3 lower = is_filtered ? wrap(to_index(below), size, sampler) : layer;
  int3 upper = wrap(to_index(below) + 1, size, sampler);
  float4 sum = -0.0f;
  for (int corner = 0; corner < 1 << axes; corner++) {
    int3 is_upper = is_filtered & ((corner & (int3)(1, 2, 4)) != 0);
    float3 weight = is_upper ? fraction : is_filtered ? 1 - fraction : 1;
    int4 colour = texel(texels, description, is_upper ? upper : lower, has_border, true);
    sum += weight.x * weight.y * weight.z * as_float4(colour);
  }
  return as_int4(sum);
}

#define COLOURS(parameters, function, ...)                                                         \
  BUILTIN float4 read_imagef parameters { return as_float4(function(__VA_ARGS__, true)); }         \
  BUILTIN half4 read_imageh parameters {                                                           \
    return __builtin_convertvector(as_float4(function(__VA_ARGS__, true)), half4);                 \
  }                                                                                                \
  BUILTIN int4 read_imagei parameters { return function(__VA_ARGS__, false); }                     \
  BUILTIN uint4 read_imageui parameters { return as_uint4(function(__VA_ARGS__, false)); }

#define SAMPLED(Image, axes, n, point)                                                             \
  COLOURS((Image image, sampler_t sampler, int##n at), read_at, PARTS(image),                      \
          __scoria_sampler_bits(sampler), (int3)point, axes)                                       \
  COLOURS((Image image, sampler_t sampler, float##n at), sample, PARTS(image),                     \
          __scoria_sampler_bits(sampler), (float3)point, axes)

#define UNSAMPLED(Image, axes, n, point)                                                           \
  COLOURS((Image image, int##n at), read_at, PARTS(image), CLK_ADDRESS_NONE, (int3)point, axes)

FOR_EACH_SAMPLED_KIND(SAMPLED, read_only)
FOR_EACH_KIND(UNSAMPLED, read_only)
FOR_EACH_KIND(UNSAMPLED, read_write)
