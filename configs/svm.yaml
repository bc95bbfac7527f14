# A linear support vector machine on each token.
model: svm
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
  strategy: multi-class  # or one-vs-rest
  novelty: 0.5
  rate: 0.03
  share_type: 1
  share_role: 0.5
  effort: 1.25
  max_weights: 400000
