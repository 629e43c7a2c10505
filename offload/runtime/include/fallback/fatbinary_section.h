// What the code that nvcc generates needs, where the toolkit in use was installed without this header.
#pragma once

typedef struct {
  int magic;
  int version;
  const unsigned long long *data;
  void *filename_or_fatbins;
} __fatBinC_Wrapper_t;
