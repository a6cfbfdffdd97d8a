# @package _group_
# L2S2 with the small copying LSTM, for fairseq-hydra-train. Give task.data and checkpoint.save_dir as absolute paths.

common:
  user_dir: fairseq_compgen
  log_format: json
  log_interval: 100

task:
  _name: l2s2_augment
  data: ???
  augmenter: learned
  augmented: null
  augmenter_samples: 2
  augmenter_warmup: 100
  clean_share: 0.5

model:
  _name: lstm_copy
  dropout: 0.0

distributed_training:
  distributed_world_size: 1

criterion:
  _name: cross_entropy

dataset:
  batch_size: 32
  num_workers: 0
  required_batch_size_multiple: 1
  validate_interval: 1000000

optimization:
  max_update: 2500
  lr: [8e-3]
  clip_norm: 1

optimizer:
  _name: adam
  adam_betas: (0.9,0.98)

lr_scheduler:
  _name: polynomial_decay
  warmup_updates: 250
  end_learning_rate: 5e-5

checkpoint:
  save_interval: 1000000
  save_interval_updates: 500
  keep_interval_updates: 1
  no_epoch_checkpoints: true
  best_checkpoint_metric: exact_match
  maximize_best_checkpoint_metric: true
