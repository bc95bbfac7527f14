# Naive Bayes on each token: one pass of counting.
model: nb
# Few templates, since it counts the same evidence twice wherever two of them overlap.
features:
  - word
  - lower@-2..2
  - shape@-1..1
  - prefix3
  - suffix2..3
  - lower@-1..0 + lower@0..1
  - shape@-1 + shape + shape@1
