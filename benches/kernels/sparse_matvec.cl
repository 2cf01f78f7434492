// The matrix is in compressed sparse rows.
kernel void sparse_matvec(global float *y, global const uint *starts, global const uint *columns,
                          global const float *values, global const float *x) {
  int row = get_global_id(0);
  float sum = 0;
  for (uint k = starts[row]; k < starts[row + 1]; k++)
    sum += values[k] * x[columns[k]];
  y[row] = sum;
}
