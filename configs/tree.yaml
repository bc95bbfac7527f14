# A pruned decision tree on each token, whose rules `ner inspect` prints.
model: tree
# It asks whether a token has one of these features, or what tag a word usually has.
features:
  - word
  - lower@-2..2
  - shape@-2..2
  - prefix1..4
  - suffix1..4
  - suffix3@-1
  - suffix3@1
  - lower@-1..0 + lower@0..1
  - shape@-1 + shape + shape@1
