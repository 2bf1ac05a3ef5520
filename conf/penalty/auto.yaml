# Weight decay, with its strength chosen on validation rows.
kind: weight_decay
strength: auto
