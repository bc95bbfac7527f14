# k nearest neighbours, exact: it keeps the training tokens, and the most alike vote.
model: knn
# Two tokens are as alike as the weights of the templates on which they agree.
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
