constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

// Moves a picture by half a pixel each way, and adds up its channels.
kernel void image_shift(global float *out, read_only image2d_t picture) {
  int x = get_global_id(0), y = get_global_id(1);
  float4 p = read_imagef(picture, smooth, (float2)(x + 1.0f, y + 1.0f));
  out[y * get_image_width(picture) + x] = p.x + p.y + p.z + p.w;
}
