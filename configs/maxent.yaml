# Maximum entropy (logistic regression) on each token.
model: maxent
features:  # the same as those of `baseline`
  - bias
  - word
  - lower@-2..2
  - shape@-2..2
  - prefix1..4
  - suffix1..4
  - suffix3@-1
  - suffix3@1
  - lower@-1..0 + lower@0..1
  - shape@-1 + shape + shape@1
params:
  decode: legal  # or `independent`, for each token's own best tag
  novelty: 0.5
  rate: 0.15
  share_type: 1
  share_role: 0.5
  effort: 1.5
  max_weights: 400000
