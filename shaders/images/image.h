// An image is linear memory and a description, which the runtime's `Image::description` fills in.
//
// One piece of code serves every format. A kernel is generated again for the formats that it is
// launched with, and all that depends on them then folds away.

#pragma once

#include "../builtins/library.h"

typedef global uchar *Texels;
typedef uint8 Description;

// The layers of an array lie along z.
#define SIZE(description) as_int3(description.s012)
#define ROW_PITCH(description) description.s3
#define ROWS_IN_SLICE(description) description.s4
#define CHANNEL_ORDER(description) (int)(description.s5 & 0xffff)
#define CHANNEL_TYPE(description) (int)(description.s5 >> 16)
// For red, green, blue and alpha: the first bit in the texel, and how many there are, if any.
#define FIRST_BITS(description) ((uint4)description.s6 >> (uint4)(0, 8, 16, 24) & 127)
#define WIDTHS(description) ((uint4)description.s7 >> (uint4)(0, 6, 12, 18) & 63)
#define ENCODING(description) (description.s7 >> 24 & 7)
#define LOG2_TEXEL_BYTES(description) (description.s7 >> 27 & 7)
#define HAS_OPAQUE_BORDER(description) (description.s7 >> 30 & 1)
#define HAS_HALVES(description) ((WIDTHS(description).x | WIDTHS(description).w) == 16)

enum Encoding { UNORM, SNORM, SRGB, FLOAT, UNSIGNED, SIGNED };

// Shared by many overloads, and inlined only once it is in a program.
#define SHARED static __attribute__((noinline))

#define DECLARE_IMAGE(Image)                                                                       \
  BUILTIN PURE_PRIMITIVE Texels __scoria_image_texels(Image);                                      \
  BUILTIN PURE_PRIMITIVE Description __scoria_image_description(Image);
#define PARTS(image) __scoria_image_texels(image), __scoria_image_description(image)

// Each kind of image that has a sampler: its type, the axes that are filtered, its coordinates'
// suffix, and how those become x, y and z.
#define FOR_EACH_SAMPLED_KIND(DEFINE, access)                                                      \
  DEFINE(access image1d_t, 1, , (at, 0, 0))                                                        \
  DEFINE(access image1d_array_t, 1, 2, (at.x, 0, at.y))                                            \
  DEFINE(access image2d_t, 2, 2, (at, 0))                                                          \
  DEFINE(access image2d_array_t, 2, 4, (at.xyz))                                                   \
  DEFINE(access image3d_t, 3, 4, (at.xyz))
#define FOR_EACH_KIND(DEFINE, access)                                                              \
  FOR_EACH_SAMPLED_KIND(DEFINE, access) DEFINE(access image1d_buffer_t, 1, , (at, 0, 0))

#define DECLARE_KIND(Image, ...) DECLARE_IMAGE(Image)
FOR_EACH_KIND(DECLARE_KIND, read_only)
FOR_EACH_KIND(DECLARE_KIND, write_only)
FOR_EACH_KIND(DECLARE_KIND, read_write)

#define EACH(function, v) {function(v.x), function(v.y), function(v.z), function(v.w)}

HELPER Texels texel_address(Texels texels, Description description, int3 at) {
  uint3 place = as_uint3(at);
  ulong row = (ulong)place.z * ROWS_IN_SLICE(description) + place.y;
  return texels + row * ROW_PITCH(description) + ((ulong)place.x << LOG2_TEXEL_BYTES(description));
}

// The largest value of each channel, with `spare` of its bits left for the sign.
HELPER uint4 channel_limits(Description description, uint spare) {
  return (uint4)UINT_MAX >> (32 + spare - WIDTHS(description));
}
