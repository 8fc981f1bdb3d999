NVCC = nvcc
ARCH = native

smooth: smooth.cu
	$(NVCC) -O3 -arch=$(ARCH) $< -o $@
