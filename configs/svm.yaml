# A linear support vector machine on each token.
model: svm
features:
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
  max_weights: 400000
