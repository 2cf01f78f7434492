// Draws the Mandelbrot set on every OpenCL device, checks it against the host and prints the time.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 1024, LIMIT = 256, MOST = 16 };

static const char *source =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "kernel void mandelbrot(global int *out, float step, int limit) {\n"
    "  int column = get_global_id(0), row = get_global_id(1), n = 0;\n"
    "  float cx = column * step - 2.0f, cy = row * step - 1.5f, x = 0, y = 0;\n"
    "  for (; n < limit && x * x + y * y <= 4.0f; n++) {\n"
    "    float next = x * x - y * y + cx;\n"
    "    y = 2.0f * x * y + cy;\n"
    "    x = next;\n"
    "  }\n"
    "  out[row * get_global_size(0) + column] = n;\n"
    "}\n";

static const cl_float step = 3.0f / SIDE;
static cl_int expected[SIDE][SIDE], drawn[SIDE][SIDE];

static void check(cl_int status, const char *what) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "%s gave OpenCL error %d\n", what, status);
    exit(EXIT_FAILURE);
  }
}

static double milliseconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void draw_on_host(void) {
  for (int row = 0; row < SIDE; row++) {
    for (int column = 0; column < SIDE; column++) {
      float cx = (float)column * step - 2.0f, cy = (float)row * step - 1.5f, x = 0, y = 0;
      int n = 0;
      for (; n < LIMIT && x * x + y * y <= 4.0f; n++) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
      }
      expected[row][column] = n;
    }
  }
}

static cl_kernel build(cl_context context, cl_device_id device) {
  cl_int status;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  status = clBuildProgram(program, 1, &device, "", NULL, NULL);
  if (status != CL_SUCCESS) {
    static char log[1 << 16];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
  }
  check(status, "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "mandelbrot", &status);
  check(status, "clCreateKernel");
  clReleaseProgram(program);
  return kernel;
}

// Returns the milliseconds of the second launch, as the first may finish compiling the kernel.
static double draw_on(cl_device_id device) {
  cl_int status;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");
  cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof drawn, NULL, &status);
  check(status, "clCreateBuffer");

  cl_kernel kernel = build(context, device);
  const cl_int limit = LIMIT;
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&out), "clSetKernelArg");
  check(clSetKernelArg(kernel, 1, sizeof step, &step), "clSetKernelArg");
  check(clSetKernelArg(kernel, 2, sizeof limit, &limit), "clSetKernelArg");

  const size_t size[2] = {SIDE, SIDE};
  double took = 0;
  for (int launch = 0; launch < 2; launch++) {
    double start = milliseconds();
    status = clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL);
    check(status, "clEnqueueNDRangeKernel");
    check(clFinish(queue), "clFinish");
    took = milliseconds() - start;
  }
  status = clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof drawn, drawn, 0, NULL, NULL);
  check(status, "clEnqueueReadBuffer");

  clReleaseKernel(kernel);
  clReleaseMemObject(out);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return took;
}

static int count_wrong_pixels(void) {
  int wrong = 0;
  for (int row = 0; row < SIDE; row++)
    for (int column = 0; column < SIDE; column++)
      wrong += drawn[row][column] != expected[row][column];
  return wrong;
}

int main(void) {
  printf("The Mandelbrot set, %d by %d pixels\n", SIDE, SIDE);
  double start = milliseconds();
  draw_on_host();
  printf("%9.2f ms  plain C on one core\n", milliseconds() - start);

  cl_platform_id platforms[MOST];
  cl_uint platform_count = 0;
  int failed = 0;
  check(clGetPlatformIDs(MOST, platforms, &platform_count), "clGetPlatformIDs");
  for (cl_uint p = 0; p < platform_count && p < MOST; p++) {
    cl_device_id devices[MOST];
    cl_uint count = 0;
    check(clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count),
          "clGetDeviceIDs");
    for (cl_uint d = 0; d < count && d < MOST; d++) {
      char name[256];
      check(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL),
            "clGetDeviceInfo");
      double took = draw_on(devices[d]);
      int wrong = count_wrong_pixels();
      printf("%9.2f ms  %s: %d wrong pixels\n", took, name, wrong);
      failed |= wrong > 0;
    }
  }
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
