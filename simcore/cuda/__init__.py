"""The samplers and fused trials on an NVIDIA GPU, one thread a trial."""
