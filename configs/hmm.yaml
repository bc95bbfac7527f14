# A hidden Markov model: counted in an instant, and the one that can learn without labels.
# It emits words, and backs off to shape and suffix for those it has not seen.
# docs/models.md shows how to give its tables here, and how to run EM.
model: hmm
features: []  # further things for a tag to emit, such as pos
