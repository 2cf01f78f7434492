// Writing images. A write outside the image does nothing, as on GPUs, and programs count on it.

#include "../builtins/half.h"
#include "image.h"

HELPER uint word_of(uint4 placed, uint4 first, uint word) {
  uint4 own = first / 32 == word ? placed : 0;
  return own.x | own.y | own.z | own.w;
}

HELPER void store_channels(Texels texels, Description description, int3 at, int axes,
                           uint4 channels) {
  if (axes < 3)
    at.z = MIN(MAX(at.z, 0), SIZE(description).z - 1);
  int3 is_outside = as_uint3(at) >= as_uint3(SIZE(description));
  if (is_outside.x | is_outside.y | is_outside.z)
    return;

  uint4 first = FIRST_BITS(description), widths = WIDTHS(description);
  // Luminance and intensity are read as several channels, and written from red.
  int4 repeats_red = (int4)(0, -1, -1, -1) & (first == first.x) & (widths == widths.x);
  uint4 placed =
      ((widths == 0) | repeats_red) ? 0 : (channels & channel_limits(description, 0)) << first;
  uint4 words = {word_of(placed, first, 0), word_of(placed, first, 1), word_of(placed, first, 2),
                 word_of(placed, first, 3)};
  Texels address = texel_address(texels, description, at);
  switch (LOG2_TEXEL_BYTES(description)) {
  case 0:
    *address = words.x;
    break;
  case 1:
    *(global ushort *)address = words.x;
    break;
  case 2:
    *(global uint *)address = words.x;
    break;
  case 3:
    *(global uint2 *)address = words.xy;
    break;
  default:
    *(global uint4 *)address = words;
  }
}

HELPER uint4 normalized(float4 colour, Description description) {
  bool is_signed = ENCODING(description) == SNORM;
  float4 most = __builtin_convertvector(channel_limits(description, is_signed), float4);
  float4 scaled = __builtin_elementwise_maxnum(colour * most, is_signed ? -most - 1 : 0);
  if (is_signed)
    scaled = colour == colour ? scaled : 0;
  scaled = __builtin_elementwise_minnum(scaled, most);
  return as_uint4(__builtin_convertvector(__builtin_elementwise_roundeven(scaled), int4));
}

SHARED void write_floats(Texels texels, Description description, int3 at, int axes, float4 colour) {
  uint4 channels = ENCODING(description) != FLOAT ? normalized(colour, description)
                   : HAS_HALVES(description)      ? (uint4)EACH(half_bits, colour)
                                                  : as_uint4(colour);
  store_channels(texels, description, at, axes, channels);
}

// The format tells the sign, as SPIR-V before 1.4 does not.
SHARED void write_integers(Texels texels, Description description, int3 at, int axes,
                           uint4 colour) {
  bool is_signed = ENCODING(description) == SIGNED;
  uint4 most = channel_limits(description, is_signed);
  uint4 saturated = is_signed ? as_uint4(MIN(MAX(as_int4(colour), as_int4(~most)), as_int4(most)))
                              : MIN(colour, most);
  store_channels(texels, description, at, axes, saturated);
}

#define WRITES(Image, axes, n, point)                                                              \
  BUILTIN void write_imagef(Image image, int##n at, float4 colour) {                               \
    write_floats(PARTS(image), (int3)point, axes, colour);                                         \
  }                                                                                                \
  BUILTIN void write_imageh(Image image, int##n at, half4 colour) {                                \
    write_floats(PARTS(image), (int3)point, axes, __builtin_convertvector(colour, float4));        \
  }                                                                                                \
  BUILTIN void write_imagei(Image image, int##n at, int4 colour) {                                 \
    write_integers(PARTS(image), (int3)point, axes, as_uint4(colour));                             \
  }                                                                                                \
  BUILTIN void write_imageui(Image image, int##n at, uint4 colour) {                               \
    write_integers(PARTS(image), (int3)point, axes, colour);                                       \
  }

FOR_EACH_KIND(WRITES, write_only)
FOR_EACH_KIND(WRITES, read_write)
