# One process per device. With no GPU, two on the CPU: add --trainer.devices=2.
trainer:
  strategy: ddp
