# Faster on GPUs and on CPUs with bfloat16 instructions, slower on others. Geometry stays float32.
trainer:
  precision: bf16-mixed
