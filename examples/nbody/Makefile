# lanewise with make && ./nbody
VPATH := $(dir $(MAKEFILE_LIST))

nbody: nbody.cu
	nvcc -O2 $< -o $@
