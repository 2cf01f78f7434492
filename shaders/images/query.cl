// What a kernel can ask of an image.

#include "image.h"

#define QUERY(type, name, Image, answer)                                                           \
  BUILTIN type get_image_##name(Image image) {                                                     \
    Description description = __scoria_image_description(image);                                   \
    return answer;                                                                                 \
  }

#define COMMON_QUERIES(Image, ...)                                                                 \
  QUERY(int, width, Image, SIZE(description).x)                                                    \
  QUERY(int, channel_order, Image, CHANNEL_ORDER(description))                                     \
  QUERY(int, channel_data_type, Image, CHANNEL_TYPE(description))

#define PLANE_QUERIES(Image)                                                                       \
  QUERY(int, height, Image, SIZE(description).y)                                                   \
  QUERY(int2, dim, Image, SIZE(description).xy)

#define QUERIES(access)                                                                            \
  FOR_EACH_KIND(COMMON_QUERIES, access)                                                            \
  PLANE_QUERIES(access image2d_t)                                                                  \
  PLANE_QUERIES(access image2d_array_t)                                                            \
  QUERY(size_t, array_size, access image1d_array_t, SIZE(description).z)                           \
  QUERY(size_t, array_size, access image2d_array_t, SIZE(description).z)                           \
  QUERY(int, height, access image3d_t, SIZE(description).y)                                        \
  QUERY(int, depth, access image3d_t, SIZE(description).z)                                         \
  QUERY(int4, dim, access image3d_t, (int4)(SIZE(description), 0))

QUERIES(read_only)
QUERIES(write_only)
QUERIES(read_write)
