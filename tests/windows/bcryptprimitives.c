// Rust's standard library needs this function of Windows 10, which Wine 8 lacks.

unsigned char SystemFunction036(void *buffer, unsigned long bytes);

int ProcessPrng(void *buffer, unsigned long long bytes) {
  return SystemFunction036(buffer, (unsigned long)bytes);
}
